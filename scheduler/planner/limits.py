"""Capacities that running jobs share. Each function says how much of one a job would take, and how to explain it."""

from collections.abc import Callable, Hashable, Iterator
from math import inf
from typing import NamedTuple

from gridcost.fleet.slices import topology_name
from scheduler.planner.obstacles import Obstacle
from scheduler.planner.snapshot import Snapshot, Stock


class Request(NamedTuple):
    team: str
    stock: Stock
    chips: int
    slices: int = 1
    bandwidth_gbps: float = 0
    prepaid: bool = False  # It will start only within the stock's commitment.


class Limit(NamedTuple):
    key: Hashable
    capacity: float
    amount: float
    unit: str
    owner: str
    obstacle: Obstacle = Obstacle.ROOM
    binding: bool = True  # Otherwise it is only counted.

    @property
    def too_small(self) -> str:
        return f"{self._need}, and {self.owner} is {self._extent}"

    @property
    def too_full(self) -> str:
        return f"{self._need}, and {self.owner} of {self._extent} has too little free"

    @property
    def _extent(self) -> str:
        """A pool with slices of several sizes has a stock for each, so none is the whole pool."""
        topology = topology_name(self.key.slice) if isinstance(self.key, Stock) else ""
        return f"{self.capacity:,g}{topology and f' chips in {topology} slices'}"

    @property
    def _need(self) -> str:
        return f"the job needs {self.amount:,g} {self.unit.replace('chips', 'chip') if self.amount == 1 else self.unit}"


def team_quota(request: Request, snapshot: Snapshot) -> Iterator[Limit]:
    stock = request.stock
    for model in (stock.model,) if stock.kind == "cpu" else (stock.model, ""):
        if (chips := snapshot.quotas.get((request.team, model))) is not None:
            unit, owner = f"{model} chips".lstrip(), f"{request.team}'s quota"
            yield Limit(("quota", request.team, model), chips, request.chips, unit, owner, Obstacle.QUOTA)


def stock_chips(request: Request, snapshot: Snapshot) -> Iterator[Limit]:
    stock = request.stock
    yield Limit(stock, stock.chips, request.chips, f"{stock.model} chips", "the pool's supply")


def pool_chips(request: Request, snapshot: Snapshot) -> Iterator[Limit]:
    pool = request.stock.pool
    if not request.stock.spare_cores:
        yield Limit(("pool", pool.name), pool.chips, request.chips, "chips", "the pool's limit")


def commitment(request: Request, snapshot: Snapshot) -> Iterator[Limit]:
    if prepaid := request.stock.commitment:
        key = prepaid_key(request.stock)
        yield Limit(key, prepaid.chips, request.chips, "chips", "the pool's commitment", binding=request.prepaid)


def fabric(request: Request, snapshot: Snapshot) -> Iterator[Limit]:
    pool, owner = request.stock.pool, "the fabric's bandwidth"
    yield Limit(("fabric", pool.name), pool.fabric_gbps, request.bandwidth_gbps, "Gbit/s", owner, Obstacle.FABRIC)


def site_power(request: Request, snapshot: Snapshot) -> Iterator[Limit]:
    stock = request.stock
    if stock.power_limited:
        spare, load = snapshot.site_watts.get(stock.site, inf), request.chips * (stock.load_watts or 0)
        owner = f"{stock.site}'s power headroom"
        yield Limit(("site", stock.site), spare / 1000, load / 1000, "kW", owner, Obstacle.POWER)


def prepaid_key(stock: Stock) -> Hashable:
    return "prepaid", stock.pool.name, stock.model


LIMITS: list[Callable[[Request, Snapshot], Iterator[Limit]]] = [
    team_quota,
    stock_chips,
    pool_chips,
    commitment,
    fabric,
    site_power,
]
