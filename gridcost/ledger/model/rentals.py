"""Pricing one model of a rented pool: commitments first, and the rest on demand or at the spot rate."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from gridcost.ledger.model.charges import Charge, Component, Line, Tab, carbon
from gridcost.ledger.model.grid import Grid, Piece, cut, instants, ratio
from gridcost.ledger.model.inputs import Claim, Floats, Rental, SitePrices
from gridcost.ledger.model.rates import Period, Rate, Window
from gridcost.ledger.model.timeline import edges_of

_DUST = 1e-9


class RentalPricing:
    def __init__(
        self,
        rental: Rental,
        claims: Sequence[Claim],
        window: Window,
        metered: Collection[str],
        sites: Mapping[str, SitePrices],
    ) -> None:
        """The energy of claims on `metered` hosts is recorded elsewhere."""
        self._rental, self._metered, self._sites = rental, metered, sites
        site = sites.get(rental.place.site, SitePrices())
        rates = [rental.on_demand, rental.spot, *(commitment.rate for commitment in rental.commitments)]
        self._periods = window.periods(edges_of(*rates, site.carbon_kg_per_kwh))
        self._pieces = cut(claims, self._periods)
        self._grid = Grid(instants([*self._pieces, *self._periods]))
        self._tab = Tab(rental.place)
        self._unit = "core-hours" if rental.is_cpu else "chip-hours"
        what = f"{rental.place.model} in pool" if rental.place.model else "pool"
        self._no_rate = Rate(
            None, f"No rate for {what} {rental.place.pool}" if rental.place.pool else "No pool or price"
        )

    def charges(self) -> Iterator[Charge]:
        grid, spans = self._grid, self._grid.spans(self._pieces)
        chips = np.array([piece.claim.chips or piece.claim.cores for piece in self._pieces], float)
        committable = chips * [not piece.claim.spot for piece in self._pieces]
        in_use = spans.level(committable)
        uncovered = in_use
        metered_hours = chips * [piece.hours for piece in self._pieces]
        for commitment in self._rental.commitments:
            size = commitment.chips * sum((grid.between(a, b) for a, b, _ in commitment.rate), np.zeros_like(in_use))
            used = np.minimum(uncovered, size)
            uncovered = uncovered - used
            # Concurrent jobs share the blend, so each has the same part of its chips covered.
            covered_hours = committable * spans.total(ratio(used, in_use) * grid.hours)
            metered_hours -= covered_hours
            for piece, hours in zip(self._pieces, covered_hours.tolist(), strict=True):
                if hours > _DUST and (rate := commitment.rate.at(piece.start_ms)):
                    self._charge(piece, hours, rate, alone=False)
            for period, hours in self._by_period(size - used):
                if rate := commitment.rate.at(period.start_ms):
                    due = rate.accrued(period.start_ms, period.end_ms, commitment.chips)
                    self._tab.due(period.day, Component.RENTAL, rate.source, due)
                    self._charge_idle(period, hours, rate)
        for piece, hours in zip(self._pieces, metered_hours.tolist(), strict=True):
            if hours > _DUST:
                self._charge(piece, hours, self._metered_rate(piece.start_ms, spot=piece.claim.spot), alone=True)
        return self._tab.settle()

    def _by_period(self, chips: Floats) -> Iterator[tuple[Period, float]]:
        return zip(self._periods, self._grid.spans(self._periods).total(chips * self._grid.hours).tolist(), strict=True)

    def _metered_rate(self, ms: int, *, spot: bool) -> Rate:
        """A job that does not say that it ran on spot pays on demand, unless spot is all that the pool offers."""
        on_demand = None if spot else self._rental.on_demand.at(ms)
        return on_demand or self._rental.spot.at(ms) or self._no_rate

    def _charge(self, piece: Piece, hours: float, rate: Rate, *, alone: bool) -> None:
        claim, watts, measures = piece.claim, self._rental.watts, self._hours(hours, rate)
        if claim.chips and not self._rental.is_cpu:
            measures["core_hours"] = claim.cores * hours / claim.chips
        if claim.host in self._metered:
            pass
        elif watts is None:
            measures["unmetered_chip_hours"] = hours
        else:
            measures["estimated_kwh"] = kwh = hours * (watts.held + watts.base) / 1000
            site = self._sites.get(rate.site)
            measures |= carbon(kwh, site.carbon_kg_per_kwh.at(piece.start_ms) if site else None)
        line = Line(piece.period.day, claim.payer, [piece.part])
        self._tab.add(line, Component.RENTAL, [hours], self._unit, rate, measures, alone=alone)

    def _charge_idle(self, period: Period, hours: float, rate: Rate) -> None:
        if hours > _DUST:
            idle = Line(period.day, None)
            self._tab.add(idle, Component.RENTAL, [hours], self._unit, rate, self._hours(hours, rate))

    def _hours(self, hours: float, rate: Rate) -> dict[str, float]:
        measures = {"core_hours" if self._rental.is_cpu else "chip_hours": hours}
        return measures | {"unpriced_chip_hours": hours} if rate.per_unit is None else measures
