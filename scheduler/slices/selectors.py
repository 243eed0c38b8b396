"""The TPUs of every pool as they stand, whether it takes jobs or is only observed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from math import ceil, inf

from django.db.models import Sum

from gridcost.accounts.models import Team
from gridcost.fleet.catalogue import Catalogue
from gridcost.fleet.models import DeviceModel, Pool, Terms
from gridcost.jobs.models import State
from scheduler.backends.engine import Order
from scheduler.loading.occupancy import POOL, holdings_now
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
    holders = _by_stock([*_launched(stocks), *_outsiders(supply.stocks, now)])
    heirs, in_pools = _by_stock(_heirs(stocks)), _held_by_pool(now)
    maps: dict[tuple[str, str], PoolMap] = {}
    # A simulated pool that stands for any hardware has no site, and is drawn only where it is in use.
    for stock in (each for each in stocks if each.site or each.hosts or holders[each.name]):
        pool, held = stock.pool, holders[stock.name]
        free = max(min(stock.chips - sum(claim.chips for claim in held), pool.chips - in_pools[pool.name]), 0)
        drawn = maps.setdefault((pool.name, stock.model), PoolMap(pool.name, catalogue[stock.model], stock.site))
        drawn.tiles += (_as_seen(tile, viewer) for tile in tiles_of(stock, held, heirs[stock.name], free))
        drawn.is_limited &= free < inf
        in_pools[pool.name] += free if pool.chips < inf else 0  # So that no free chip is drawn twice.
    return list(maps.values())


def _held_by_pool(now: datetime) -> dict[str, float]:
    return defaultdict(float, holdings_now(now).values_list(POOL).annotate(Sum("chips")))


def _outsiders(stocks: Sequence[Stock], now: datetime) -> Iterator[tuple[str, Claim]]:
    """Other schedulers' jobs, each on the stock that its host, or else its pool, model and terms, point to."""
    owned = {host.name: s.name for s in stocks if not (s.rented or s.spare_cores) for host in s.hosts}
    fields = (f"attempt__{name}" for name in ("job__name", "job__team__name", "pool__name", "model", "terms"))
    rows = holdings_now(now).filter(chips__gt=0, attempt__launch=None).order_by("attempt")
    held: dict[tuple[str, str, str, str], float] = defaultdict(float)
    for job, team, pool, model, terms, host, host_pool, chips in rows.values_list(
        *fields, "host__name", "host__pool__name", "chips"
    ):
        alike = (s for s in stocks if s.pool.name == (pool or host_pool) and model in ("", s.model))
        stock = owned.get(host) or next((s.name for s in alike if s.spot == (terms == Terms.SPOT)), "")
        held[stock, job, team or "", host if host in owned else ""] += chips
    for (stock, job, team, host), chips in held.items():
        yield stock, Claim(job, team, ceil(chips), [host] if host else ())


def _launched(stocks: Sequence[Stock]) -> Iterator[tuple[str, Claim]]:
    live = Launch.objects.filter(live=True, stock__in=[stock.name for stock in stocks]).order_by("pk")
    for stock, ordered, places, start, created, reach_s, stop_cause in live.values_list(
        "stock", "ordered", "places", "attempt__start", "created", "reach_s", "stop_cause"
    ):
        order, until = Order.model_validate_json(ordered), (start or created) + timedelta(seconds=reach_s)
        yield stock, Claim(order.job, order.team, order.chips, places, order.slice, until, bool(stop_cause))


def _heirs(stocks: Sequence[Stock]) -> Iterator[tuple[str, Claim]]:
    promises = Promise.objects.filter(stock__in=[stock.name for stock in stocks], submission__job__state=State.QUEUED)
    for stock, job, team, chips, places, by in promises.order_by("submission__rank").values_list(
        "stock", "submission__job__name", "submission__job__team__name", "chips", "places", "by"
    ):
        yield stock, Claim(job, team, chips, places, at=by)


def _by_stock(claims: Iterable[tuple[str, Claim]]) -> dict[str, list[Claim]]:
    grouped = defaultdict(list)
    for stock, claim in claims:
        grouped[stock].append(claim)
    return grouped


def _as_seen(tile: Tile, viewer: Team | None) -> Tile:
    if viewer is None:
        return tile

    def shown(claim: Claim | None) -> Claim | None:
        return claim if claim is None or claim.team == viewer.name else NOBODY

    return Tile(tile.name, [Part(p.status, p.chips, shown(p.holder), shown(p.heir)) for p in tile.parts], tile.slice)
