"""Which runs' summaries may be out of date."""

from collections.abc import Collection, Iterator
from datetime import date, datetime
from zoneinfo import ZoneInfo

from gridcost.analytics.models import PricedDay, RereadJob, RunSummary
from gridcost.clock import DAY, HOUR_MS, from_ms, midnight
from gridcost.jobs.models import ENDED, Job
from gridcost.ledger.figures import FIGURES
from gridcost.ledger.loading.claims import attempts_between
from gridcost.storage import copy_rows, rows_of
from telemetry.draw import Change
from telemetry.meters import Quantity
from telemetry.selectors import hosts_metering
from telemetry.times import united

BATCH = 20_000  # Runs are summarised this many to a transaction, which bounds memory.
_REACH_MS = HOUR_MS // 6  # A counter's sample also tells of the time back to the one before it, and on to the next.

# These queries must stay linear whatever PostgreSQL's statistics say, since after an import it has none. So jobs are
# looked up by a list whose length it cannot see, and no subquery that is run for each job leaves it a table to scan.
_ENDED = "job.state = ANY(%(ended)s) AND job.start IS NOT NULL"
_AMONG = "IN (SELECT unnest((SELECT %(jobs)s::bigint[])))"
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
    WHERE {_ENDED} AND (workload <> '' OR (SELECT true FROM jobs_epoch WHERE job_id = job.id ORDER BY number LIMIT 1))
        OR (SELECT true FROM analytics_runsummary WHERE job_id = job.id)
    ORDER BY "end"
"""
_JOBS = f"""
    SELECT job.id, job.workload <> '', hash_record_extended(ROW(
        %(zone)s::text, job.team_id, job.workload, job.precision, job.state, job.start, job."end",
        total.components, {", ".join(f"total.{name}" for name in FIGURES)}
    ), 0)
    FROM jobs_job job JOIN ledger_jobtotal total ON total.job_id = job.id
    WHERE job.id {_AMONG} AND {_ENDED}
"""
_ATTEMPTS = f"""
    SELECT job_id, bit_xor(hash_record_extended(ROW(attempt, holding), 0))
    FROM jobs_attempt attempt JOIN jobs_holding holding ON attempt_id = attempt.id
    WHERE job_id {_AMONG} GROUP BY job_id
"""
_EPOCHS = f"""
    SELECT job_id, count(*), bit_xor(hash_record_extended(ROW(
        epoch, day, attempt_id, after, components, measured_kwh, estimated_kwh
    ), 0))
    FROM jobs_epoch epoch LEFT JOIN ledger_epochcost ON epoch_id = epoch.id
    WHERE job_id {_AMONG} GROUP BY job_id
"""


def days_mark(days: Collection[date]) -> None:
    """Call it in the transaction that prices them."""
    copy_rows(PricedDay, ["day"], ((day,) for day in days))


def transfers_mark(changes: Collection[Change]) -> None:
    """Note the ended jobs that ran, when its readings changed, on a host that reports transfers."""
    metered = hosts_metering(Quantity.TRANSFER_SECONDS) if changes else set()
    own = [change for change in changes if change.kind == "host" and change.host in metered]
    for start_ms, end_ms in united((change.start_ms - _REACH_MS, change.end_ms + _REACH_MS) for change in own):
        hosts = {change.host for change in own if start_ms <= change.start_ms < end_ms}
        held = attempts_between(from_ms(start_ms), from_ms(end_ms)).filter(holdings__host__name__among=hosts)
        copy_rows(RereadJob, ["job_id"], list(held.filter(job__state__in=ENDED).values_list("job").distinct()))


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
    parameters = {"ended": list(ENDED), "jobs": list(jobs), "zone": zone.key}
    attempts = dict(rows_of(_ATTEMPTS, parameters))
    epochs = {job: (size, digest) for job, size, digest in rows_of(_EPOCHS, parameters)}
    digests = {}
    for job, has_workload, own in rows_of(_JOBS, parameters):
        size, of_epochs = epochs.get(job, (0, 0))
        if has_workload or size:
            digests[job] = hash((own, attempts.get(job, 0), of_epochs)), size
    return digests


def _span(days: Collection[date], zone: ZoneInfo) -> tuple[datetime, datetime]:
    return midnight(min(days), zone), midnight(max(days) + DAY, zone)
