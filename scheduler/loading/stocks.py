"""What the pools that take jobs have to offer. `Prices` then prices the stocks that are wanted."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from math import inf

from django.db.models import F, Q, QuerySet

from gridcost.errors import Refused
from gridcost.fleet import models
from gridcost.fleet.catalogue import CPU, Catalogue
from gridcost.fleet.models import Backend, DeviceModel, Terms
from scheduler.backends import engine_of
from scheduler.backends.hosts import SpreadSettings
from scheduler.backends.settings import PoolSettings
from scheduler.loading.plant import Owned, Plant
from scheduler.planner.snapshot import Commitment, Host, Pool, Stock

_OBSERVED = PoolSettings.model_validate({})  # They are simulated and mapped, and take no jobs.


def dispatched_pools() -> QuerySet[models.Pool]:
    return models.Pool.objects.exclude(backend=Backend.OBSERVE).order_by("name")


@dataclass
class Supply:
    stocks: list[Stock] = field(default_factory=list)
    closed: dict[str, str] = field(default_factory=dict)
    pools: dict[str, models.Pool] = field(default_factory=dict)


class SupplyLoader:
    def __init__(self, now: datetime, plant: Plant, catalogue: Catalogue) -> None:
        self._plant, self._catalogue = plant, catalogue
        self._hosts: dict[str, list[Owned]] = defaultdict(list)
        for host in plant.hosts:
            self._hosts[host.pool].append(host)
        in_force = (Q(start=None) | Q(start__lte=now)) & (Q(end=None) | Q(end__gt=now))
        self._rates: dict[int, dict[str, list[models.Rate]]] = defaultdict(lambda: defaultdict(list))
        rates = models.Rate.objects.filter(in_force).select_related("site")
        for rate in rates.order_by(F("start").asc(nulls_first=True)):
            self._rates[rate.pool_id][rate.model].append(rate)

    def load(self, pools: Iterable[models.Pool], congestion: Mapping[str, str]) -> Supply:
        supply = Supply()
        for row in pools:
            supply.pools[row.name] = row
            try:
                settings = _OBSERVED if row.backend == Backend.OBSERVE else engine_of(row).settings
                pool = _pool(row, settings, congestion.get(row.name, ""))
                stocks = [*self._owned(pool), *self._spare_cores(pool, settings), *self._rented(row, pool, settings)]
                supply.stocks += stocks or self._described_only(row, pool, settings)
            except Refused as refusal:
                supply.closed[row.name] = f"it is closed. {str(refusal).rstrip('.')}"
        return supply

    def _owned(self, pool: Pool) -> Iterator[Stock]:
        groups = defaultdict(list)
        for host in self._hosts[pool.name]:
            groups[host.model, host.site].append(self._plant.place(host))
        for (model, site), hosts in groups.items():
            stock = _on_hosts(self._stock(pool, model, site, site), hosts)
            yield replace(stock, power_limited=self._plant.is_limited(site, hosts))

    def _spare_cores(self, pool: Pool, settings: PoolSettings) -> Iterator[Stock]:
        """The cores of hosts with accelerators, less those that the accelerators' jobs ask the engine for."""
        by_site, each = defaultdict(list), settings.cores_per_chip if isinstance(settings, SpreadSettings) else 1
        for host in self._hosts[pool.name]:
            if (spare := (host.cores or 0) - each * host.chips) > 0 and self._device(host.model).kind != CPU:
                by_site[host.site].append(self._plant.place(host)._replace(chips=spare))
        for site, hosts in by_site.items():
            # What a host draws beside its accelerators is already counted against its power limits.
            yield replace(
                _on_hosts(self._stock(pool, CPU, site, f"{site}/spare"), hosts), spare_cores=True, load_watts=0
            )

    def _rented(self, row: models.Pool, pool: Pool, settings: PoolSettings) -> Iterator[Stock]:
        for _, rates in sorted(self._rates[row.pk].items()):
            latest = {rate.terms: rate for rate in rates}
            stocks = []
            if firm := latest.get(Terms.ON_DEMAND) or latest.get(Terms.COMMITTED):
                stocks.append(_with_commitment(self._at_rate(pool, firm), rates, overflows=Terms.ON_DEMAND in latest))
            if spot := latest.get(Terms.SPOT):
                stocks.append(self._at_rate(pool, spot))
            yield from _as_fixed_slices(stocks[0], settings) if settings.fixed_slices else stocks

    def _at_rate(self, pool: Pool, rate: models.Rate) -> Stock:
        spot = rate.terms == Terms.SPOT
        stock = self._stock(pool, rate.model, rate.site.name, "spot" if spot else "rented")
        return replace(stock, chips=rate.chips or inf, rented=True, spot=spot)

    def _described_only(self, row: models.Pool, pool: Pool, settings: PoolSettings) -> list[Stock]:
        """With neither hosts nor rates. A simulated pool of which nothing at all is known stands for any hardware."""
        names = [self._catalogue.short_name(settings.model)] if settings.model else []
        names = names or sorted({each.model for each in settings.fixed_slices})
        if not names and (row.backend != Backend.SIMULATED or row.hosts.exists() or row.rates.exists()):
            raise Refused("It has no host in service, no rate in force and no `model`.")
        stocks = (replace(self._stock(pool, model, "", "rented"), rented=True) for model in names or self._catalogue)
        return [each for stock in stocks for each in _as_fixed_slices(stock, settings)]

    def _stock(self, pool: Pool, model: str, site: str, suffix: str) -> Stock:
        device, watts = self._device(model), self._plant.watts.get(model)
        return Stock(
            name=f"{pool.name}/{model}/{suffix}",
            pool=pool,
            model=model,
            site=site,
            kind=str(device.kind),
            family=f"{device.maker or model} {str(device.kind).upper()}s",
            tags=pool.tags | {device.interconnect.lower()},
            peak_watts=watts and watts.peak,
            load_watts=watts and watts.peak - watts.idle,
        )

    def _device(self, model: str) -> DeviceModel:
        return self._catalogue.get(model) or DeviceModel(name=model)


