"""Which chips are held, by the dispatcher's attempts and by everyone else's."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from math import ceil

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from gridcost.jobs.models import ENDED, Holding
from gridcost.jobs.records import Held
from scheduler.loading.prices import held_of
from scheduler.planner.snapshot import Stock, Use

# Another scheduler's job that has given no sign for this long is taken to have ended.
EVIDENCE = timedelta(minutes=15)
POOL = Coalesce("attempt__pool__name", "host__pool__name")  # A holding's. Pod labels name a host, and no pool.


def holdings_now(now: datetime) -> QuerySet[Holding]:
    live = Q(attempt__launch__live=True) | Q(attempt__end__gte=now - EVIDENCE)
    return Holding.objects.filter(live).exclude(attempt__state__in=ENDED)


class Occupancy:
    def __init__(self, now: datetime, planned: Collection[int]) -> None:
        """`planned` are the attempts that the plan knows as its own running jobs."""
        self.devices: dict[str, set[int]] = defaultdict(set)  # By host.
        self._ours: dict[str, set[int]] = defaultdict(set)
        self._unnamed: dict[str, float] = defaultdict(float)
        self._in_pools: dict[tuple[str, str, bool], float] = defaultdict(float)
        self._cores: dict[str, float] = defaultdict(float)
        fields = "attempt", POOL, "attempt__model", "attempt__terms", "host__name", "chips", "cores"
        rows = holdings_now(now).values_list(*fields, "devices", "host__purchase_price")
        for attempt, pool, model, terms, host, chips, cores, devices, price in rows:
            if price is not None:
                self.devices[host].update(devices)
                self._ours[host].update(devices if attempt in planned else ())
                self._unnamed[host] += 0 if devices or attempt in planned else chips
                self._cores[host] += 0 if chips or attempt in planned else cores
            elif attempt not in planned:
                self._in_pools[pool, model, terms == "spot"] += chips

    def outside(self, stocks: Sequence[Stock]) -> Iterator[Use]:
        for stock in stocks:
            for host in () if stock.rented else stock.hosts:
                if others := self._others(stock, host.name):
                    yield Use(stock.name, min(others, host.chips), (host.name,))
        unplaced: Counter[str] = Counter()
        for (pool, model, spot), chips in self._in_pools.items():
            alike = (
                s
                for s in stocks
                if s.pool.name == pool and model in ("", s.model) and s.spot == spot and not s.spare_cores
            )
            if stock_name := next((stock.name for stock in alike), ""):
                unplaced[stock_name] += ceil(chips)
        yield from (Use(name, chips) for name, chips in unplaced.items())

    def claim(self, stock: Stock, chips: int, hosts: Sequence[str]) -> tuple[Held, ...]:
        """What a new attempt holds: on owned hosts, the lowest devices that are free."""
        if stock.rented:
            return (Held(chips=chips),)
        each = chips // len(hosts)
        if stock.kind == "cpu":
            return tuple(held_of(stock, host, each) for host in hosts)
        return tuple(Held(host, each, devices=self._devices_take(host, each)) for host in hosts)

    def _others(self, stock: Stock, host: str) -> int:
        cores = ceil(self._cores[host]) if stock.kind == "cpu" else 0
        return cores + (
            0 if stock.spare_cores else len(self.devices[host] - self._ours[host]) + ceil(self._unnamed[host])
        )

    def _devices_take(self, host: str, count: int) -> tuple[int, ...]:
        taken = self.devices[host]
        devices = tuple(sorted(set(range(len(taken) + count)) - taken)[:count])
        taken.update(devices)
        return devices
