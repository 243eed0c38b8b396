"""Pricing one host: its hours by share, and its energy by who drew it."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import compress
from operator import add
from typing import NamedTuple

import numpy as np

from gridcost.clock import month_of
from gridcost.ledger.model import assets
from gridcost.ledger.model.charges import Charge, Component, Line, Tab, Unplaced, carbon
from gridcost.ledger.model.energy import energy, no_draw
from gridcost.ledger.model.grid import Grid, Piece, cut, instants
from gridcost.ledger.model.inputs import Claim, Machine
from gridcost.ledger.model.rates import Period, Rate, Window
from gridcost.ledger.model.shares import Shares
from gridcost.ledger.model.timeline import Timeline, edges_of
from gridcost.ledger.model.unplaced import UnplacedJobs
from telemetry.draw import HostDraw

# Less than this, in hours or kWh, is what is left of subtracting floats.
_DUST = 1e-12
_NO_CORES = Rate(None, "The host's number of cores is not known")
_IN_THE_RENT = Rate(Decimal(), "Energy, which the rental rate covers")


class _Use(NamedTuple):
    """Each has a figure for each part of a line."""

    host_hours: Sequence[float]
    chip_hours: Sequence[float]
    measured_kwh: Sequence[float]
    estimated_kwh: Sequence[float]
    unmetered_chip_hours: Sequence[float]


class HostPricing:
    """Tells the instants at which it needs the host's meters read, and then prices the host from those readings."""

    def __init__(
        self,
        machine: Machine,
        claims: Sequence[Claim],
        window: Window,
        unplaced: UnplacedJobs | None = None,
        *,
        rented: bool = False,
    ) -> None:
        """The hours of a `rented` node are priced with its pool, which leaves only its energy to record here."""
        self._machine, self._window, self._unplaced, self._rented = machine, window, unplaced, rented
        hourly = {} if self._rented else _hourly_rates(machine, window)
        site = machine.site
        cuts = edges_of(*hourly.values(), site.electricity, site.cooling, site.carbon_kg_per_kwh)
        self._periods = window.periods([*cuts, *machine.present_ms, *(unplaced.cuts_ms if unplaced else ())])
        self._rates = {
            period: {name: rate for name, rates in hourly.items() if (rate := rates.at(period.start_ms))}
            for period in self._periods
        }
        self._pieces = cut(claims, self._periods)
        more = [machine.first_used_ms] if window.start_ms < machine.first_used_ms < window.end_ms else []
        self.instants_ms = instants(
            [*self._pieces, *self._periods], [*more, *(unplaced.quarters_ms if unplaced else ())]
        )
        self._tab = Tab(machine.place)
        where = f"site {machine.place.site}" if machine.place.site else "a host with no site"
        self._no_tariff = Rate(None, f"No electricity price for {where}")

    def charges(self, draw: HostDraw | None) -> Iterator[Charge]:
        for line, period, use, pieces in self._uses(draw or no_draw(self.instants_ms)):
            if not self._rented:
                self._charge_hours(line, period, use, pieces)
            self._charge_energy(line, period, use)
        for period, rates in self._rates.items():
            for component, rate in rates.items():
                if rate.per_unit:
                    self._tab.due(period.day, component, rate.source, rate.accrued(period.start_ms, period.end_ms))
        self._write_off()
        return self._tab.settle()

    def _uses(self, draw: HostDraw) -> Iterator[tuple[Line, Period, _Use, Sequence[Piece]]]:
        grid = Grid(draw.edges_ms)
        present = grid.between(*self._machine.present_ms)
        unplaced = self._unplaced.taken(grid) * present if self._unplaced else np.zeros_like(present)
        shares = Shares(self._machine, grid, self._pieces, draw.devices, unplaced)
        columns = [
            shares.of_host(grid.hours, grid.hours * present),
            shares.chip_hours(grid.hours, present),
            *energy(self._machine, draw, grid, shares),
        ]
        of_pieces, of_unplaced, of_idle = (np.stack(column) for column in zip(*columns, strict=True))
        by_piece, scaled = of_pieces.tolist(), shares.overclaimed()
        for stay in shares.stays:
            claim, _, period, _, _ = (pieces := self._pieces[stay])[0]
            line = Line(period.day, claim.payer, [piece.part for piece in pieces], any(scaled[stay]))
            yield line, period, _Use(*[column[stay] for column in by_piece]), pieces
        periods = grid.spans(self._periods)
        for period, use in zip(self._periods, periods.total(of_idle).T[..., None].tolist(), strict=True):
            yield Line(period.day, None), period, _Use(*use), ()
        if self._unplaced:
            for period, use in zip(self._periods, periods.total(of_unplaced).T[..., None].tolist(), strict=True):
                yield Line(period.day, Unplaced(self._unplaced.period_at(period.start_ms))), period, _Use(*use), ()

    def _charge_hours(self, line: Line, period: Period, use: _Use, pieces: Sequence[Piece]) -> None:
        chip_hours, claim = sum(use.chip_hours), pieces[0].claim if pieces else None
        if claim is None and sum(use.host_hours) < _DUST and chip_hours < _DUST:
            return
        by_cores = [claim.cores * piece.hours for piece in pieces] if claim and claim.cores else [0] * len(line.parts)
        core_hours = sum(by_cores)
        if self._machine.is_cpu:
            measures = {"core_hours": chip_hours}
        else:
            measures = {"chip_hours": chip_hours, "core_hours": core_hours}
        if claim and not claim.chips and not self._machine.cores:
            measures["unpriced_chip_hours"] = core_hours
            self._tab.add(line, Component.CAPITAL, by_cores, "core-hours", _NO_CORES, measures)
            return
        rates, hours = self._rates[period], use.host_hours
        if any(rate.per_unit is None for rate in rates.values()):
            measures["unpriced_chip_hours"] = chip_hours or core_hours
        for component, rate in rates.items():
            counted = measures if component is Component.CAPITAL else None
            self._tab.add(line, component, hours, "host-hours", rate, counted)

    def _charge_energy(self, line: Line, period: Period, use: _Use) -> None:
        by_part = [*map(add, use.measured_kwh, use.estimated_kwh)]
        if min(by_part) < _DUST:
            counts = [max(pair) >= _DUST for pair in zip(by_part, use.unmetered_chip_hours, strict=True)]
            by_part, *columns = ([*compress(each, counts)] for each in (by_part, *use))
            line, use = line._replace(parts=[*compress(line.parts, counts)]), _Use(*columns)
        if not by_part:
            return
        site, total = self._machine.site, sum(by_part)
        measures = carbon(total, site.carbon_kg_per_kwh.at(period.start_ms))
        measures.update(
            measured_kwh=sum(use.measured_kwh),
            estimated_kwh=sum(use.estimated_kwh),
            unmetered_chip_hours=sum(use.unmetered_chip_hours),
        )
        each = use.measured_kwh, use.estimated_kwh
        if self._rented:
            self._tab.add(line, Component.RENTAL, by_part, "kWh", _IN_THE_RENT, measures, kwh=each)
            return
        rate = site.electricity.at(period.start_ms) or self._no_tariff
        if rate.per_unit is None:
            measures["unpriced_kwh"] = total
        self._tab.add(line, Component.ENERGY, by_part, "kWh", rate, measures, kwh=each)
        if cooling := site.cooling.at(period.start_ms):
            self._tab.add(line, Component.COOLING, by_part, "kWh", cooling)

    def _write_off(self) -> None:
        purchase, window = self._machine.purchase, self._window
        if purchase and window.start_ms <= purchase.retired_ms < window.end_ms and purchase.write_off().per_unit:
            day = window.day_at(purchase.retired_ms)
            rate = window.converted(purchase.write_off(), month_of(day))
            # With no exchange rate, it must still keep its month from closing.
            measures = {"unpriced_chip_hours": self._machine.chips} if rate.per_unit is None else None
            self._tab.add(Line(day, None), Component.CAPITAL, [1], "hosts", rate, measures)


def _hourly_rates(machine: Machine, window: Window) -> dict[Component, Timeline[Rate]]:
    """The host's rates per hour. Capital always has one, if only to say why the host is unpriced."""
    purchase, always = machine.purchase, (window.start_ms, window.end_ms)
    if purchase is None:
        return {Component.CAPITAL: Timeline([(*always, Rate(None, "This host has no purchase price or rental rate"))])}
    kw = None
    if machine.watts:
        kw = Decimal(str(machine.chips * machine.watts.peak + (machine.base_watts or 0))) / 1000
    out_of_service = (*always, Rate(None, "The host was not in service"))
    return {
        Component.CAPITAL: Timeline([out_of_service, *assets.capital(purchase, window)]),
        Component.SUPPORT: assets.support(purchase, window),
        Component.FACILITY: assets.facility(purchase, kw, machine.site.facility, window),
    }
