"""The sums of the entries that pages read, written in the transaction that changes the entries."""

from collections.abc import Collection
from datetime import date

from django.db import connection

from gridcost.clock import days, month_of, next_month
from gridcost.ledger.cuts import DAY_CUTS, HARDWARE, MONTHS, NAMES, Cut
from gridcost.ledger.figures import FIGURES
from gridcost.ledger.model.charges import Component
from gridcost.ledger.models import SHORT_JOB, DayTotal, JobTotal, Rollup, UnknownJob

_NAMES, _FIGURES = ", ".join(NAMES), ", ".join(FIGURES)
_SUMS = ", ".join(f"sum({name}) AS {name}" for name in FIGURES)
_DAY_TOTALS = f"""
    INSERT INTO ledger_daytotal (day, {_NAMES}, {_FIGURES})
    SELECT day, {_NAMES}, {_SUMS} FROM ledger_entry WHERE day = ANY(%s) GROUP BY day, {_NAMES} ORDER BY day, team
"""
_COMPONENTS = ", ".join(f"'{name}', sum(amount) FILTER (WHERE component = '{name}')" for name in Component)
_JOB_TOTALS = f"""
    INSERT INTO ledger_jobtotal (job_id, team, ceiling, components, overclaimed, first_day, last_day, names, {_FIGURES})
    SELECT job.id, coalesce(team.name, ''),
        CASE WHEN charged > amount OR teams <> ARRAY[coalesce(team.name, '')] OR last_day - first_day > {SHORT_JOB.days}
            THEN charged END,
        components, overclaimed, first_day, last_day, teams || names, {_FIGURES}
    FROM (
        SELECT job, jsonb_strip_nulls(jsonb_build_object({_COMPONENTS})) AS components,
            bool_or(overclaimed) AS overclaimed, min(day) AS first_day, max(day) AS last_day,
            sum(greatest(amount, 0)) AS charged, array_agg(DISTINCT team) AS teams,
            {" || ".join(f"array_agg(DISTINCT {name})" for name in ("project", *HARDWARE))} AS names, {_SUMS}
        FROM ledger_entry WHERE job <> '' AND job = ANY(%s) GROUP BY job
    ) by_job
    JOIN jobs_job job ON job.name = by_job.job
    LEFT JOIN accounts_team team ON team.id = job.team_id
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
    JobTotal.objects.filter(job__name__among=jobs).delete()
    UnknownJob.objects.filter(name__among=jobs).delete()
    with connection.cursor() as cursor:
        cursor.execute(_JOB_TOTALS, [list(jobs)])
        cursor.execute(_UNKNOWN_JOBS, [list(jobs)])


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