def _on_hosts(stock: Stock, hosts: Sequence[Host]) -> Stock:
    return replace(stock, hosts=tuple(hosts), chips=sum(host.chips for host in hosts))


def _with_commitment(stock: Stock, rates: Sequence[models.Rate], *, overflows: bool) -> Stock:
    if not (chips := sum(rate.chips or 0 for rate in rates if rate.terms == Terms.COMMITTED)):
        return stock
    return replace(
        stock, commitment=Commitment(chips, None, overflows), chips=chips + (stock.chips if overflows else 0)
    )


def _pool(row: models.Pool, settings: PoolSettings, congestion: str) -> Pool:
    return Pool(
        name=row.name,
        chips=inf if row.chips is None else row.chips,
        tags=frozenset(settings.tags),
        reserved_for=tuple(team.casefold() for team in settings.reserved_for),
        lends=settings.lend,
        preemptible=settings.preemptible,
        checkpoint_site=settings.checkpoint_site,
        fabric_gbps=settings.fabric_gbps or inf,
        transfer_gbps=settings.transfer_gbps,
        ramp_watts=(settings.ramp_kw_per_minute or inf) * 1000,
        reclaim_after_s=settings.reclaim_after or inf,
        start_up_s=settings.start_up,
        start_within_s=settings.start_within,
        teardown_s=settings.teardown,
        congestion=congestion,
    )


def _as_fixed_slices(stock: Stock, settings: PoolSettings) -> Iterator[Stock]:
    """A stock for each size, whose hosts are its slices. In a pool with none, it stays as it is."""
    if not settings.fixed_slices:
        yield stock
    for size, count in Counter(each for each in settings.fixed_slices if each.model == stock.model).items():
        yield replace(
            stock,
            name=f"{stock.name}/{size.name}",
            chips=min(stock.chips, count * size.chips),
            hosts=tuple(Host(f"{size.name} #{number}", size.chips) for number in range(1, count + 1)),
            slice=size.topology,
            shares_slices=size.hosts == 1,
        )
