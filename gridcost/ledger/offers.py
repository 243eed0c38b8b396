"""What an hour of a chip costs today in each pool, and how much of that is paid whether it is used or not."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Decimal

from gridcost.clock import ALWAYS_MS, FOREVER_MS, HOUR_MS, to_ms
from gridcost.fleet.models import Host, Terms
from gridcost.jobs.records import Held
from gridcost.ledger.estimates import Estimate, Estimator
from gridcost.ledger.model.assets import Purchase
from gridcost.ledger.model.charges import Component
from gridcost.ledger.model.inputs import Fleet, Machine, Place, Rental, Watts
from gridcost.ledger.model.rates import Rate
from gridcost.ledger.model.timeline import Timeline

OWNED = "owned"
# Electricity is priced at its mean over the last week, which has every hour of a tariff in it.
_WEEK = timedelta(days=7)
_HOURS = _WEEK / timedelta(hours=1)
_FIXED = (Component.CAPITAL, Component.SUPPORT, Component.FACILITY)


@dataclass(frozen=True)
class Offer:
    """A way to have one model's chips. Amounts are micros, and unless it is `priced` they are not whole."""

    place: Place
    terms: str  # `OWNED`, or one of `Terms`.
    chips: int | None  # How many there are. None: no limit.
    watts: Watts | None  # Of a chip.
    priced: bool
    fixed_per_chip_hour: float = 0  # Capital, support and facility, or a commitment.
    rent_per_chip_hour: float = 0  # Paid only while the chip is held.
    per_kwh: float = 0  # With its cooling. Rent covers energy.

    @property
    def name(self) -> str:
        where = f" at {self.place.site}" if self.terms == OWNED else ""
        how = f"{self.chips:,} committed" if self.terms == Terms.COMMITTED else self.terms.replace("_", " ")
        return f"{self.place.model} in {self.place.pool}, {how}{where}"

    @property
    def idle_per_chip_hour(self) -> float:
        return (self.watts.idle + self.watts.base) / 1000 * self.per_kwh if self.watts else 0


def offers(now: datetime, owned_models: Collection[str]) -> list[Offer]:
    """Owned hosts of these models that are not retired, by pool, model and site; then every rate that is in force."""
    hosts = list(Host.objects.filter(model__in=owned_models).values_list("name", flat=True))
    estimator = Estimator(now - _WEEK, now, hosts)
    owned = defaultdict(list)
    for machine in estimator.fleet.machines.values():
        if machine.purchase and machine.purchase.retired_ms > to_ms(now):
            owned[machine.place._replace(host=""), machine.purchase.currency].append(machine)
    return [
        *(_owned(estimator, _as_one(machines, now), now) for _, machines in sorted(owned.items())),
        *(offer for _, rental in sorted(estimator.fleet.rentals.items()) for offer in _rented(estimator, rental, now)),
    ]


def _owned(estimator: Estimator, machine: Machine, now: datetime) -> Offer:
    def week_of(held: Machine) -> Estimate:
        fleet = Fleet(machines={held.place.host: held})
        return estimator.on(fleet, *held.place[:2], [Held(held.place.host, held.chips)], now)

    # A draw of its own tells the price of a kWh even for a model that has no watts in the catalogue.
    week, drawing = week_of(machine), week_of(replace(machine, base_watts=1000))
    priced_kwh = drawing.figures.kwh - drawing.figures.unpriced_kwh
    energy = sum(drawing.components.get(name, 0) for name in (Component.ENERGY, Component.COOLING))
    has_tariff = priced_kwh > drawing.figures.kwh / _HOURS / 2
    return Offer(
        place=machine.place._replace(host=""),
        terms=OWNED,
        chips=machine.chips,
        watts=machine.watts and machine.watts._replace(base=(machine.base_watts or 0) / machine.chips),
        priced=has_tariff and not week.figures.unpriced_chip_hours,
        fixed_per_chip_hour=sum(week.components.get(name, 0) for name in _FIXED) / machine.chips / _HOURS,
        per_kwh=energy / priced_kwh if has_tariff else 0,
    )


def _as_one(machines: Sequence[Machine], now: datetime) -> Machine:
    """Costs add up, so hosts are priced as one, which is in service all week at their lifetime average."""
    first, purchases = machines[0], [machine.purchase for machine in machines if machine.purchase]
    hourly = sum((purchase.depreciation().per_unit or Decimal() for purchase in purchases), Decimal())
    new = Purchase(
        price=Decimal(),
        support_per_year=sum((purchase.support_per_year or Decimal() for purchase in purchases), Decimal()),
        in_service_ms=to_ms(now - _WEEK),
        life_months=1,
        currency=purchases[0].currency,
        zone=purchases[0].zone,
    )
    return replace(
        first,
        chips=sum(machine.chips for machine in machines),
        base_watts=sum(machine.base_watts or 0 for machine in machines),
        site=replace(first.site, facility=_throughout(first.site.facility, now)),
        purchase=replace(new, price=hourly * (new.end_of_life_ms - new.in_service_ms) / HOUR_MS),
        present_ms=(ALWAYS_MS, FOREVER_MS),
    )


def _rented(estimator: Estimator, rental: Rental, now: datetime) -> Iterator[Offer]:
    rates = [(Terms.ON_DEMAND, None, rental.on_demand), (Terms.SPOT, None, rental.spot)]
    for terms, chips, timeline in [*rates, *((Terms.COMMITTED, *commitment) for commitment in rental.commitments)]:
        if rate := timeline.at(to_ms(now) - 1):
            place = rental.place._replace(site=rate.site, vendor=rate.vendor)
            alone = Rental(place=place, is_cpu=rental.is_cpu, on_demand=_throughout(timeline, now))
            week = estimator.on(Fleet(rentals={place[:2]: alone}), *place[:2], [Held(chips=1)], now).figures
            fixed, rent = (week.amount / _HOURS, 0.0) if terms == Terms.COMMITTED else (0.0, week.amount / _HOURS)
            yield Offer(place, terms.value, chips, rental.watts, not week.unpriced, fixed, rent)


def _throughout(timeline: Timeline[Rate], now: datetime) -> Timeline[Rate]:
    """The rate in force now, as if it had always been."""
    rate = timeline.at(to_ms(now) - 1)
    return Timeline([(ALWAYS_MS, FOREVER_MS, rate)] if rate else [])
