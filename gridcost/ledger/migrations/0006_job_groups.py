from django.contrib.postgres.fields import ArrayField
from django.db import migrations, models

EXTREMES_FILL = """
    UPDATE ledger_daytotal total SET largest = posted.largest, smallest = posted.smallest
    FROM (
        SELECT day, team, project, pool, site, vendor, model, component, use, max(amount) largest, min(amount) smallest
        FROM ledger_entry GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9
    ) posted
    WHERE (total.day, total.team, total.project, total.pool, total.site, total.vendor, total.model, total.component,
            total.use)
        = (posted.day, posted.team, posted.project, posted.pool, posted.site, posted.vendor, posted.model,
            posted.component, posted.use)
"""
JOB_GROUPS_FILL = """
    WITH found AS (
        SELECT nextval('ledger_jobgroup_id_seq') AS id, first_day, last_day, names, parts.* FROM (
            SELECT first_day, last_day, names, array_agg(job_id) AS ids, array_agg(amount) AS amounts,
                array_agg(components) AS splits, array_agg(coalesce(ceiling - amount, 0)) AS credits
            FROM ledger_jobtotal GROUP BY last_day, first_day, names ORDER BY last_day
        ) alike, LATERAL (
            SELECT part, array_agg(job) AS jobs, array_agg(cost + credit) AS ceilings, max(cost + credit) AS ceiling
            FROM unnest(ids, amounts, splits, credits) AS each (job, amount, split, credit), LATERAL (
                VALUES ('whole', amount), ('before egress', amount - coalesce((split -> 'egress')::bigint, 0))
                UNION ALL SELECT key, value::bigint FROM jsonb_each(split)
            ) costs (part, cost)
            GROUP BY part
        ) parts
    ), members AS (
        INSERT INTO ledger_jobgroupmembers (group_id, jobs, ceilings) SELECT id, jobs, ceilings FROM found
    )
    INSERT INTO ledger_jobgroup (id, first_day, last_day, names, part, ceiling)
    SELECT id, first_day, last_day, names, part, ceiling FROM found ORDER BY part, last_day
"""


def hashed(*texts: str) -> models.Func:
    return models.Func(*texts, function="hashtext", arg_joiner=" || ", output_field=models.IntegerField())


class Migration(migrations.Migration):
    dependencies = [("ledger", "0005_rest")]

    operations = [
        migrations.CreateModel(
            name="JobGroup",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("first_day", models.DateField()),
                ("last_day", models.DateField()),
                ("names", ArrayField(base_field=models.TextField(), size=None)),
                ("part", models.TextField()),
                ("ceiling", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="JobGroupMembers",
            fields=[
                (
                    "group",
                    models.OneToOneField(
                        "ledger.jobgroup", models.DO_NOTHING, primary_key=True, db_constraint=False, serialize=False
                    ),
                ),
                ("jobs", ArrayField(base_field=models.BigIntegerField(), size=None)),
                ("ceilings", ArrayField(base_field=models.BigIntegerField(), size=None)),
            ],
        ),
        migrations.AddField("daytotal", "largest", models.BigIntegerField(default=0), preserve_default=False),
        migrations.AddField("daytotal", "smallest", models.BigIntegerField(default=0), preserve_default=False),
        migrations.RemoveIndex("entry", "entry_day"),
        migrations.RemoveIndex("entry", "entry_job"),
        migrations.RunSQL([EXTREMES_FILL, JOB_GROUPS_FILL], migrations.RunSQL.noop),
        migrations.AddIndex(
            "entry", models.Index("day", "team", "component", hashed("project", "pool"), name="entry_total")
        ),
        migrations.AddIndex(
            "entry", models.Index("job", hashed("team"), condition=~models.Q(job=""), name="entry_job")
        ),
        migrations.AddIndex("daytotal", models.Index(fields=["largest"], name="day_total_largest")),
        migrations.AddIndex("daytotal", models.Index(fields=["smallest"], name="day_total_smallest")),
        migrations.AddIndex("jobgroup", models.Index(fields=["part", "last_day", "first_day"], name="job_group_days")),
    ]
