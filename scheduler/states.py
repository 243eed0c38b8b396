"""Writing down what a plan says of each job, for pages and routes to read. Only what has changed is written."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from django.db import connection

from gridcost.jobs.models import State
from scheduler.loading.queue import Queued
from scheduler.models import Promise
from scheduler.planner import wording
from scheduler.planner.decisions import Flag, Kept, Start, Stop, Wait

_STATES = {Start: State.STARTING.value, Stop: State.STOPPING.value, Wait: State.QUEUED.value}
_STATES_WRITE = """
    UPDATE jobs_job job SET state = new.state, reason = new.reason
    FROM unnest(%s::int8[], %s::text[], %s::text[]) new (id, state, reason) WHERE job.id = new.id
"""
_WAITS_WRITE = """
    UPDATE scheduler_submission submission SET obstacle = new.obstacle, rank = string_to_array(new.rank, ' ')::float8[]
    FROM unnest(%s::int8[], %s::text[], %s::text[]) new (id, obstacle, rank) WHERE submission.job_id = new.id
"""


def states_write(decisions: Sequence[Start | Stop | Wait], flags: Sequence[Flag], queue: Mapping[str, Queued]) -> None:
    """A running job's reason is its flags or, with none, why it is where it is."""
    flagged = defaultdict(list)
    for flag in flags:
        flagged[flag.job].append(flag.reason)
    states = {
        name: (queued.state, " ".join(flagged[name]) or queued.live.reason)
        for name, queued in queue.items()
        if queued.state == State.RUNNING and queued.live
    }
    states |= {decision.job: (_STATES[type(decision)], decision.reason) for decision in decisions}
    _update(
        _STATES_WRITE, [(q.pk, *new) for name, new in states.items() if new != ((q := queue[name]).state, q.reason)]
    )


def waits_write(waits: Sequence[Wait], queue: Mapping[str, Queued]) -> None:
    changed = [
        (queued.pk, wait.obstacle.value, " ".join(str(float(term)) for term in wait.rank) or None)
        for wait in waits
        if (wait.obstacle, wait.rank) != ((queued := queue[wait.job]).obstacle, tuple(queued.rank or ()))
    ]
    _update(_WAITS_WRITE, changed)
    promises = [_promise(queue[wait.job].pk, wait.kept) for wait in waits if wait.kept]
    if sorted(map(_terms, promises)) != sorted(map(_terms, Promise.objects.all())):
        Promise.objects.all().delete()
        Promise.objects.bulk_create(promises)


def _promise(pk: int, kept: Kept) -> Promise:
    return Promise(
        submission_id=pk,
        stock=kept.stock.name,
        hardware=wording.hardware(kept.shape),
        chips=kept.shape.chips * kept.shape.slices,
        places=list(kept.hosts),
        by=None if kept.by_s is None else datetime.fromtimestamp(kept.by_s, UTC),
    )


def _terms(promise: Promise) -> tuple[object, ...]:
    return promise.pk, promise.stock, promise.hardware, promise.places, promise.by


def _update(statement: str, rows: Sequence[tuple[object, ...]]) -> None:
    if rows:
        with connection.cursor() as cursor:
            cursor.execute(statement, [list(column) for column in zip(*rows, strict=True)])
