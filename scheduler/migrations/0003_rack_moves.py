"""Racks become part of the fleet, whose next migration takes the table over with its rows."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("scheduler", "0002_logs")]

    operations = [
        migrations.SeparateDatabaseAndState(
            database_operations=[migrations.AlterModelTable("Rack", "fleet_rack")],
            state_operations=[migrations.DeleteModel("Rack")],
        )
    ]
