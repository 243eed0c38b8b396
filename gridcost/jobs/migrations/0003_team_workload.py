from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_single_sign_on"),
        ("jobs", "0002_list_indexes"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("workload", ""), _negated=True),
                fields=["team", "workload", "start"],
                name="job_team_workload",
            ),
        ),
    ]
