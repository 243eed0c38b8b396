import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models

# An attempt that used up a time limit which its budget had shortened was stopped by that budget, and did not fail.
BUDGET_STOPS = """
    UPDATE jobs_attempt attempt SET state = 'cancelled', reason = 'budget'
    FROM scheduler_launch launch
    WHERE launch.attempt_id = attempt.id AND attempt.state = 'failed' AND attempt.reason = 'timeout'
        AND launch.stop_cause = '' AND (launch.ordered::json ->> 'shortened')::boolean
"""


class Migration(migrations.Migration):
    dependencies = [
        ("fleet", "0003_rack"),
        ("jobs", "0003_team_workload"),
        ("scheduler", "0003_rack_moves"),
    ]

    operations = [
        migrations.CreateModel(
            name="Promise",
            fields=[
                (
                    "submission",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="promise",
                        serialize=False,
                        to="scheduler.submission",
                    ),
                ),
                ("stock", models.TextField()),
                ("hardware", models.TextField()),
                ("chips", models.PositiveIntegerField()),
                ("places", django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None)),
                ("by", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="submission",
            name="obstacle",
            field=models.TextField(db_default="", default=""),
        ),
        migrations.AddField(
            model_name="submission",
            name="rank",
            field=django.contrib.postgres.fields.ArrayField(base_field=models.FloatField(), null=True, size=None),
        ),
        migrations.AddIndex(
            model_name="launch",
            index=models.Index(condition=models.Q(("live", True)), fields=["pool"], name="launch_live"),
        ),
        migrations.RunSQL(BUDGET_STOPS, migrations.RunSQL.noop),
    ]
