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
from scheduler.loading.history import History
from scheduler.models import Launch
from scheduler.reconciler import orphans_stop, pool_reconcile
from scheduler.rounds import dispatch

logger = logging.getLogger(__name__)

TICK_S = 0.25
PLAN_EVERY_S, CONDITIONS_EVERY_S, ORPHANS_EVERY_S, CLOSED_POLL_S = 3, 15, 60, 10
PLAN_SHARE, CHORE_SHARE, LONGEST_REST_S = 0.04, 0.1, 30  # The shares are of a core, for each timer.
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
        self._conditions, self._history = Conditions(), History()
        self._plan_due = 0.0
        self._chores: dict[Hashable, tuple[Callable[[], None], float]] = {}  # Each with its interval.
        self._due: dict[Hashable, float] = {"conditions": time.monotonic() + CONDITIONS_EVERY_S}
        self._under_way: dict[Hashable, Future[float]] = {}
        _logged(self._conditions_read)

    def turn(self, woken: bool) -> None:
        if woken or time.monotonic() >= self._plan_due:
            cpu_s = _logged(self._round) + _logged(self._chores_list)
            self._plan_due = time.monotonic() + rest_s(PLAN_EVERY_S, cpu_s, PLAN_SHARE)
        for key, (chore, every_s) in self._chores.items():
            last = self._under_way.get(key)
            if (last is None or last.done()) and time.monotonic() >= self._due.get(key, 0):
                self._due[key] = time.monotonic() + rest_s(every_s, last.result() if last else 0, CHORE_SHARE)
                self._under_way[key] = self._threads.submit(_logged, chore)

    def _round(self) -> None:
        dispatch(self._conditions, self._history)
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


def rest_s(every_s: float, cpu_s: float, share: float) -> float:
    """How long a timer waits after work that took `cpu_s`, so that a large grid with no news costs little."""
    return max(every_s, min(cpu_s / share, LONGEST_REST_S))


def _logged(work: Callable[[], None]) -> float:
    """Whatever fails has changed nothing or is safe to repeat, and will be tried again. Returns its CPU-seconds."""
    close_old_connections()
    began_s = time.thread_time()
    try:
        work()
    except Exception:
        logger.exception("The dispatcher will try again.")
    return time.thread_time() - began_s
