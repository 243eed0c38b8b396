"""The sums of the entries that pages read, written in the transaction that changes the entries."""

from collections.abc import Collection
from datetime import date

from django.db import connection

from gridcost.clock import days, month_of, next_month
from gridcost.ledger.cuts import DAY_CUTS, HARDWARE, MONTHS, NAMES, PAYER, Cut
from gridcost.ledger.figures import FIGURES
from gridcost.ledger.model.charges import Component
from gridcost.ledger.models import DayTotal, JobGroup, JobTotal, Rollup, UnknownJob

_NAMES, _FIGURES = ", ".join(NAMES), ", ".join(FIGURES)
_SUMS = ", ".join(f"sum({name}) AS {name}" for name in FIGURES)
_DAY_TOTALS = f"""
    INSERT INTO ledger_daytotal (day, {_NAMES}, {_FIGURES}, largest, smallest)
    SELECT day, {_NAMES}, {_SUMS}, max(amount), min(amount)
    FROM ledger_entry WHERE day = ANY(%s) GROUP BY day, {_NAMES} ORDER BY day, team
"""
_COMPONENTS = ", ".join(f"'{name}', sum(amount) FILTER (WHERE component = '{name}')" for name in Component)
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
    JOIN jobs_job job ON job.name = by_job.job
    LEFT JOIN accounts_team team ON team.id = job.team_id
    RETURNING last_day
"""
# Some of a job's entries come to no more than all of them do with its credits added back.
_JOB_GROUPS = """
    INSERT INTO ledger_jobgroup (first_day, last_day, names, component, jobs, ceilings, ceiling)
    SELECT first_day, last_day, names, component, array_agg(job_id), array_agg(most), max(most)
    FROM ledger_jobtotal, LATERAL (
        SELECT key AS component, value::bigint + coalesce(ceiling - amount, 0) AS most
        FROM jsonb_each(components || jsonb_build_object('', amount))
    ) part
    WHERE last_day = ANY(%s) GROUP BY last_day, component, first_day, names ORDER BY last_day, component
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
    for cut in DAY_CUTS:
        _cut_write(cut, changed)
    _cut_write(MONTHS, [day for month in set(map(month_of, changed)) for day in days(month, next_month(month))])


def job_totals_write(jobs: Collection[str]) -> None:
    totals = JobTotal.objects.filter(job__name__among=jobs)
    last_days = set(totals.values_list("last_day", flat=True).distinct())
    totals.delete()
    UnknownJob.objects.filter(name__among=jobs).delete()
    with connection.cursor() as cursor:
        cursor.execute(_UNKNOWN_JOBS, [list(jobs)])
        cursor.execute(_JOB_TOTALS, [list(jobs)])
        job_groups_write(last_days | {day for (day,) in cursor.fetchall()})


def job_groups_write(last_days: Collection[date]) -> None:
    JobGroup.objects.filter(last_day__in=last_days).delete()
    with connection.cursor() as cursor:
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
