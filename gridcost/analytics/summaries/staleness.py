"""Which runs' summaries may be out of date."""

from collections.abc import Collection, Iterator
from datetime import date, datetime
from zoneinfo import ZoneInfo

from gridcost.analytics.models import PricedDay, RunSummary
from gridcost.clock import DAY, midnight
from gridcost.jobs.models import ENDED, Job
from gridcost.ledger.figures import FIGURES
from gridcost.storage import copy_rows, rows_of

BATCH = 20_000  # Runs are summarised this many to a transaction, which bounds memory.

# These queries give PostgreSQL no way but to look each job up. Left to choose, it reads all of them.
_WANTED = """job.state = ANY(%(ended)s) AND job.start IS NOT NULL
    AND (job.workload <> '' OR (SELECT true FROM jobs_epoch WHERE job_id = job.id LIMIT 1))"""
# Those that ended in these days, and those that were charged for them, wherever that was posted.
_TOUCHED = f"""
    WITH ended AS (SELECT * FROM jobs_job WHERE "end" >= %(start)s AND "end" < %(end)s)
    SELECT id FROM (
        SELECT * FROM ended UNION ALL SELECT * FROM jobs_job WHERE name = ANY(ARRAY(
            SELECT job FROM ledger_entry WHERE job <> '' AND day = ANY(%(days)s)
            UNION SELECT job FROM ledger_entry WHERE corrects = ANY(%(days)s)
            EXCEPT SELECT name FROM ended
        ))
    ) job
    WHERE {_WANTED} OR (SELECT true FROM analytics_runsummary WHERE job_id = job.id)
    ORDER BY "end"
"""
_DIGESTS = f"""
    SELECT job.id, hash_record_extended(ROW(
        %(zone)s::text, job.team_id, job.workload, job.precision, job.state, job.start, job."end",
        total.components, {", ".join(f"total.{name}" for name in FIGURES)},
        (
            SELECT sum(hash_record_extended(ROW(
                attempt, chips, cores, host_id, devices
            ), 0))
            FROM jobs_attempt attempt JOIN jobs_holding ON attempt_id = attempt.id WHERE job_id = job.id
        ),
        epochs.digest
    ), 0), epochs.count
    FROM jobs_job job JOIN ledger_jobtotal total ON total.job_id = job.id CROSS JOIN LATERAL (
        SELECT count(*), sum(hash_record_extended(ROW(
            epoch, attempt_id, after, cost.components, cost.measured_kwh, cost.estimated_kwh
        ), 0)) AS digest
        FROM jobs_epoch epoch LEFT JOIN ledger_epochcost cost ON epoch_id = epoch.id WHERE job_id = job.id
    ) epochs
    WHERE job.id IN (SELECT unnest((SELECT %(jobs)s::bigint[]))) AND {_WANTED}
"""


def days_mark(days: Collection[date]) -> None:
    """Call it in the transaction that prices them."""
    copy_rows(PricedDay, ["day"], ((day,) for day in days))


def stretches(days: Collection[date], zone: ZoneInfo) -> Iterator[set[date]]:
    """The days, latest first, as many at a time as have about a batch of jobs between them."""
    start, end = _span(days, zone)
    if len(days) > 1 and Job.objects.filter(end__gte=start, end__lt=end)[BATCH:].exists():
        ordered = sorted(days)
        yield from stretches(ordered[len(days) // 2 :], zone)
        yield from stretches(ordered[: len(days) // 2], zone)
    else:
        yield set(days)


def jobs_touched(days: Collection[date], zone: ZoneInfo) -> list[int]:
    """The ids of the jobs whose summary, or lack of one, a pricing of these days may have made wrong."""
    start, end = _span(days, zone)
    found = rows_of(_TOUCHED, {"ended": list(ENDED), "days": list(days), "start": start, "end": end})
    summarised = RunSummary.objects.filter(day__in=days).values_list("job")
    return [pk for (pk,) in dict.fromkeys([*found, *summarised])]


def digests_of(jobs: Collection[int], zone: ZoneInfo) -> dict[int, tuple[int, int]]:
    """For each that should have a summary: a hash of all that it would be made from, and its rows of epochs' costs."""
    rows = rows_of(_DIGESTS, {"ended": list(ENDED), "jobs": list(jobs), "zone": zone.key})
    return {job: (digest, size) for job, digest, size in rows}


def _span(days: Collection[date], zone: ZoneInfo) -> tuple[datetime, datetime]:
    return midnight(min(days), zone), midnight(max(days) + DAY, zone)
