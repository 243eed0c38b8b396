"""Prices from the ledger's own estimator, for chips that have yet to be held."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from math import ceil, log2

from gridcost.clock import to_ms
from gridcost.fleet.models import Terms
from gridcost.jobs.records import Held
from gridcost.ledger.estimates import Estimate, Estimator
from gridcost.ledger.model.charges import Component
from gridcost.money import MICROS
from gridcost.policy.rules import Worst
from gridcost.web import formats
from scheduler.loading.plant import Plant
from scheduler.planner.snapshot import HOUR_S, Ceiling, Stock

_HOUR = timedelta(hours=1)
_MANY = 1000  # Rented chips are priced so many at once, so that a chip's rate keeps its fractions of a micro.


class Prices:
    """Attempts share an estimator, whose prices reach a power of two of hours ahead.

    Hosts that were bought together cost the same, so one of them is priced for all.
    """

    def __init__(self, now: datetime, plant: Plant) -> None:
        self._now = now
        first: dict[tuple[object, ...], str] = {}
        self._twins = {host.name: first.setdefault(host.terms, host.name) for host in plant.hosts}
        self._estimators: dict[int, Estimator] = {}
        self._worst: dict[tuple[object, ...], Worst] = {}

    def priced(self, stock: Stock, spans_s: Collection[float] = ()) -> Stock:
        """At the prices of the coming hour. `spans_s` are how long the jobs to be placed could hold their chips."""
        late_s = stock.pool.start_within_s + stock.pool.teardown_s
        reaches_s = sorted({HOUR_S, *(_hours(span_s + late_s) * HOUR_S for span_s in spans_s)})
        ceilings = tuple(ceiling for reach_s in reaches_s for ceiling in self._ceilings(stock, reach_s))
        return replace(self._rented(stock) if stock.rented else self._owned(stock), ceilings=ceilings)

    def missing(self, stock: Stock) -> str:
        """The price that it lacks in the coming hour, if any."""
        return max(ceiling.missing_price for ceiling in self._ceilings(stock, HOUR_S))

    def worst(self, stock: Stock, chips: int, hosts: Collection[str], seconds: float) -> Worst:
        """The most that these chips can use in `seconds`, however late their pool may start them."""
        twins = [""] if stock.rented else [self._twins[host] for host in hosts]
        reach_s = seconds + stock.pool.start_within_s
        amounts, kwh, unpriced, unmetered, missing = zip(
            *(self._worst_of(stock, twin, chips // len(twins), seconds, reach_s) for twin in twins), strict=True
        )
        return Worst(sum(amounts), sum(kwh), any(unpriced), any(unmetered), max(missing))

    def _owned(self, stock: Stock) -> Stock:
        """A job may land on any of its hosts, so it is quoted, and judged, at the dearest."""
        hours = [(self._hour(stock, host, chips), chips) for host, chips in self._samples(stock)]
        hour, chips = max(hours, key=lambda pair: pair[0].figures.amount / pair[1])
        running = sum(hour.components.get(part, 0) for part in (Component.ENERGY, Component.COOLING))
        lacks_energy = any(each.figures.unpriced_kwh or each.figures.unmetered_chip_hours for each, _ in hours)
        lacks_any = lacks_energy or any(each.figures.unpriced for each, _ in hours)
        full, marginal = hour.figures.amount / chips, running / chips
        return replace(stock, full=None if lacks_any else full, marginal=None if lacks_energy else marginal)

    def _rented(self, stock: Stock) -> Stock:
        if not (rental := self._estimator(0).fleet.rentals.get((stock.pool.name, stock.model))):
            return stock
        rate = (rental.spot if stock.spot else rental.on_demand).at(to_ms(self._now))
        micros = float(rate.per_unit * MICROS) if rate and rate.per_unit is not None else None
        if commitment := stock.commitment:
            figures = self._hour(stock, "", commitment.chips).figures
            commitment = commitment._replace(full=None if figures.unpriced else figures.amount / commitment.chips)
        return replace(stock, full=micros, marginal=micros, commitment=commitment)

    def _ceilings(self, stock: Stock, reach_s: float) -> Iterator[Ceiling]:
        """Upper bounds on `worst`, by the chip-hour, for attempts that reach up to so far ahead."""
        each = [(self._worst_of(stock, host, chips, HOUR_S, reach_s), chips) for host, chips in self._samples(stock)]
        micros = None if any(worst.unpriced for worst, _ in each) else max(w.amount / chips for w, chips in each)
        kwh = None if any(worst.unmetered for worst, _ in each) else max(w.kwh / chips for w, chips in each)
        missing = max(worst.missing_price for worst, _ in each)
        if micros is not None and (priced_s := self._priced_s(stock, reach_s)) < reach_s:
            yield Ceiling(priced_s, micros, kwh)
            micros, missing = None, _ending(stock, self._now + timedelta(seconds=priced_s))
        yield Ceiling(reach_s, micros, kwh, missing)

    def _samples(self, stock: Stock) -> Collection[tuple[str, int]]:
        """All the chips of one host for each set of them that cost the same."""
        return [("", _MANY)] if stock.rented else dict.fromkeys((self._twins[h.name], h.chips) for h in stock.hosts)

    def _hour(self, stock: Stock, host: str, chips: int) -> Estimate:
        return self._estimator(0).expected(
            stock.pool.name, stock.model, [held_of(stock, host, chips)], self._now + _HOUR
        )

    def _worst_of(self, stock: Stock, host: str, chips: int, seconds: float, reach_s: float) -> Worst:
        if (key := (stock.name, host, chips, seconds, _hours(reach_s))) not in self._worst:
            end, terms = self._now + timedelta(seconds=seconds), Terms.SPOT if stock.spot else ""
            held = [held_of(stock, host, chips)]
            estimate = self._estimator(reach_s).ceiling(stock.pool.name, stock.model, held, end, terms)
            worst = Worst.of(estimate.figures, estimate.missing_price)
            # Rent covers energy. An owned host's is charged once a meter tells it, so it may not be held as nothing.
            if worst.unmetered and not (stock.rented or worst.unpriced):
                worst = worst._replace(unpriced=True, missing_price="The catalogue has no watts for its hosts' model")
            self._worst[key] = worst
        return self._worst[key]

    def _priced_s(self, stock: Stock, reach_s: float) -> float:
        """How far ahead the stock's rate, or its site's electricity price, is known without a break."""
        fleet, now_ms = self._estimator(reach_s).fleet, to_ms(self._now)
        if stock.rented:
            rental = fleet.rentals[stock.pool.name, stock.model]
            timelines = [rental.spot] if stock.spot else [rental.on_demand, *(each.rate for each in rental.commitments)]
        else:
            timelines = [fleet.sites[stock.site].electricity]
        until_ms = now_ms
        for start, end in sorted((a, b) for line in timelines for a, b, rate in line if rate.per_unit is not None):
            until_ms = max(until_ms, end) if start <= until_ms else until_ms
        return (until_ms - now_ms) / 1000

    def _estimator(self, reach_s: float) -> Estimator:
        if (hours := _hours(reach_s)) not in self._estimators:
            self._estimators[hours] = Estimator(self._now, self._now + hours * _HOUR, set(self._twins.values()))
        return self._estimators[hours]


def held_of(stock: Stock, host: str, chips: int) -> Held:
    """So many of a stock's chips, as the ledger charges them."""
    return Held(host, cores=chips) if stock.spare_cores else Held(host, chips)


def _ending(stock: Stock, when: datetime) -> str:
    price = (
        f"rate for {stock.model} in pool {stock.pool.name}" if stock.rented else f"electricity price at {stock.site}"
    )
    return f"The {price} ends on {formats.when(when)}"


def _hours(reach_s: float) -> int:
    return 1 << ceil(log2(max(reach_s / HOUR_S, 1)))
