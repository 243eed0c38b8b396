"""Attempt records to and from their tables, many at a time."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from django.db import connection
from django.db.models import Exists, Max, Min, OuterRef, QuerySet

from gridcost.accounts.models import Team
from gridcost.fleet.discovery import use_note
from gridcost.fleet.models import Host, Pool
from gridcost.fleet.models.changes import Interval
from gridcost.fleet.services import changes_record, named
from gridcost.jobs.models import ENDED, Attempt, Egress, Holding, Job, Source
from gridcost.jobs.records import JOB_LABELS, AttemptRecord, Held
from gridcost.storage import copy_in, copy_rows, ids_reserve, update_all

_OWN_FIELDS = ("source", "cluster", "engine_id", "restart", "state", "reason", "start", "end", "model", "terms")
_NAMED_FIELDS = {"job": "job__name", "team": "job__team__name", "pool": "pool__name"} | {
    label: f"job__{label}" for label in JOB_LABELS
}

# The dispatcher alone knows whether a job of its own will be tried again, so it keeps that job's state itself.
_SUMMARISE = """
    UPDATE jobs_job job
    SET start = last.first_start,
        state = CASE WHEN last.dispatched THEN job.state ELSE last.state END,
        reason = CASE WHEN last.dispatched THEN job.reason ELSE last.reason END,
        "end" = CASE WHEN last.dispatched THEN job."end" WHEN last.state = ANY(%(ended)s) THEN last.last_end END
    FROM (
        SELECT DISTINCT ON (job_id) job_id, state, reason,
               min(start) OVER job AS first_start,
               max("end") OVER job AS last_end,
               bool_or(source = %(dispatcher)s) OVER job AS dispatched
        FROM jobs_attempt
        WHERE job_id = ANY(%(jobs)s)
        WINDOW job AS (PARTITION BY job_id)
        ORDER BY job_id, start DESC, id DESC
    ) last
    WHERE job.id = last.job_id
"""


@dataclass(slots=True, eq=False)
class Slot:
    """An attempt while records are merged into it."""

    record: AttemptRecord
    stored: AttemptRecord | None = None
    pk: int = 0


def slots_read(attempts: QuerySet[Attempt]) -> Iterator[Slot]:
    held = defaultdict(list)
    holdings = Holding.objects.filter(attempt__in=attempts).order_by("id")
    for pk, host, chips, cores, devices in holdings.values_list("attempt", "host__name", "chips", "cores", "devices"):
        held[pk].append(Held(host or "", chips, cores, tuple(devices)))
    for pk, *values in attempts.order_by("id").values_list("pk", *_OWN_FIELDS, *_NAMED_FIELDS.values()):
        row: dict[str, Any] = dict(zip((*_OWN_FIELDS, *_NAMED_FIELDS), values, strict=True))
        row.update(team=row["team"] or "", pool=row["pool"] or "")
        record = AttemptRecord(**row, held=tuple(held[pk]))
        yield Slot(record, record, pk)


def slots_write(dirty: Sequence[Slot], absorbed: Mapping[Slot, Slot]) -> None:
    """Store the `dirty` attempts, drop those that were `absorbed` by others, and bring their jobs up to date."""
    jobs, summarised = _jobs_write([slot.record for slot in dirty])
    _attempts_write(dirty, jobs)
    _holdings_write([slot for slot in dirty if slot.stored is None or slot.stored.held != slot.record.held])
    use_note((held.host, s.record.pool, s.record.start) for s in dirty if s.record.start for held in s.record.held)
    Attempt.objects.filter(pk__in=[slot.pk for slot in absorbed]).delete()
    changes_record(interval for slot in dirty for interval in _changed(slot.stored, slot.record))
    changes_record(interval for slot in absorbed for interval in _changed(None, slot.record))

    left = _jobs_left(_successors(dirty, absorbed))
    jobs_summarise([*(pk for name, pk in jobs.items() if name not in summarised), *left])


def _successors(dirty: Sequence[Slot], absorbed: Mapping[Slot, Slot]) -> dict[str, str]:
    """Each job that has lost an attempt, with the job that has it now, which may be the same."""
    found = {s.stored.job: s.record.job for s in dirty if s.stored and s.stored.job != s.record.job}
    for slot, into in absorbed.items():
        while into in absorbed:
            into = absorbed[into]
        if slot.stored:
            found.setdefault(slot.stored.job, into.record.job)
    return found


def _jobs_left(successors: Mapping[str, str]) -> list[int]:
    """A job with no attempt left goes, and hands on its epochs. Returns the ids of those that remain."""
    left = Job.objects.filter(name__in=successors)
    for job in left.filter(attempts=None):
        heir = Job.objects.get(name=successors[job.name])
        known = heir.epochs.filter(number=OuterRef("number"), start=OuterRef("start"))
        job.epochs.exclude(Exists(known)).update(job=heir)
    left.filter(attempts=None).delete()
    return list(left.values_list("pk", flat=True))


def jobs_summarise(ids: list[int]) -> None:
    """Give jobs the times and the state of their attempts."""
    with connection.cursor() as cursor:
        cursor.execute(_SUMMARISE, {"jobs": ids, "ended": list(ENDED), "dispatcher": Source.DISPATCHER.value})


def _jobs_write(records: Sequence[AttemptRecord]) -> tuple[dict[str, int], set[str]]:
    """The jobs' ids by name, and the new jobs of one attempt, which are written with its times and state."""
    teams = {name: team.pk for name, team in named(Team, {record.team for record in records} - {""}).items()}
    jobs = {job.name: job for job in Job.objects.filter(name__among={record.job for record in records})}
    counts = Counter(record.job for record in records)
    simple = [r for r in records if counts[r.job] == 1 and r.job not in jobs and r.source != Source.DISPATCHER]
    ids = _simple_jobs_write(simple, teams)
    relabelled = {}
    for record in (record for record in records if record.job not in ids):
        job = jobs.get(record.job) or jobs.setdefault(record.job, Job(name=record.job, state=record.state))
        labels = {name: getattr(record, name) for name in JOB_LABELS}
        for name, value in (labels | {"team_id": teams.get(record.team)}).items():
            current = getattr(job, name)
            if value and value != current and not (current and record.source == Source.LABELS):
                setattr(job, name, value)
                relabelled[job.name] = job
    stored = [job for job in relabelled.values() if job.pk]
    new = [job for job in jobs.values() if not job.pk]
    update_all(stored, ["team", *JOB_LABELS])
    copy_in(new)
    _recharge(stored, [*ids, *(job.name for job in new)])
    return ids | {name: job.pk for name, job in jobs.items()}, set(ids)


