"""How much of each commitment has been used, and when it runs out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from django.db.models import Sum

from gridcost.analytics.models import Contract, Order
from gridcost.clock import DAY, day_of, midnight
from gridcost.fleet.models import Rate, Terms
from gridcost.ledger.figures import Totals, Use
from gridcost.ledger.model.charges import Component
from gridcost.ledger.models import DayTotal
from gridcost.ledger.selectors import costs
from gridcost.money import to_micros

EXPIRING = timedelta(days=90)
_PACE_OVER = timedelta(days=30)
_HOUR = timedelta(hours=1)


@dataclass(frozen=True)
class Term:
    start: date
    end: date
    today: date

    @property
    def state(self) -> str:
        if self.today < self.start:
            return "upcoming"
        return "ended" if self.end <= self.today else "expiring" if self.end - self.today <= EXPIRING else "active"


@dataclass(frozen=True)
class Spending:
    """A contract's spend so far: its purchases, and its vendor's rent and egress. Amounts are micros."""

    contract: Contract
    term: Term
    ordered: int
    billed: int
    expected: int  # Still to be billed, at the recent pace.
    unpriced: bool  # Some usage has no rate, or some order no value, so more was spent than is known.

    @property
    def spent(self) -> int:
        return self.ordered + self.billed

    @property
    def committed(self) -> int | None:
        return None if self.contract.committed_spend is None else to_micros(self.contract.committed_spend)

    @property
    def used(self) -> float | None:
        return self.spent / self.committed if self.committed else None

    @property
    def remaining(self) -> int | None:
        return None if self.committed is None or self.unpriced else max(0, self.committed - self.spent)

    @property
    def shortfall(self) -> int | None:
        """What will be left unspent at the end, if bills keep their pace and nothing more is ordered."""
        if self.remaining is None or self.term.state == "upcoming":
            return None
        # Orders have no pace, so what they leave is no shortfall until the end is near.
        if self.remaining and self.ordered and not self.expected and self.term.state == "active":
            return None
        return max(0, self.remaining - self.expected)


@dataclass(frozen=True)
class Reservation:
    """Committed chips, so far."""

    rate: Rate
    term: Term
    chip_hours: float
    unused_chip_hours: float
    unused_cost: int | None  # Micros.

    @property
    def used(self) -> float | None:
        return max(0, round(1 - self.unused_chip_hours / self.chip_hours, 6)) if self.chip_hours else None


def spendings(today: date) -> list[Spending]:
    """The soonest to end first."""
    values = defaultdict(list)
    for pk, value in Order.objects.filter(kind=Order.Kind.PURCHASE).values_list("contract", "value"):
        values[pk].append(value)
    return [_spending(each, values[each.pk], today) for each in Contract.objects.order_by("end", "name")]


def _spending(contract: Contract, values: Sequence[Decimal | None], today: date) -> Spending:
    bills = _bills(contract.vendor, contract.start, contract.end)
    return Spending(
        contract,
        Term(contract.start, contract.end, today),
        ordered=sum(to_micros(value) for value in values if value),
        billed=bills.amount,
        expected=_expected(contract, today + DAY) if contract.committed_spend else 0,
        unpriced=None in values or bills.unpriced,
    )


def _expected(contract: Contract, tomorrow: date) -> int:
    """The mean since the start would miss a rent that began, or ended, late in the term."""
    if not contract.start < tomorrow < contract.end:
        return 0
    since = max(contract.start, tomorrow - _PACE_OVER)
    return round(_bills(contract.vendor, since, tomorrow).amount * ((contract.end - tomorrow) / (tomorrow - since)))


def _bills(vendor: str, start: date, end: date) -> Totals:
    return Totals.of(
        row.figures
        for row in costs(start, end, ["vendor", "component"]).rows
        if row.keys["vendor"].casefold() == vendor.casefold()
        and row.keys["component"] in (Component.RENTAL, Component.EGRESS)
    )


def reservations(now: datetime, zone: ZoneInfo) -> list[Reservation]:
    """The soonest to end first. `now` is how far the ledger is priced."""
    groups = defaultdict(list)
    for rate in Rate.objects.filter(terms=Terms.COMMITTED).select_related("pool"):
        groups[rate.pool.name, rate.model].append(rate)
    found = [each for rates in groups.values() for each in _reservations(rates, now, zone)]
    return sorted(found, key=lambda each: (each.term.end, each.rate.pk))


def _reservations(rates: Sequence[Rate], now: datetime, zone: ZoneInfo) -> Iterator[Reservation]:
    """Commitments of one model that overlap share each day's unused chips by their size."""
    idle = DayTotal.objects.filter(
        pool=rates[0].pool.name, model=rates[0].model, use=Use.IDLE, component=Component.RENTAL
    ).values_list("day")
    days = list(idle.annotate(Sum("amount"), Sum("chip_hours"), Sum("core_hours"), Sum("unpriced_chip_hours")))
    for rate in rates:
        assert rate.start
        assert rate.end
        hours, cost, unpriced = 0.0, 0.0, False
        for day, amount, chip_hours, core_hours, unpriced_hours in days:
            span = midnight(day, zone), min(midnight(day + DAY, zone), now)
            if own := _chip_hours(rate, *span):
                share = own / sum(_chip_hours(each, *span) for each in rates)
                hours, cost = hours + share * (chip_hours + core_hours), cost + share * int(amount)
                unpriced |= unpriced_hours > 0
        term = Term(day_of(rate.start, zone), day_of(rate.end, zone), day_of(now, zone))
        yield Reservation(rate, term, _chip_hours(rate, rate.start, now), hours, None if unpriced else round(cost))


def _chip_hours(rate: Rate, start: datetime, end: datetime) -> float:
    return (rate.chips or 0) * max(0, (min(end, rate.end or end) - max(start, rate.start or start)) / _HOUR)
