"""Choosing hosts: as few as will do, within one rack where possible, and leaving whole hosts and racks free."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from math import inf
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from scheduler.planner.obstacles import Blocked, Obstacle
from scheduler.planner.snapshot import Snapshot, Stock

# How much is left of each capacity, by its slot.
Left: TypeAlias = NDArray[np.float64]
DUST = 1e-6


class Layout:
    """A stock's hosts, each with the slots of its chips, its rack's power and its zone's cooling."""

    def __init__(self, stock: Stock, snapshot: Snapshot, slot: Callable[[Hashable, float], int]) -> None:
        hosts = stock.hosts
        self.stock = stock
        self.index = {host.name: i for i, host in enumerate(hosts)}
        self._sizes = Counter(host.chips for host in hosts)
        self._chips = np.array([slot((stock, host.name), host.chips) for host in hosts], np.intp)
        self._power = np.array([slot(("rack", h.rack), snapshot.rack_watts.get(h.rack, inf)) for h in hosts], np.intp)
        self._cooling = np.array([slot(zone_key(host.zone), inf) for host in hosts], np.intp)

    def spread(self, chips: int, slices: int) -> int | None:
        """The fewest hosts over which the chips divide evenly. A TPU slice of several hosts takes each one whole."""
        per_slice, is_tpu = chips // slices, self.stock.kind == "tpu"
        for each in range(min(per_slice, max(self._sizes)), 0, -1):
            whole_hosts = is_tpu and each < per_slice
            able = sum(n for size, n in self._sizes.items() if (size == each if whole_hosts else size >= each))
            if per_slice % each == 0 and able >= chips // each:
                return chips // each
        return None

    def claims(self, hosts: Sequence[int], chips: int) -> Counter[int]:
        claims: Counter[int] = Counter()
        for host in hosts:
            each = chips // len(hosts)
            claims[self._chips.item(host)] += each
            claims[self._power.item(host)] += self._watts(each)  # type: ignore[assignment]
            claims[self._cooling.item(host)] += self._watts(each)  # type: ignore[assignment]
        return claims

    def pack(self, chips: int, count: int, left: Left) -> list[int] | Blocked:
        """`count` hosts for the chips, or why there are none."""
        each = chips // count
        watts, free = self._watts(each) - DUST, left[self._chips]
        roomy = free >= each
        if np.count_nonzero(roomy) < count:
            return Blocked(self.stock, self._too_full(each, count))
        if watts <= 0:
            return self._best_first(np.flatnonzero(roomy), count, free, left, inf)[:count].tolist()  # type: ignore[no-any-return]
        powered = roomy & (left[self._power] >= watts)
        cooled = powered & (left[self._cooling] >= watts)
        ranked = self._best_first(np.flatnonzero(cooled), count, free, left, watts)
        if hosts := self._within(ranked, count, left, watts, (self._power, self._cooling)):
            return hosts
        if self._within(np.flatnonzero(powered), count, left, watts, (self._power,)):
            return Blocked(self.stock, "the hosts that are free are in zones too hot to take more load", Obstacle.HEAT)
        return Blocked(self.stock, "the hosts that are free are in racks too near their power limits", Obstacle.POWER)

    def _best_first(
        self, hosts: NDArray[np.intp], count: int, free: Left, left: Left, watts: float
    ) -> NDArray[np.intp]:
        if not len(hosts):
            return hosts
        racks = self._power[hosts]
        in_rack = np.bincount(racks)[racks]
        if count == 1:
            return hosts[[np.argmin(free[hosts] * len(free) + in_rack)]]
        if watts < inf:
            in_rack = np.minimum(in_rack, np.floor(np.minimum(left[racks], left[self._cooling[hosts]]) / watts))
        # The smallest rack that takes it all, or else the largest ones.
        return hosts[np.lexsort((free[hosts], racks, np.where(in_rack >= count, in_rack, 2 * len(free) - in_rack)))]

    @staticmethod
    def _within(
        hosts: NDArray[np.intp], count: int, left: Left, watts: float, groups: Sequence[NDArray[np.intp]]
    ) -> list[int]:
        """The first `count` of the hosts that their groups can bear together, or none."""
        chosen: list[int] = []
        loaded: Counter[int] = Counter()
        for host in hosts.tolist():
            slots = [group.item(host) for group in groups]
            if all(left.item(slot) >= (loaded[slot] + 1) * watts for slot in slots):
                loaded.update(slots)
                chosen.append(host)
                if len(chosen) == count:
                    return chosen
        return []

    def _watts(self, chips: int) -> float:
        return chips * (self.stock.load_watts or 0)

    def _too_full(self, each: int, count: int) -> str:
        noun = "slice" if self.stock.slice else "host"
        if count == 1:
            return f"the job needs {each} chips of one {noun}, and no {noun} has that many free"
        return f"the job needs {count} {noun}s with {each} chips free on each, and there are too few"


def zone_key(zone: str) -> Hashable:
    return "zone", zone
