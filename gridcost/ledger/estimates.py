"""What an attempt that has not yet run would cost, by the same function that will price it."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from functools import cached_property

from gridcost.clock import to_ms
from gridcost.fleet.models import Terms
from gridcost.jobs.records import Held
from gridcost.ledger.figures import Totals
from gridcost.ledger.loading import window_load
from gridcost.ledger.loading.hardware import fleet_load
from gridcost.ledger.model.inputs import Claim, Fleet, Machine, Payer, Rental, SitePrices, Watts
from gridcost.ledger.model.price import price
from gridcost.ledger.model.rates import Rate
from gridcost.ledger.model.timeline import Timeline

_PAYER = Payer("estimate", 1)


@dataclass(frozen=True)
class Estimate:
    figures: Totals
    components: dict[str, int]
    missing_price: str  # Why some of it has no price, or "".


class Estimator:
    """Prices attempts that would lie between `start` and `end`. Make one, and ask it many times."""

    def __init__(self, start: datetime, end: datetime, hosts: Collection[str] | None = None) -> None:
        """Naming the only `hosts` that it will be asked about spares it reading the rest."""
        window = window_load(start, end)
        # A month that has no exchange rate yet is estimated at the latest one before it.
        known = sorted(window.exchange.items())
        exchange = {(m.day, code): rate for m in window.months for (month, code), rate in known if month <= m.day}
        self._window = replace(window, exchange=exchange)
        self.fleet = fleet_load(self._window, hosts)

    def expected(self, pool: str, model: str, held: Sequence[Held], end: datetime, terms: str = "") -> Estimate:
        """The full cost from the start until `end`, if it ran alone in its pool and drew what a held chip does."""
        return self.on(self.fleet, pool, model, held, end, terms)

    def ceiling(self, pool: str, model: str, held: Sequence[Held], end: datetime, terms: str = "") -> Estimate:
        """The most that it can cost: at peak watts, the highest tariff in reach, and the pool's highest rate."""
        return self.on(self._worst, pool, model, held, end, terms)

    @cached_property
    def _worst(self) -> Fleet:
        sites = {id(machine.site): machine.site for machine in self.fleet.machines.values()}
        worst_sites = {key: _worst_site(site) for key, site in sites.items()}
        machines = {
            host: replace(machine, watts=_at_peak(machine.watts), site=worst_sites[id(machine.site)])
            for host, machine in self.fleet.machines.items()
        }
        rentals = {group: _worst_rental(rental) for group, rental in self.fleet.rentals.items()}
        return replace(self.fleet, machines=machines, rentals=rentals)

    def on(self, fleet: Fleet, pool: str, model: str, held: Sequence[Held], end: datetime, terms: str = "") -> Estimate:
        """What it would cost if the fleet were this one."""
        window = replace(self._window, end_ms=min(to_ms(end), self._window.end_ms))
        template = Claim(
            payer=_PAYER,
            start_ms=window.start_ms,
            end_ms=window.end_ms,
            pool=pool,
            model=model,
            spot=terms == Terms.SPOT,
        )
        claims = [replace(template, host=h.host, chips=h.chips, cores=h.cores, devices=h.devices) for h in held]
        rentals = {group: rental for group, rental in fleet.rentals.items() if group[0] == pool}
        fleet = replace(fleet, machines={m.place.host: m for m in _involved(fleet, pool, held)}, rentals=rentals)
        components: Counter[str] = Counter()
        figures, missing = [], []
        for charge in price(fleet, claims, window, read_draws=lambda _: ()):
            if charge.holder == _PAYER:
                components[charge.component.value] += charge.amount
                figures.append(Totals(charge.amount, **charge.measures))
                if not charge.priced:
                    missing.append(charge.source)
        return Estimate(Totals.of(figures), dict(components), min(missing, default=""))


def _involved(fleet: Fleet, pool: str, held: Sequence[Held]) -> Iterable[Machine]:
    if all(holding.host for holding in held):
        return (fleet.machines[holding.host] for holding in held if holding.host in fleet.machines)
    return (machine for machine in fleet.machines.values() if machine.place.pool == pool and machine.purchase)


def _at_peak(watts: Watts | None) -> Watts | None:
    return watts and watts._replace(idle=watts.peak)


def _worst_site(site: SitePrices) -> SitePrices:
    return replace(site, electricity=_highest(site.electricity), cooling=_highest(site.cooling))


def _worst_rental(rental: Rental) -> Rental:
    """Concurrent jobs share the blend of a pool's rates, so any of its chips may come to cost the highest."""
    on_demand = _highest(rental.on_demand, *(commitment.rate for commitment in rental.commitments))
    return replace(
        rental, watts=_at_peak(rental.watts), on_demand=on_demand, spot=_highest(rental.spot), commitments=()
    )


def _highest(*timelines: Timeline[Rate]) -> Timeline[Rate]:
    """The highest rate, never below zero, wherever there is any. Time with no price stays unpriced."""
    spans = [span for timeline in timelines for span in timeline]
    highest = max([Decimal(), *(rate.per_unit for _, _, rate in spans if rate.per_unit is not None)])
    spans.sort(key=lambda span: span[2].per_unit is None)
    return Timeline((a, b, rate if rate.per_unit is None else replace(rate, per_unit=highest)) for a, b, rate in spans)
