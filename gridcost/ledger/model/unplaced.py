"""Jobs that name an owned pool and no host. They pay the mean cost of the chips that were otherwise free."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal

import numpy as np

from gridcost.clock import HOUR_MS
from gridcost.ledger.model.charges import Charge, Component, Line, Tab, Unplaced
from gridcost.ledger.model.grid import Grid, Piece, cut, instants, ratio
from gridcost.ledger.model.inputs import Claim, Floats, Machine, Place
from gridcost.ledger.model.rates import Period, Rate, Window
from gridcost.money import to_decimal

_QUARTER_MS = HOUR_MS // 4
_MEAN = "The mean over the pool's free chips, as the job names no host"
_NO_ROOM = Rate(None, "The pool had no free chips in service")


class UnplacedJobs:
    """Each host gives up the same part of its free chips; what that costs is then shared by chip-hours."""

    def __init__(
        self, machines: Sequence[Machine], placed: Mapping[str, list[Claim]], claims: Sequence[Claim], window: Window
    ) -> None:
        self._machines = machines
        sites = {id(machine.site): machine.site for machine in machines}.values()
        tariff_cuts = (ms for site in sites for ms in site.electricity.edges)
        self._periods = window.periods([*tariff_cuts, *(ms for machine in machines for ms in machine.present_ms)])
        self.cuts_ms = [period.start_ms for period in self._periods]
        self._pieces = cut(claims, self._periods)
        # Reading every meter at every job's start and end would take hosts × jobs, so quarter-hours stand in.
        quarters = {ms // _QUARTER_MS + i for claim in claims for ms in (claim.start_ms, claim.end_ms) for i in (0, 1)}
        self.quarters_ms = [q * _QUARTER_MS for q in quarters if window.start_ms < q * _QUARTER_MS < window.end_ms]

        others = [cut(placed.get(machine.place.host, ()), self._periods) for machine in machines]
        self._grid = grid = Grid(instants([*self._periods, *self._pieces, *(p for on_host in others for p in on_host)]))
        free = np.zeros_like(grid.hours)
        for machine, pieces in zip(machines, others, strict=True):
            held = grid.spans(pieces).level([piece.claim.chips for piece in pieces]) if pieces else 0
            free += np.maximum(machine.chips - held, 0) * grid.between(*machine.present_ms)

        asked = np.array([piece.claim.chips for piece in self._pieces])
        spans = grid.spans(self._pieces)
        wanted = spans.level(asked)
        self._taken_hours = np.append(0, (np.minimum(ratio(wanted, free), 1) * grid.hours).cumsum())
        self._served: list[float] = (asked * spans.total(np.minimum(ratio(free, wanted), 1) * grid.hours)).tolist()
        self._scaled: list[float] = spans.total((wanted > free).astype(float)).tolist()

    def taken(self, grid: Grid) -> Floats:
        """The mean part of the free chips that these jobs take, in each segment of a host's own grid."""
        hours = np.diff(np.interp(grid.edges_ms, self._grid.edges_ms, self._taken_hours))
        return ratio(hours, grid.hours).clip(max=1)

    def period_at(self, ms: int) -> Period:
        return self._periods[bisect_right(self.cuts_ms, ms) - 1]

    def charges(self, of_hosts: Iterable[Charge]) -> Iterator[Charge]:
        """Hand on to the jobs what the hosts charged to `Unplaced`."""
        by_period: dict[Period, dict[Component, list[Charge]]] = defaultdict(lambda: defaultdict(list))
        for charge in of_hosts:
            assert isinstance(charge.holder, Unplaced)
            by_period[charge.holder.period][charge.component].append(charge)
        served: dict[Period, float] = defaultdict(float)
        for piece, hours in zip(self._pieces, self._served, strict=True):
            served[piece.period] += hours

        tab = Tab(self._place())
        pooled = {period: [_pooled(charges) for charges in found.values()] for period, found in by_period.items()}
        for period, charges in pooled.items():
            for charge in charges:
                tab.due(period.day, charge.component, charge.source, charge.amount)
        for piece, hours, scaled in zip(self._pieces, self._served, self._scaled, strict=True):
            line = Line(piece.period.day, piece.claim.payer, [piece.part], bool(scaled))
            if hours and piece.period in pooled:
                self._share(tab, line, piece, pooled[piece.period], hours / served[piece.period])
            else:
                asked = self._held(piece, piece.claim.chips * piece.hours)
                asked["unpriced_chip_hours"] = piece.claim.chips * piece.hours
                tab.add(line, Component.CAPITAL, [asked["unpriced_chip_hours"]], "chip-hours", _NO_ROOM, asked)
        return tab.settle()

    def _share(self, tab: Tab, line: Line, piece: Piece, pooled: Iterable[Charge], share: float) -> None:
        for charge in pooled:
            per_unit = to_decimal(charge.amount) / Decimal(charge.quantity or 1) if charge.priced else None
            measures = {name: value * share for name, value in charge.measures.items()}
            if charge.component == Component.CAPITAL:
                chip_hours = measures.get("chip_hours") or measures.get("core_hours", 0)
                measures |= self._held(piece, chip_hours)
            quantity = [charge.quantity * share]
            tab.add(line, charge.component, quantity, charge.unit, Rate(per_unit, charge.source), measures)

    def _held(self, piece: Piece, chip_hours: float) -> dict[str, float]:
        if self._machines[0].is_cpu:
            return {"core_hours": chip_hours}
        return {"chip_hours": chip_hours, "core_hours": piece.claim.cores * piece.hours}

    def _place(self) -> Place:
        """Whatever all the hosts have in common."""
        columns = zip(*(machine.place for machine in self._machines), strict=True)
        return Place(*(values[0] if len(set(values)) == 1 else "" for values in columns))


def _pooled(charges: Sequence[Charge]) -> Charge:
    first, priced = charges[0], any(charge.priced for charge in charges)
    total = Charge(first.day, None, first.place, first.component, first.unit, _MEAN if priced else first.source, priced)
    for charge in charges:
        total.quantity += charge.quantity
        total.amount += charge.amount
        for name, value in charge.measures.items():
            total.measures[name] = total.measures.get(name, 0) + value
    return total
