"""Keeping the ledger up to date. Pricing a day replaces its rows, so it is safe to do twice."""

import time
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from itertools import groupby

from django.utils import timezone

from gridcost.accounts.models import Organisation
from gridcost.clock import DAY, day_of, midnight, month_of
from gridcost.fleet.models import Host
from gridcost.ledger.corrections import corrections_post
from gridcost.ledger.epochs import epoch_costs_replace
from gridcost.ledger.events import posted, priced, synced
from gridcost.ledger.loading import window_load
from gridcost.ledger.loading.claims import attempts_between
from gridcost.ledger.model.rates import Window
from gridcost.ledger.models import Books, ClosedMonth, Entry, StaleDay
from gridcost.ledger.pace import backlog_turn, rest_after
from gridcost.ledger.rows import rows_price
from gridcost.ledger.staleness import changes_collect, time_advance
from gridcost.ledger.writing import entries_replace
from gridcost.storage import locked, snapshot
from telemetry.services import fold

POSTING = "ledger"  # The lock of whoever writes the books.
# Days are priced together up to this many host-days and attempts, which bounds memory.
_WINDOW_SIZE = 20_000


def sync() -> None:
    """Return once all that was received is in the ledger."""
    fold()
    post()
    synced.send(None)


def post(*, wait: bool = True) -> None:
    """Price every stale day, the latest first. However many there are, today is priced again often enough to be fresh.

    Without `wait` it takes one turn, and none if the ledger is resting or another posting is under way.
    """
    with locked(POSTING, wait=wait) as held:
        if held and (wait or not Books.objects.filter(rests_until__gt=timezone.now()).exists()):
            owed = _turn(None)
            while wait and owed:
                owed = _turn(owed)


def _turn(owed: set[date] | None) -> set[date]:
    """Price the latest stale days, and then others for a while. Returns those of `owed`, or of all, that still wait."""
    started = time.monotonic()
    changes_collect(timezone.now())
    # Read after the changes, so that none of them lies beyond the time that is priced.
    now = timezone.now()
    time_advance(now)
    stale = set(StaleDay.objects.values_list("day", flat=True))
    left = owed = stale if owed is None else owed & stale
    latest_took = None
    for window in windows(stale, now):
        _window_post(window)
        posted.send_robust(None)
        left, taken = left - {period.day for period in window.days}, timedelta(seconds=time.monotonic() - started)
        if latest_took is None:
            latest_took = taken
        elif left and left != owed and taken - latest_took > backlog_turn(latest_took):
            return left
    Books.objects.update(rests_until=timezone.now() + rest_after(latest_took or timedelta()))
    return set()


def windows(days: Iterable[date], now: datetime) -> Iterator[Window]:
    """Runs of `days`, latest first, that are open or in one closed month, and small enough to price at once."""
    zone, hosts = Organisation.current().zone, Host.objects.exclude(purchase_price=None, first_reading=None).count()
    closed = set(ClosedMonth.objects.values_list("month", flat=True))

    def halved(run: list[date]) -> Iterator[Window]:
        start, end = midnight(run[-1], zone), min(midnight(run[0] + DAY, zone), now)
        room = _WINDOW_SIZE - hosts * len(run)
        if len(run) > 1 and (room < 0 or attempts_between(start, end)[room:].exists()):
            yield from halved(run[: len(run) // 2])
            yield from halved(run[len(run) // 2 :])
        elif start < end:
            yield window_load(start, end)

    numbered = enumerate(sorted(days, reverse=True))
    for _, run in groupby(numbered, key=lambda pair: (pair[1] + pair[0] * DAY, {month_of(pair[1])} & closed)):
        yield from halved([day for _, day in run])


def _window_post(window: Window) -> None:
    days = [period.day for period in window.days]
    with snapshot():
        rows = rows_price(window)
        closed = set(ClosedMonth.objects.values_list("month", flat=True))
        if month_of(days[0]) in closed:
            corrections_post(days, rows.entries, closed)
        else:
            entries_replace(Entry.objects.filter(day__in=days, corrects=None), rows.entries)
        epoch_costs_replace(days, rows.with_epochs, day_of(timezone.now(), window.zone))
        StaleDay.objects.filter(day__in=days).delete()
        priced.send(None, days=days)
