"""Reads a plan's snapshot from the database."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from django.db.models import Q

from gridcost.accounts.models import Organisation
from gridcost.fleet.catalogue import Catalogue
from gridcost.fleet.models import EgressRate, ExchangeRate, Pool
from gridcost.money import MICROS
from gridcost.policy.rules import Scope
from gridcost.policy.selectors import standings_enforced
from scheduler import models
from scheduler.loading.conditions import Conditions
from scheduler.loading.demand import Demand, DemandLoader
from scheduler.loading.history import History
from scheduler.loading.occupancy import Occupancy
from scheduler.loading.plant import Plant
from scheduler.loading.prices import Prices
from scheduler.loading.queue import Queued
from scheduler.loading.stocks import SupplyLoader, dispatched_pools
from scheduler.planner.snapshot import Outage, Snapshot, Stock


@dataclass(frozen=True)
class Loaded:
    """A snapshot, and what acting on its plan needs."""

    snapshot: Snapshot
    pools: Mapping[str, Pool]
    demand: Demand
    occupancy: Occupancy
    prices: Prices


def snapshot_load(
    queue: Sequence[Queued], conditions: Conditions, now: datetime, history: History | None = None
) -> Loaded:
    catalogue = Catalogue()
    plant = Plant(now, catalogue)
    supply, prices = (
        SupplyLoader(now, plant, catalogue).load(dispatched_pools(), conditions.congestion),
        Prices(now, plant),
    )
    demand = DemandLoader(queue, supply.stocks, catalogue, history or History(), now).load(conditions.idle_s)
    spans_s = {queued.time_left_s(now.timestamp()) + queued.notice_s for queued in queue}
    stocks = [prices.priced(stock, spans_s) if stock.model in demand.models else stock for stock in supply.stocks]
    occupancy = Occupancy(now, demand.planned)
    rack_watts, site_watts = plant.headroom(occupancy.devices, conditions)
    reach_s = max((stock.ceilings[-1].reach_s for stock in stocks if stock.model in demand.models), default=0)
    payers = {Scope(queued.spec.team, queued.spec.project) for queued in queue}
    snapshot = Snapshot(
        now_s=now.timestamp(),
        jobs=demand.jobs,
        stocks=stocks,
        closed=supply.closed,
        outages=_outages(stocks, now),
        outside=list(occupancy.outside(stocks)),
        budgets=standings_enforced(payers, now, now + timedelta(seconds=reach_s)),
        quotas=quotas_load(),
        egress_per_gib=_egress_per_gib(now),
        rack_watts=rack_watts,
        site_watts=site_watts,
        zones=plant.zones(occupancy.devices, conditions),
    )
    return Loaded(snapshot, supply.pools, demand, occupancy, prices)


def quotas_load() -> dict[tuple[str, str], int]:
    quotas = models.Quota.objects.values_list("team__name", "model", "chips")
    return {(team, model): chips for team, model, chips in quotas}


def _outages(stocks: Sequence[Stock], now: datetime) -> dict[str, Outage]:
    rows = models.Outage.objects.filter(until__gt=now).select_related("pool").order_by("-chips")
    return {
        stock.name: Outage(row.chips, row.reason)
        for row in rows
        for stock in stocks
        if stock.pool.name == row.pool.name and row.stock in ("", stock.name)
    }


def _egress_per_gib(now: datetime) -> dict[str, float]:
    """A spec does not say where its bytes go, so each site's is the highest of its tiers in force."""
    rates = list(EgressRate.objects.filter(Q(start=None) | Q(start__lte=now)).select_related("site"))
    if not rates:
        return {}
    exchange = dict(
        ExchangeRate.objects.filter(month__lte=now.date()).order_by("month").values_list("currency", "rate")
    )
    exchange |= dict.fromkeys(["", Organisation.current().currency], Decimal(1))
    latest = {
        (rate.site_id, rate.destination): rate.start for rate in sorted(rates, key=lambda r: (bool(r.start), r.start))
    }
    highest: dict[str, float] = {}
    for rate in rates:
        if rate.start == latest[rate.site_id, rate.destination] and rate.currency in exchange:
            micros = float(rate.price_per_gib * exchange[rate.currency] * MICROS)
            highest[rate.site.name] = max(highest.get(rate.site.name, 0), micros)
    return highest
