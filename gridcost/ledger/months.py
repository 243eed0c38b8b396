"""The books, month by month. A month is known by its first day."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from django.db.models import Q, QuerySet, Sum
from django.db.models.functions import TruncMonth
from django.utils import timezone

from gridcost.accounts.models import Organisation
from gridcost.clock import day_of, month_of, next_month
from gridcost.errors import Refused
from gridcost.ledger.figures import Totals
from gridcost.ledger.models import ClosedMonth, Entry
from gridcost.ledger.selectors import costs
from gridcost.storage import snapshot


@dataclass(frozen=True)
class Month:
    start: date
    figures: Totals  # Of all that is posted in it, corrections of earlier months included.
    closed: ClosedMonth | None
    corrected: int  # The corrections that name it, which are posted in later months.
    is_over: bool

    @property
    def name(self) -> str:
        return f"{self.start:%Y-%m}"

    @property
    def state(self) -> str:
        if self.closed or not self.is_over:
            return "closed" if self.closed else "running"
        return "unpriced" if self.figures.unpriced else "open"


def month_named(name: str) -> date:
    if found := re.fullmatch(r"(19[7-9][0-9]|2[01][0-9][0-9])-(0?[1-9]|1[0-2])", name.strip()):
        return date(int(found[1]), int(found[2]), 1)
    raise Refused(f"{name[:40]!r} is not a month. Write it like 2026-01.")


def is_over(month: date) -> bool:
    return next_month(month) <= _today()


def are_closed(first: date, last: date) -> bool:
    """Whether the months of these two days, and all between them, are closed."""
    count = (last.year - first.year) * 12 + last.month - first.month + 1
    return ClosedMonth.objects.filter(month__range=(month_of(first), last)).count() == count


def months(also: Iterable[date] = ()) -> list[Month]:
    """Those with any cost or closed, and `also`, the latest first."""
    with snapshot():
        totals = {month_named(keys["month"]): figures for keys, figures in costs(date.min, date.max, ["month"]).rows}
        closed = {row.month: row for row in ClosedMonth.objects.all()}
        corrected = corrected_by_month()
    today = _today()
    return [
        Month(
            start,
            totals.get(start, Totals()),
            closed.get(start),
            corrected.get(start, 0),
            next_month(start) <= today,
        )
        for start in sorted({*totals, *closed, *also}, reverse=True)
    ]


def corrected_by_month() -> dict[date, int]:
    """The sum of the corrections that name each closed month."""
    named = Entry.objects.filter(corrects__isnull=False).values_list(TruncMonth("corrects"))
    return {month: int(amount) for month, amount in named.annotate(Sum("amount"))}


def month_of_books(start: date) -> Month:
    return next(month for month in months(also=[start]) if month.start == start)


def corrections_naming(month: date) -> QuerySet[Entry]:
    return _corrections(Q(corrects__gte=month, corrects__lt=next_month(month)))


def corrections_posted_in(month: date) -> QuerySet[Entry]:
    return _corrections(Q(corrects__isnull=False, day__gte=month, day__lt=next_month(month)))


def _corrections(matching: Q) -> QuerySet[Entry]:
    return Entry.objects.filter(matching).order_by("corrects", "id")


def _today() -> date:
    return day_of(timezone.now(), Organisation.current().zone)
