"""The dispatcher's process. It keeps nothing that matters, so any number may run at once, and any may be killed."""

import logging
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial

from django.db import close_old_connections
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from gridcost.errors import Refused
from gridcost.fleet.models import Backend, Pool
from gridcost.policy.wakeups import Listener
from gridcost.site.heartbeats import heartbeat
from scheduler.backends import engine_of
from scheduler.loading.conditions import Conditions, conditions_load
from scheduler.models import Launch
from scheduler.reconciler import orphans_stop, pool_reconcile
from scheduler.rounds import dispatch

logger = logging.getLogger(__name__)

TICK_S = 0.25
PLAN_EVERY_S, CONDITIONS_EVERY_S, ORPHANS_EVERY_S, CLOSED_POLL_S = 3, 15, 60, 10
THREADS = 8


def run() -> None:
    """Plan at each wake-up and on a timer. Engines have other threads, so a slow one holds up only itself."""
    with ThreadPoolExecutor(THREADS) as threads, closing(Listener()) as listener:
        dispatcher, woken = _Dispatcher(threads), True
        while True:
            dispatcher.turn(woken)
            woken = listener.wait(TICK_S)


class _Dispatcher:
    def __init__(self, threads: ThreadPoolExecutor) -> None:
        self._threads = threads
        self._conditions = Conditions()
        self._plan_due = 0.0
        self._chores: dict[Hashable, tuple[Callable[[], None], float]] = {}  # Each with its interval.
        self._due: dict[Hashable, float] = {"conditions": time.monotonic() + CONDITIONS_EVERY_S}
        self._under_way: dict[Hashable, Future[None]] = {}
        _logged(self._conditions_read)

    def turn(self, woken: bool) -> None:
        if woken or time.monotonic() >= self._plan_due:
            began = time.monotonic()
            _logged(self._round)
            _logged(self._chores_list)
            # On a large grid, the timer alone keeps the locks for a quarter of the time at most.
            self._plan_due = time.monotonic() + max(PLAN_EVERY_S, 3 * (time.monotonic() - began))
        for key, (chore, every_s) in self._chores.items():
            is_free = key not in self._under_way or self._under_way[key].done()
            if is_free and time.monotonic() >= self._due.get(key, 0):
                self._due[key] = time.monotonic() + every_s
                self._under_way[key] = self._threads.submit(_logged, chore)

    def _round(self) -> None:
        dispatch(self._conditions)
        heartbeat("dispatcher")

    def _conditions_read(self) -> None:
        self._conditions = conditions_load(timezone.now())

    def _chores_list(self) -> None:
        live = Launch.objects.filter(pool=OuterRef("pk"), live=True)
        unsent = live.filter(Q(seen=None) | (~Q(stop_cause="") & Q(stop_sent=None)))
        pools = Pool.objects.annotate(is_busy=Exists(live), has_orders=Exists(unsent))
        self._chores = {"conditions": (self._conditions_read, CONDITIONS_EVERY_S)}
        for pool in pools.filter(~Q(backend=Backend.OBSERVE) | Q(is_busy=True)):
            poll_s = _poll_s(pool)
            if pool.is_busy:
                self._chores["reconcile", pool.pk] = partial(pool_reconcile, pool), poll_s or CLOSED_POLL_S
            if pool.has_orders:
                self._due["reconcile", pool.pk] = 0
            if poll_s:
                self._chores["orphans", pool.pk] = partial(orphans_stop, pool), ORPHANS_EVERY_S


def _poll_s(pool: Pool) -> float | None:
    try:
        return float(engine_of(pool).settings.poll_every)
    except Refused:
        return None


def _logged(work: Callable[[], None]) -> None:
    """Whatever fails has changed nothing or is safe to repeat, and will be tried again."""
    close_old_connections()
    try:
        work()
    except Exception:
        logger.exception("The dispatcher will try again.")
