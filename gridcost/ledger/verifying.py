"""Checking the books against themselves and against their inputs. Every discrepancy comes back as a sentence."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime
from itertools import groupby
from typing import Any

from django.db.models import QuerySet, Sum

from gridcost.accounts.models import Organisation
from gridcost.clock import DAY, day_of, days, month_of, next_month
from gridcost.errors import Refused
from gridcost.ledger.corrections import differences, entries_for
from gridcost.ledger.cuts import CUTS, NAMES
from gridcost.ledger.models import Books, ClosedMonth, DayTotal, Entry, EpochCost, JobTotal, Rollup
from gridcost.ledger.posting import POSTING, sync, windows
from gridcost.ledger.rows import rows_price
from gridcost.ledger.selectors import costs
from gridcost.ledger.staleness import changes_collect, first_day
from gridcost.money import to_decimal
from gridcost.storage import locked, snapshot

Amounts = Counter[tuple[Any, ...]]
_MOST_ENTRIES_AT_ONCE = 100_000


def verify(start: date = date.min, end: date = date.max) -> list[str]:
    """It goes a month or a day at a time, so memory does not grow with the period. New costs are posted meanwhile."""
    if end <= start:
        raise Refused(f"The end, {end}, must be after the start, {start}. The end itself is not included.")
    sync()
    now, zone = Books.objects.get().priced_until, Organisation.current().zone
    today = day_of(now, zone)
    checked, found = list(days(max(start, first_day(zone) or today), min(end, today + DAY))), list[str]()
    for month, own in groupby(checked, month_of):
        for some in _portions(list(own)):
            with snapshot():
                found += [*_day_totals(some), *_job_totals(some), *_epoch_costs(some)]
        with snapshot():
            found += [*_rollups(month), *_closed_month(month)]
    return [*found, *_against_inputs(checked, now)]


def _portions(some: list[date]) -> list[list[date]]:
    is_large = Entry.objects.filter(day__in=some)[_MOST_ENTRIES_AT_ONCE:].exists()
    return [[day] for day in some] if is_large else [some]


def _day_totals(some: Sequence[date]) -> Iterator[str]:
    summed, stored = (_amounts(table.objects.filter(day__in=some), "day", *NAMES) for table in (Entry, DayTotal))
    return _compared(stored, summed, "entries")


def _rollups(month: date) -> Iterator[str]:
    within = {"day__gte": month, "day__lt": next_month(month)}
    for cut in CUTS:
        tables = DayTotal.objects.filter(**within), Rollup.objects.filter(cut=cut.name, **within)
        summed, stored = (_amounts(rows, *["day"] * (cut.grain == "day"), *cut.names) for rows in tables)
        yield from _compared(stored, summed, "day totals", "" if cut.grain == "day" else f"{month:%Y-%m}")


def _job_totals(some: Sequence[date]) -> Iterator[str]:
    """Of the jobs that were last charged on these days."""
    totals = JobTotal.objects.filter(last_day__in=some).values_list("job__name", "amount", "components")
    summed = _amounts(Entry.objects.exclude(job="").filter(job__among=[job for job, _, _ in totals]), "job")
    for job, amount, components in totals:
        if not amount == sum(components.values()) == summed[job,]:
            yield f"The total of job {job} is {to_decimal(amount)}, but its entries come to {to_decimal(summed[job,])}."


def _epoch_costs(some: Sequence[date]) -> Iterator[str]:
    """Capital and rental are never negative, so an attempt's epochs cannot have more of them than it has."""
    parts: Amounts = Counter()
    for attempt, components in (
        EpochCost.objects.filter(day__in=some).values_list("attempt_id", "components").iterator()
    ):
        parts.update({(attempt, name): components.get(name, 0) for name in ("capital", "rental")})
    whole = _amounts(entries_for(some), "attempt_id", "component") if parts else Counter()
    for (attempt, component), amount in parts.items():
        if amount > whole[attempt, component]:
            yield f"The epochs of attempt {attempt} have {to_decimal(amount)} of {component}, more than it has itself."


def _closed_month(month: date) -> Iterator[str]:
    for closed in ClosedMonth.objects.filter(month=month):
        if (total := costs(month, next_month(month)).total.amount) != closed.total:
            yield f"{month:%Y-%m} was closed at {to_decimal(closed.total)}, but is now {to_decimal(total)}."


def _against_inputs(checked: Sequence[date], now: datetime) -> Iterator[str]:
    """Price each day afresh. One that differs may only be stale, so it is tried again while nothing else is posted."""
    if not (suspects := {day for day, _ in _repriced(checked, now)}):
        return
    with locked(POSTING):
        sync()
        now = Books.objects.get().priced_until
        off = _repriced(suspects, now)
        changed = changes_collect(now)
    for (day, pool), (count, amount) in sorted(off.items()):
        if day not in changed:
            where = f"pool {pool}" if pool else "no pool"
            what = "entries of {} differ from their" if count > 1 else "entry of {} differs from its"
            yield f"On {day}, {count:,} {what.format(where)} inputs, by {to_decimal(amount)} in all."


def _repriced(checked: Collection[date], now: datetime) -> dict[tuple[date, str], tuple[int, int]]:
    """For each day and pool whose entries differ from fresh ones: how many do, and by how much."""
    counts, amounts = Counter[tuple[date, str]](), Counter[tuple[date, str]]()
    for window in windows(checked, now):
        with snapshot():
            for row in differences(rows_price(window).entries, entries_for([period.day for period in window.days])):
                counts[row.key.day, row.key.pool] += 1
                amounts[row.key.day, row.key.pool] += row.amount
    return {key: (count, amounts[key]) for key, count in counts.items()}


def _compared(stored: Amounts, summed: Amounts, parts: str, period: str = "") -> Iterator[str]:
    for key in sorted(key for key in summed.keys() | stored.keys() if summed[key] != stored[key]):
        name = " ".join(str(part) for part in (period, *key) if part)
        yield f"The total for {name} is {to_decimal(stored[key])}; its {parts} make {to_decimal(summed[key])}."


def _amounts(rows: QuerySet[Any], *groups: str) -> Amounts:
    return Counter({row[:-1]: int(row[-1]) for row in rows.values_list(*groups).annotate(Sum("amount"))})
