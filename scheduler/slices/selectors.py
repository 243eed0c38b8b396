"""The TPUs of every pool as they stand, whether it takes jobs or is only observed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from math import ceil, inf

from gridcost.accounts.models import Team
from gridcost.fleet.catalogue import Catalogue
from gridcost.fleet.models import DeviceModel, Pool, Terms
from gridcost.jobs.models import State
from scheduler.backends.engine import Order
from scheduler.loading.occupancy import holdings_now
from scheduler.loading.plant import Plant
from scheduler.loading.stocks import SupplyLoader
from scheduler.models import Launch, Promise
from scheduler.planner.snapshot import Stock
from scheduler.slices.layout import NOBODY, Claim, Part, Status, Tile, tiles_of


@dataclass
class PoolMap:
    """One model of TPU in one pool."""

    pool: str
    device: DeviceModel
    site: str
    is_limited: bool = True
    tiles: list[Tile] = field(default_factory=list)

    @property
    def chips(self) -> Counter[Status]:
        counts = Counter[Status]()
        for tile in self.tiles:
            for part in tile.parts:
                counts[part.status] += part.chips
        return counts


def maps_of(viewer: Team | None, now: datetime) -> list[PoolMap]:
    """With a `viewer`, nothing is told of another team's jobs but the chips that they have."""
    catalogue = Catalogue()
    supply = SupplyLoader(now, Plant(now, catalogue), catalogue).load(Pool.objects.order_by("name"), {})
    stocks = [stock for stock in supply.stocks if stock.kind == DeviceModel.Kind.TPU]
    holders, in_pools = _holders(stocks, supply.stocks, now)
    heirs = _heirs(stocks)
    maps: dict[tuple[str, str], PoolMap] = {}
    # A simulated pool that stands for any hardware has no site, and is drawn only where it is in use.
    for stock in (each for each in stocks if each.site or each.hosts or holders[each.name]):
        pool, held = stock.pool, holders[stock.name]
        free = max(min(stock.chips - sum(claim.chips for claim in held), pool.chips - in_pools[pool.name]), 0)
        drawn = maps.setdefault((pool.name, stock.model), PoolMap(pool.name, catalogue[stock.model], stock.site))
        drawn.tiles += (_as_seen(tile, viewer) for tile in tiles_of(stock, held, heirs[stock.name], free))
        drawn.is_limited &= free < inf
        in_pools[pool.name] += free if pool.chips < inf else 0
    return list(maps.values())


def _holders(
    stocks: Sequence[Stock], every: Sequence[Stock], now: datetime
) -> tuple[dict[str, list[Claim]], dict[str, float]]:
    """The claims on each stock, and all the chips that are held in each pool."""
    holders = defaultdict(list)
    for name, claim in _launched(stocks):
        holders[name].append(claim)
    in_pools: dict[str, float] = defaultdict(float)
    hosts = {
        host.name: stock.name for stock in every if not stock.rented and not stock.spare_cores for host in stock.hosts
    }
    outside: Counter[tuple[str, str, str, str]] = Counter()
    fields = "job__name", "job__team__name", "pool__name", "model", "terms", "launch__stock"
    rows = holdings_now(now).filter(chips__gt=0).order_by("attempt")
    for job, team, pool, model, terms, ours, host, host_pool, chips in rows.values_list(
        *(f"attempt__{name}" for name in fields), "host__name", "host__pool__name", "chips"
    ):
        in_pools[pool or host_pool] += chips
        if not ours:
            alike = (s for s in every if s.pool.name == (pool or host_pool) and model in ("", s.model))
            name = hosts.get(host) or next((s.name for s in alike if s.spot == (terms == Terms.SPOT)), "")
            outside[name, job, team or "", host if host in hosts else ""] += chips
    for (name, job, team, host), chips in outside.items():
        holders[name].append(Claim(job, team, ceil(chips), [host] if host else ()))
    return holders, in_pools


def _launched(stocks: Sequence[Stock]) -> Iterator[tuple[str, Claim]]:
    live = Launch.objects.filter(live=True, stock__in=[stock.name for stock in stocks]).order_by("pk")
    for stock, ordered, places, start, created, reach_s, stop_cause in live.values_list(
        "stock", "ordered", "places", "attempt__start", "created", "reach_s", "stop_cause"
    ):
        order, until = Order.model_validate_json(ordered), (start or created) + timedelta(seconds=reach_s)
        yield stock, Claim(order.job, order.team, order.chips, places, order.slice, until, bool(stop_cause))


def _heirs(stocks: Sequence[Stock]) -> dict[str, list[Claim]]:
    heirs = defaultdict(list)
    promises = Promise.objects.filter(stock__in=[stock.name for stock in stocks], submission__job__state=State.QUEUED)
    for stock, job, team, chips, places, by in promises.order_by("submission__rank").values_list(
        "stock", "submission__job__name", "submission__job__team__name", "chips", "places", "by"
    ):
        heirs[stock].append(Claim(job, team, chips, places, at=by))
    return heirs


def _as_seen(tile: Tile, viewer: Team | None) -> Tile:
    if viewer is None:
        return tile

    def shown(claim: Claim | None) -> Claim | None:
        return claim if claim is None or claim.team == viewer.name else NOBODY

    return Tile(tile.name, [Part(p.status, p.chips, shown(p.holder), shown(p.heir)) for p in tile.parts], tile.slice)
