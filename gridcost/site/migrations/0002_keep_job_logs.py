from django.db import migrations


class Migration(migrations.Migration):
    """Format 1 kept job logs for good, so an installation that has some goes on keeping them until told otherwise."""

    dependencies = [("site", "0001_initial"), ("scheduler", "0002_logs")]
    operations = [
        migrations.RunSQL(
            """INSERT INTO site_retention (kind, days) SELECT 'job-logs', 36500 WHERE EXISTS (SELECT FROM scheduler_log)
            ON CONFLICT DO NOTHING""",
            migrations.RunSQL.noop,
        )
    ]
