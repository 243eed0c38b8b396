"""One round of dispatching: read, plan and commit, in one transaction that no other dispatcher can overlap."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from django.db import transaction
from django.utils import timezone

from gridcost.policy.holds import budgets_lock
from gridcost.policy.wakeups import dispatcher_wake
from gridcost.storage import lock_until_commit
from scheduler import notices
from scheduler.loading import snapshot_load
from scheduler.loading.conditions import Conditions
from scheduler.loading.history import History
from scheduler.loading.queue import Queued, queue_load
from scheduler.models import Launch
from scheduler.planner.decisions import Cool, Decision, Flag, Refuse, Start, Stop, Wait
from scheduler.planner.obstacles import Obstacle
from scheduler.planner.planning import plan
from scheduler.starts import starts_commit
from scheduler.states import states_write, waits_write

MOST_STARTS = 250  # In one round, so that its locks are soon free. The next round follows at once.
Kind = TypeVar("Kind")


def queue_lock() -> None:
    """Whoever changes a submitted job or its launches takes this first, and keeps it until the transaction ends."""
    lock_until_commit("dispatch")


@transaction.atomic
def dispatch(conditions: Conditions, history: History | None = None) -> None:
    queue_lock()
    now, queue = timezone.now(), {queued.name: queued for queued in queue_load()}
    if not queue:
        notices.cooling_ask([], now)
        return
    budgets_lock()
    loaded = snapshot_load(list(queue.values()), conditions, now, history)
    decisions = plan(loaded.snapshot)
    starts = _only(Start, decisions)[:MOST_STARTS]
    unfunded = starts_commit(starts, queue, loaded, now)
    _stops_commit(_only(Stop, decisions), queue)
    notices.cooling_ask(_only(Cool, decisions), now)
    notices.owners_tell(_only(Flag, decisions), queue)
    waits = [
        *_only(Wait, decisions),
        *(Wait(*refusal, Obstacle.UNFIT) for refusal in (*_only(Refuse, decisions), *loaded.demand.refused.items())),
        *(Wait(*refusal, Obstacle.BUDGET) for refusal in unfunded.items()),
    ]
    waits = [wait for wait in waits if not queue[wait.job].live]
    states_write([*starts, *_only(Stop, decisions), *waits], _only(Flag, decisions), queue)
    waits_write(waits, queue)
    if len(starts) == MOST_STARTS > len(unfunded):
        dispatcher_wake()


def _only(kind: type[Kind], decisions: Sequence[Decision]) -> list[Kind]:
    return [decision for decision in decisions if isinstance(decision, kind)]


def _stops_commit(stops: Sequence[Stop], queue: Mapping[str, Queued]) -> None:
    for stop in stops:
        Launch.objects.filter(submission=queue[stop.job].pk, live=True).update(
            stop_cause=stop.cause, stop_reason=stop.reason
        )
