"""Making each engine match the database. Every step may be cut short or repeated, and the next pass completes it."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

from django.db import DatabaseError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from gridcost.errors import Refused
from gridcost.fleet.models import Pool
from gridcost.jobs.models import Job, State
from gridcost.site.models import Spared
from gridcost.storage import locked
from scheduler.backends import follower_of
from scheduler.backends.engine import Engine, NoCapacity, Phase, Rejected, Status
from scheduler.backends.settings import PoolSettings
from scheduler.logs import logs_keep
from scheduler.models import Launch, Outage
from scheduler.names import own_prefix
from scheduler.planner.decisions import Cause
from scheduler.progress import is_news, statuses_record
from scheduler.rounds import queue_lock
from scheduler.tokens import launch_warned

logger = logging.getLogger(__name__)

SILENCE = timedelta(seconds=60)  # How long a pool is avoided after its engine has failed to answer.
_SILENT = "its engine is not answering. The dispatcher's log has the cause"


def pool_reconcile(pool: Pool) -> None:
    with locked(f"engine of {pool.name}"), _silence_noted(pool):
        by_engine = defaultdict(list)
        for launch in _live(pool):
            by_engine[launch.backend, json.dumps(_settings_for(pool, launch), sort_keys=True)].append(launch)
        for launches in by_engine.values():
            _reconcile(_engine_for(pool, launches[-1]), launches)
        if by_engine:
            Outage.objects.filter(pool=pool, stock="").delete()


def orphans_stop(pool: Pool) -> None:
    """Stop whatever of ours the engine holds and the database does not, such as a launch that came too late."""
    with locked(f"engine of {pool.name}"), _silence_noted(pool):
        _sweep(follower_of(pool))


def _sweep(engine: Engine[Any]) -> None:
    # A launch is committed before the engine hears of it, so listing first cannot take a new one for an orphan.
    names = set(engine.names()) - set(Spared.objects.values_list("name", flat=True))
    is_live = dict(Launch.objects.filter(name__in=names).values_list("name", "live"))
    for name in sorted(names):
        if not is_live.get(name, not name.startswith(own_prefix())):
            engine.stop(name, 0)


def _reconcile(engine: Engine[Any], launches: Sequence[Launch]) -> None:
    asked = timezone.now()
    missing = _poll(engine, launches)
    _overdue_mark(engine, launches, asked)
    for launch in _live(launches[0].pool).filter(pk__in=[each.pk for each in launches]).exclude(stop_cause=""):
        _stop(engine, launch)
    wanted = _live(launches[0].pool).filter(name__in=missing, stop_cause="")
    if launched := [launch for launch in wanted if _launch(engine, launch)]:
        _poll(engine, launched)


def _poll(engine: Engine[Any], launches: Sequence[Launch]) -> list[str]:
    """Record how the attempts stand, and return the names of those that have yet to be launched."""
    asked = timezone.now()
    found = engine.poll({launch.name: launch.attempt.engine_id for launch in launches})
    statuses = {launch: found.get(launch.name) or _vanished(launch) for launch in launches}
    ended = {name for name, status in found.items() if status.phase not in (Phase.PENDING, Phase.RUNNING)}
    begun = [each for each in launches if each.name in found and found[each.name].start]
    logs_keep(engine, begun, ended | {each.name for each in begun if each.stop_cause})
    if news := {
        launch.name: status for launch, status in statuses.items() if status and is_news(launch, status, asked)
    }:
        statuses_record(news, asked)
        if Launch.objects.filter(name__in=news, live=False).exists():
            _sweep(engine)  # What is left of an attempt must be gone before its job's next one starts.
    return [launch.name for launch, status in statuses.items() if status is None]


def _vanished(launch: Launch) -> Status | None:
    """What it means that the engine does not know an attempt."""
    if launch.stop_cause:
        return Status(Phase.STOPPED)
    return Status(Phase.PREEMPTED, message="Its engine has lost track of it.") if launch.seen else None


def _overdue_mark(engine: Engine[Any], launches: Sequence[Launch], asked: datetime) -> None:
    """Engines keep time limits themselves. This backs them up, and withdraws what they have kept waiting.

    They are judged as of when the engine was `asked`: an attempt may have ended well since it answered.
    """
    for launch in launches:
        if launch.stop_cause:
            continue
        if launch.attempt.start and (asked - launch.attempt.start).total_seconds() > launch.reach_s:
            _mark(launch, Q(), Cause.TIMEOUT, "Its engine has let it run past its time limit.")
        elif not launch.attempt.start and (asked - launch.created).total_seconds() > engine.settings.start_within:
            _mark(
                launch, Q(attempt__start=None), Cause.NO_CAPACITY, f"Pool {launch.pool.name} did not start it in time."
            )


@transaction.atomic
def _mark(launch: Launch, still: Q, cause: Cause, reason: str) -> None:
    queue_lock()
    if Launch.objects.filter(still, pk=launch.pk, live=True, stop_cause="").update(
        stop_cause=cause, stop_reason=reason
    ):
        Job.objects.filter(pk=launch.submission_id).update(state=State.STOPPING, reason=reason)


def _stop(engine: Engine[Any], launch: Launch) -> None:
    """Give the job its notice, once, and insist when that has run out."""
    now = timezone.now()
    notice_s = launch.order.notice_s if launch.attempt.start and launch.stop_cause != Cause.TIMEOUT else 0
    if launch.stop_sent is None:
        launch_warned(launch)
        engine.stop(launch.name, notice_s)
        Launch.objects.filter(pk=launch.pk).update(stop_sent=now)
    elif (now - launch.stop_sent).total_seconds() > notice_s:
        engine.stop(launch.name, 0)


def _launch(engine: Engine[Any], launch: Launch) -> bool:
    try:
        engine.check()
        engine.launch(launch.order)
    except (NoCapacity, Refused, Rejected) as error:
        phase = Phase.FAILED if isinstance(error, Rejected) else Phase.NO_CAPACITY
        statuses_record({launch.name: Status(phase, message=str(error))}, timezone.now())
        return False
    return True


def _live(pool: Pool) -> QuerySet[Launch]:
    return Launch.objects.filter(pool=pool, live=True).select_related("attempt", "pool").order_by("pk")


def _settings_for(pool: Pool, launch: Launch) -> dict[str, str]:
    """The pool's present ones. But once an engine has the attempt, it is sought where it was put."""
    if pool.backend == launch.backend and not launch.seen:
        return dict(pool.settings)
    common = pool.settings.keys() & PoolSettings.model_fields
    return dict(launch.settings) | {name: pool.settings[name] for name in common}


def _engine_for(pool: Pool, launch: Launch) -> Engine[Any]:
    with suppress(Refused):
        return follower_of(Pool(name=pool.name, backend=launch.backend, settings=_settings_for(pool, launch)))
    return follower_of(Pool(name=pool.name, backend=launch.backend, settings=launch.settings))


@contextmanager
def _silence_noted(pool: Pool) -> Iterator[None]:
    try:
        yield
    except DatabaseError:
        raise
    except Exception as error:
        outage = {"until": timezone.now() + SILENCE, "reason": _SILENT}
        _, is_new = Outage.objects.update_or_create(pool=pool, stock="", chips=0, defaults=outage)
        logger.warning("The engine of pool %s failed: %r", pool.name, error, exc_info=is_new)
