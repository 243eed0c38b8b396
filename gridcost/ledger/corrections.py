"""A closed month stays as it is. What would change it is posted on the first open day, and names the day."""

from collections.abc import Collection, Iterable, Iterator
from datetime import date
from operator import add

from django.db.models import Q, QuerySet

from gridcost.clock import month_of, next_month
from gridcost.ledger.figures import FIGURES
from gridcost.ledger.models import ClosedMonth, Entry
from gridcost.ledger.rows import EntryKey, EntryRow
from gridcost.ledger.writing import entries_replace

# Quantities that differ by less than this are the same figure, summed in another order.
_TOLERANCE = 1e-6


def corrections_post(days: Collection[date], fresh: Iterable[EntryRow], closed: Collection[date]) -> None:
    """Correct `days`, of one closed month, to `fresh`. Corrections in an open month are derived, like all its rows."""
    first_open = _posting_day(min(days), closed)
    fixed = entries_for(days).filter(day__lt=first_open)
    rows = [
        row._replace(key=row.key._replace(day=first_open), corrects=row.key.day) for row in differences(fresh, fixed)
    ]
    entries_replace(Entry.objects.filter(day=first_open, corrects__in=days), rows)


def posting_days(days: Iterable[date]) -> set[date]:
    """The days whose entries change when these are priced."""
    closed = set(ClosedMonth.objects.values_list("month", flat=True))
    return {_posting_day(day, closed) for day in days}


def _posting_day(day: date, closed: Collection[date]) -> date:
    while month_of(day) in closed:
        day = next_month(day)
    return day


def entries_for(days: Collection[date]) -> QuerySet[Entry]:
    """What is posted for these days, wherever it is posted."""
    return Entry.objects.filter(Q(day__in=days, corrects=None) | Q(corrects__in=days))


def differences(fresh: Iterable[EntryRow], posted: QuerySet[Entry]) -> Iterator[EntryRow]:
    """The rows that would bring `posted` to `fresh`.

    Which of two equal shares takes a spare millionth hangs on floats, and so on which days were priced together. A
    pool's day in which nothing else differs is therefore the same day. If anything does, it is made exact.
    """
    net: dict[EntryKey, EntryRow] = {}
    met: set[EntryKey] = set()
    for rows in (fresh, _reversals(posted)):
        for row in rows:
            if row.key in net:
                met.add(row.key)
            net[row.key] = _sum(net[row.key], row) if row.key in net else row
    differing = [row for row in net.values() if row.amount or _has_quantity(row)]
    real = (row.key for row in differing if abs(row.amount) > 1 or _has_quantity(row) or row.key not in met)
    changed = {(key.day, key.pool) for key in real}
    return (row for row in differing if (row.key.day, row.key.pool) in changed)


def _has_quantity(row: EntryRow) -> bool:
    return max(map(abs, row.measures)) > _TOLERANCE


def _reversals(posted: QuerySet[Entry]) -> Iterator[EntryRow]:
    rows = posted.values_list("corrects", "rate", "quantity", *FIGURES, *EntryKey._fields)
    for corrects, rate, quantity, amount, *rest in rows.iterator():
        measures, key = rest[: len(FIGURES) - 1], EntryKey(*rest[len(FIGURES) - 1 :])
        yield EntryRow(
            key._replace(day=corrects or key.day), rate, False, -quantity, -amount, tuple(-m for m in measures)
        )


def _sum(a: EntryRow, b: EntryRow) -> EntryRow:
    measures = tuple(map(add, a.measures, b.measures))
    return a._replace(quantity=a.quantity + b.quantity, amount=a.amount + b.amount, measures=measures)