def _simple_jobs_write(records: Sequence[AttemptRecord], teams: Mapping[str, int]) -> dict[str, int]:
    """Nearly every row of a file is such a job, so they are spared a model instance and a second write."""
    ids = dict(zip((record.job for record in records), ids_reserve(Job, len(records)), strict=True))
    shared = ("state", "reason", "start", *JOB_LABELS)
    values = attrgetter(*shared)
    rows = ((ids[r.job], r.job, teams.get(r.team), r.end if r.state in ENDED else None, *values(r)) for r in records)
    copy_rows(Job, ("id", "name", "team_id", "end", *shared), rows)
    return ids


def _recharge(relabelled: Collection[Job], new: Collection[str]) -> None:
    """Whatever was charged to a job follows it to its new team, and egress that named it beforehand finds it."""
    attempts = Attempt.objects.filter(job__in=relabelled).exclude(start=None)
    changes_record(attempts.values_list("start", "end"))
    egress = Egress.objects.filter(job__among=[*new, *(job.name for job in relabelled)])
    changes_record(egress.values("job").annotate(first=Min("time"), last=Max("time")).values_list("first", "last"))


def _attempts_write(slots: Sequence[Slot], jobs: Mapping[str, int]) -> None:
    pools = {name: pool.pk for name, pool in named(Pool, {slot.record.pool for slot in slots} - {""}).items()}
    columns, own = ("id", "job_id", "pool_id", *_OWN_FIELDS), attrgetter(*_OWN_FIELDS)

    def row(slot: Slot) -> tuple[Any, ...]:
        return slot.pk, jobs[slot.record.job], pools.get(slot.record.pool), *own(slot.record)

    stored = [Attempt(**dict(zip(columns, row(slot), strict=True))) for slot in slots if slot.pk]
    update_all(stored, ["job", "pool", *_OWN_FIELDS])
    new = [slot for slot in slots if not slot.pk]
    for slot, pk in zip(new, ids_reserve(Attempt, len(new)), strict=True):
        slot.pk = pk
    copy_rows(Attempt, columns, map(row, new))


def _holdings_write(slots: Sequence[Slot]) -> None:
    hosts = named(Host, {held.host for slot in slots for held in slot.record.held} - {""})
    Holding.objects.filter(attempt__in=[slot.pk for slot in slots if slot.stored]).delete()
    rows = (
        (slot.pk, hosts[held.host].pk if held.host else None, held.chips, held.cores, list(held.devices))
        for slot in slots
        for held in slot.record.held
    )
    copy_rows(Holding, ("attempt_id", "host_id", "chips", "cores", "devices"), rows)


def _changed(before: AttemptRecord | None, after: AttemptRecord) -> Iterator[Interval]:
    """The time whose cost differs. A running attempt that only grows longer leaves its earlier days alone."""
    if (
        before
        and before.end
        and after.end
        and replace(before, end=after.end, state=after.state, reason=after.reason) == after
    ):
        yield min(before.end, after.end), max(before.end, after.end)
    else:
        yield from ((record.start, record.end) for record in (before, after) if record and record.start)
