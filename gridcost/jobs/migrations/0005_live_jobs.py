from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_single_sign_on"),
        ("jobs", "0004_team_name"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("state__in", ("queued", "starting", "running", "stopping"))),
                fields=["id"],
                include=("state", "team"),
                name="job_live",
            ),
        ),
        # Django adds these for searches by prefix. Nothing makes any, and each import would pay for them.
        migrations.RunSQL(
            "DROP INDEX IF EXISTS jobs_job_name_84b28495_like, jobs_attempt_engine_id_cb407bed_like",
            migrations.RunSQL.noop,
        ),
    ]
