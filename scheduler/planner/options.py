"""One way to run a job, in terms of the capacities that it draws on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scheduler.planner.limits import Limit, Request
from scheduler.planner.obstacles import Blocked
from scheduler.planner.packing import DUST, Layout, Left
from scheduler.planner.snapshot import HOUR_S, Shape, Stock


class Booking(NamedTuple):
    """How much of which capacities an attempt takes, and until when."""

    slots: NDArray[np.intp]
    amounts: NDArray[np.float64]
    until_s: float


@dataclass(frozen=True, slots=True, eq=False)
class Ask:
    """A request, in terms of the capacities that it draws on."""

    request: Request
    limits: list[tuple[int, Limit]]
    layout: Layout | None
    host_count: int

    def place(self, left: Left) -> list[int] | Blocked:
        for slot, limit in self.limits:
            if limit.binding and left.item(slot) < limit.amount - DUST:
                return Blocked(limit.key, limit.too_full, limit.obstacle)
        return self.layout.pack(self.request.chips, self.host_count, left) if self.layout else []

    def booking(self, hosts: Sequence[int], until_s: float) -> Booking:
        claims: dict[int, float] = {slot: limit.amount for slot, limit in self.limits}
        if self.layout:
            claims |= self.layout.claims(hosts, self.request.chips)
        return Booking(np.array(list(claims), np.intp), np.array(list(claims.values()), float), until_s)


class Option(NamedTuple):
    stock: Stock
    shape: Shape
    ask: Ask

    @property
    def full(self) -> float | None:
        """The full cost of an hour."""
        stock, request = self.stock, self.ask.request
        rate = stock.commitment.full if stock.commitment and request.prepaid else stock.full
        return None if rate is None else rate * request.chips

    @property
    def marginal(self) -> float | None:
        """What an hour adds to the organisation's bills. A job too large for the commitment has at best all of it."""
        stock, request = self.stock, self.ask.request
        if request.prepaid:
            return 0
        covered = stock.commitment.chips if stock.commitment and request.chips > stock.commitment.chips else 0
        return None if stock.marginal is None else stock.marginal * (request.chips - covered)

    @property
    def epoch_cost(self) -> int | None:
        full, epoch_s = self.full, self.shape.speed.epoch_s
        return None if full is None or epoch_s is None else round(full * epoch_s / HOUR_S)
