from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("analytics", "0004_syncs")]

    operations = [
        migrations.AddIndex(
            "runsummary",
            models.Index(fields=["cohort", "end"], condition=models.Q(epochs__gt=0), name="run_summary_timed"),
        ),
    ]
