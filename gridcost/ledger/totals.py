"""The sums of the entries that pages read, written in the transaction that changes the entries."""

from collections.abc import Collection
from datetime import date

from django.db import connection

from gridcost.clock import days, month_of, next_month
from gridcost.ledger.cuts import CUTS, HARDWARE, NAMES, PAYER, Cut
from gridcost.ledger.figures import FIGURES
from gridcost.ledger.model.charges import Component
from gridcost.ledger.models import BEFORE_EGRESS, WHOLE, DayTotal, Rollup, UnknownJob

_NAMES, _FIGURES = ", ".join(NAMES), ", ".join(FIGURES)
_SUMS = ", ".join(f"sum({name}) AS {name}" for name in FIGURES)
_DAY_TOTALS = f"""
    INSERT INTO ledger_daytotal (day, {_NAMES}, {_FIGURES}, largest, smallest)
    SELECT day, {_NAMES}, {_SUMS}, max(amount), min(amount)
    FROM ledger_entry WHERE day = ANY(%s) GROUP BY day, {_NAMES} ORDER BY day, team
"""
_COMPONENTS = ", ".join(f"'{name}', sum(amount) FILTER (WHERE component = '{name}')" for name in Component)
_JOB_TOTALS_DELETE = """
    DELETE FROM ledger_jobtotal WHERE job_id = ANY(ARRAY(SELECT id FROM jobs_job WHERE name = ANY(%s)))
    RETURNING last_day
"""
# The LIMIT has each job looked up by its name, where a join would read all the millions.
_JOB_TOTALS = f"""
    INSERT INTO ledger_jobtotal (job_id, team, ceiling, components, overclaimed, first_day, last_day, names, {_FIGURES})
    SELECT job.id, coalesce(team.name, ''), nullif(charged, amount),
        components, overclaimed, first_day, last_day, names, {_FIGURES}
    FROM (
        SELECT job, jsonb_strip_nulls(jsonb_build_object({_COMPONENTS})) AS components,
            bool_or(overclaimed) AS overclaimed, min(day) AS first_day, max(day) AS last_day,
            sum(greatest(amount, 0)) AS charged,
            {" || ".join(f"array_agg(DISTINCT {name})" for name in (*PAYER, *HARDWARE))} AS names, {_SUMS}
        FROM ledger_entry WHERE job <> '' AND job = ANY(%s) GROUP BY job
    ) by_job
    CROSS JOIN LATERAL (SELECT id, team_id FROM jobs_job WHERE name = by_job.job LIMIT 1) job
    LEFT JOIN accounts_team team ON team.id = job.team_id
    RETURNING last_day
"""
# Some of a job's entries come to no more than all of them do with its credits added back.
_JOB_GROUPS = f"""
    WITH found AS (
        SELECT nextval('ledger_jobgroup_id_seq') AS id, first_day, last_day, names, parts.* FROM (
            SELECT first_day, last_day, names, array_agg(job_id) AS ids, array_agg(amount) AS amounts,
                array_agg(components) AS splits, array_agg(coalesce(ceiling - amount, 0)) AS credits
            FROM ledger_jobtotal WHERE last_day = ANY(%s) GROUP BY last_day, first_day, names ORDER BY last_day
        ) alike, LATERAL (
            SELECT part, array_agg(job) AS jobs, array_agg(cost + credit) AS ceilings, max(cost + credit) AS ceiling
            FROM unnest(ids, amounts, splits, credits) AS each (job, amount, split, credit), LATERAL (
                VALUES ('{WHOLE}', amount), ('{BEFORE_EGRESS}', amount - coalesce((split -> 'egress')::bigint, 0))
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
_JOB_GROUPS_DELETE = """
    WITH gone AS (DELETE FROM ledger_jobgroup WHERE last_day = ANY(%s) RETURNING id)
    DELETE FROM ledger_jobgroupmembers WHERE group_id = ANY(ARRAY(SELECT id FROM gone))
"""
_UNKNOWN_JOBS = """
    INSERT INTO ledger_unknownjob (name, first_day, last_day)
    SELECT job, min(day), max(day) FROM ledger_entry WHERE job <> '' AND job = ANY(ARRAY(
        SELECT job FROM unnest(%s::text[]) job WHERE NOT EXISTS (SELECT FROM jobs_job WHERE name = job)
    )) GROUP BY job
"""


def day_totals_write(changed: Collection[date]) -> None:
    DayTotal.objects.filter(day__in=changed).delete()
    with connection.cursor() as cursor:
        cursor.execute(_DAY_TOTALS, [list(changed)])
    rollups_write(changed)


def rollups_write(changed: Collection[date]) -> None:
    whole_months = [day for month in set(map(month_of, changed)) for day in days(month, next_month(month))]
    for cut in CUTS:
        _cut_write(cut, changed if cut.grain == "day" else whole_months)


def job_totals_write(jobs: Collection[str]) -> None:
    UnknownJob.objects.filter(name__among=jobs).delete()
    last_days = set()
    with connection.cursor() as cursor:
        cursor.execute(_UNKNOWN_JOBS, [list(jobs)])
        for statement in (_JOB_TOTALS_DELETE, _JOB_TOTALS):
            cursor.execute(statement, [list(jobs)])
            last_days |= {day for (day,) in cursor.fetchall()}
    job_groups_write(last_days)


def job_groups_write(last_days: Collection[date]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(_JOB_GROUPS_DELETE, [list(last_days)])
        cursor.execute(_JOB_GROUPS, [list(last_days)])


def _cut_write(cut: Cut, covered: Collection[date]) -> None:
    Rollup.objects.filter(cut=cut.name, day__in=covered).delete()
    names = ", ".join(name if name in cut.names else "''" for name in NAMES)
    with connection.cursor() as cursor:
        cursor.execute(
            f"""INSERT INTO ledger_rollup (cut, day, {_NAMES}, {_FIGURES})
            SELECT %s, date_trunc(%s, day::timestamp), {names}, {_SUMS} FROM ledger_daytotal
            WHERE day = ANY(%s) GROUP BY 2, {", ".join(cut.names)}""",
            [cut.name, cut.grain, list(covered)],
        )
