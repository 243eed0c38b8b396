from django.db import migrations

# Egress that named an attempt by its engine's id, or by a pod of it, was charged to no team.
REPRICE = """
    INSERT INTO fleet_change (start, "end")
    SELECT min(attempt.start), max(attempt."end")
    FROM jobs_attempt attempt JOIN jobs_job job ON job.id = attempt.job_id
    WHERE attempt.engine_id <> job.name AND attempt.start IS NOT NULL AND (
        attempt.engine_id IN (SELECT egress.job FROM jobs_egress egress)
        OR attempt.id IN (
            SELECT attempt_id FROM jobs_holding JOIN fleet_host host ON host.id = host_id WHERE host.name IN (
                SELECT subject.name FROM telemetry_meter JOIN telemetry_subject subject ON subject.id = subject_id
                WHERE quantity = 6 AND strpos(part, '"pod"') > 0
            )
        )
    )
    GROUP BY attempt.start::date
"""


class Migration(migrations.Migration):
    dependencies = [("fleet", "0003_rack"), ("jobs", "0001_initial"), ("telemetry", "0001_initial")]

    operations = [migrations.RunSQL(REPRICE, migrations.RunSQL.noop)]
