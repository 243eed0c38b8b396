"""The ways in which each need could be met, were the grid empty."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from math import inf, prod
from typing import NamedTuple

import numpy as np

from scheduler.planner.fit import unfit
from scheduler.planner.limits import LIMITS, Request
from scheduler.planner.obstacles import Blocked
from scheduler.planner.options import Ask, Option
from scheduler.planner.packing import DUST, Layout
from scheduler.planner.snapshot import Need, Shape, Snapshot, Stock


class Options(NamedTuple):
    usable: list[Option]
    ruled_out: dict[str, str]  # The first reason for each pool.


class Grid:
    """Gives each capacity a slot as it is first asked for, so all asking comes before a `Room` is made."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.slots: dict[Hashable, int] = {}
        self.capacities: list[float] = []
        self.stocks = {stock.name: stock for stock in snapshot.stocks}
        self.layouts = {stock: Layout(stock, snapshot, self._slot) for stock in snapshot.stocks if stock.hosts}
        self._empty = np.array(self.capacities, float)
        self._by_model: dict[str, list[Stock]] = defaultdict(list)
        for stock in snapshot.stocks:
            self._by_model[stock.model].append(stock)
        self._options: dict[Need, Options] = {}
        self._asks: dict[Request, Ask] = {}
        self._misfits: dict[Ask, str] = {}

    def options(self, need: Need) -> Options:
        if (found := self._options.get(need)) is None:
            found = self._options[need] = Options([], {})
            for option in self._candidates(need):
                if reason := unfit(need, option) or self._misfit(option.ask):
                    found.ruled_out.setdefault(option.stock.pool.name, reason)
                else:
                    found.usable.append(option)
        return found

    def ask(self, request: Request) -> Ask:
        if (ask := self._asks.get(request)) is None:
            every = (limit for rule in LIMITS for limit in rule(request, self.snapshot))
            limits = [(self._slot(it.key, it.capacity), it) for it in every if it.amount and it.capacity < inf]
            layout = self.layouts.get(request.stock)
            count = layout.spread(request.chips, request.slices) if layout else None
            ask = self._asks[request] = Ask(request, limits, layout, count or 0)
        return ask

    def _candidates(self, need: Need) -> Iterator[Option]:
        for asked in need.shapes:
            for stock in self._by_model.get(asked.model, ()):
                shape = _on_fixed_slices(asked, stock) if stock.slice else asked
                request = Request(need.team, stock, shape.chips * shape.slices, shape.slices, need.bandwidth_gbps)
                if stock.commitment:
                    yield Option(stock, shape, self.ask(request._replace(prepaid=True)))
                if not stock.commitment or stock.commitment.overflows:
                    yield Option(stock, shape, self.ask(request))

    def _misfit(self, ask: Ask) -> str:
        if ask not in self._misfits:
            self._misfits[ask] = next(self._misfits_of(ask), "")
        return self._misfits[ask]

    def _misfits_of(self, ask: Ask) -> Iterator[str]:
        stock, chips = ask.request.stock, ask.request.chips
        if stock.slice and chips > prod(stock.slice) * ask.request.slices:
            yield "its fixed slices are smaller than the one that the job needs"
        yield from (it.too_small for _, it in ask.limits if it.binding and it.amount > it.capacity + DUST)
        if ask.layout and not ask.host_count:
            yield f"{chips} chips cannot be spread evenly over its hosts"
        elif ask.layout and isinstance(ask.layout.pack(chips, ask.host_count, self._empty), Blocked):
            yield f"its racks' power limits cannot bear {chips} chips at their peak"

    def _slot(self, key: Hashable, capacity: float) -> int:
        if key not in self.slots:
            self.slots[key] = len(self.capacities)
            self.capacities.append(capacity)
        return self.slots[key]


def _on_fixed_slices(shape: Shape, stock: Stock) -> Shape:
    """Jobs can share a slice of one host. One of several hosts is held, and paid for, whole."""
    chips = prod(stock.slice)
    if shape.chips > chips or (stock.shares_slices and shape.chips < chips):
        return shape
    return shape._replace(chips=chips, topology=stock.slice)
