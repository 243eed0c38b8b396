from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("analytics", "0003_headlines")]

    operations = [
        migrations.CreateModel(
            "SyncCount",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("count", models.BigIntegerField()),
            ],
        ),
        migrations.RenameField("savingsreport", "fresh_until", "rests_until"),
        migrations.AddField("savingsreport", "syncs", models.BigIntegerField(null=True)),
    ]
