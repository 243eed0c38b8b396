"""What pages and routes read of the pools that take jobs, and of their limits."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet, Sum
from django.db.models.functions import Coalesce, NullIf
from django.utils import timezone

from gridcost.accounts.models import Team
from gridcost.fleet.catalogue import Catalogue
from gridcost.fleet.models import DeviceModel, Host, Rack
from gridcost.jobs.models import Holding, Job
from scheduler.loading.plant import Plant
from scheduler.loading.prices import Prices
from scheduler.loading.stocks import SupplyLoader, dispatched_pools
from scheduler.models import Outage, Quota, Submission


def planned_epochs(job: Job) -> int | None:
    submission = Submission.objects.filter(job=job).first()
    steps = submission.read.steps if submission else ()
    return next((step.epochs for step in steps if step.epochs), None)


@dataclass(frozen=True)
class QuotaUse:
    team: str
    model: str
    chips: int
    in_use: float


def quotas_of(team: Team | None) -> list[QuotaUse]:
    cpus = {name for name, device in Catalogue().items() if device.kind == DeviceModel.Kind.CPU}
    held = Counter[tuple[str, str]]()
    rows = _held().values_list("attempt__job__team__name", "attempt__model")
    for name, model, chips in rows.annotate(held=Sum(Coalesce(NullIf("chips", 0.0), "cores"))):
        held.update({(name, model): chips, (name, ""): 0 if model in cpus else chips})
    quotas = (Quota.objects.filter(team=team) if team else Quota.objects.all()).order_by("team__name", "model")
    return [QuotaUse(*row, held[row[:2]]) for row in quotas.values_list("team__name", "model", "chips")]


def racks() -> list[dict[str, Any]]:
    """Every rack that a host names."""
    terms = {row[:2]: row[2:] for row in Rack.objects.values_list("site__name", "name", "power_limit_kw", "zone")}
    counts = Host.objects.exclude(rack="").exclude(site=None).values_list("site__name", "rack").annotate(Count("pk"))
    fields = "site", "rack", "hosts", "power_limit_kw", "zone"
    return [
        dict(zip(fields, (*row, *terms.get(row[:2], (None, ""))), strict=True))
        for row in counts.order_by("site__name", "rack")
    ]


@dataclass(frozen=True)
class PoolUse:
    pool: str
    backend: str
    models: str
    chips: float | None  # None is no limit.
    in_use: float
    note: str


def pools() -> list[PoolUse]:
    """The pools that take jobs, as the planner sees them."""
    now, catalogue = timezone.now(), Catalogue()
    plant = Plant(now, catalogue)
    supply, prices = SupplyLoader(now, plant, catalogue).load(dispatched_pools(), {}), Prices(now, plant)
    held = dict(_held().values_list("attempt__pool__name").annotate(Sum("chips")))
    outages = Outage.objects.filter(until__gt=now).values_list("pool__name", "reason").distinct().order_by("reason")
    found = []
    for name, row in supply.pools.items():
        stocks = [stock for stock in supply.stocks if stock.pool.name == name and not stock.spare_cores]
        chips = min([sum(stock.chips for stock in stocks), *(stock.pool.chips for stock in stocks)])
        notes = [supply.closed.get(name), *(reason for pool, reason in outages if pool == name)]
        if missing := next(filter(None, map(prices.missing, stocks)), ""):
            notes += [missing, "jobs with max_cost_per_epoch, or under an enforced budget, cannot use it"]
        note = " ".join(f"{each[0].upper()}{each[1:].removesuffix('.')}." for each in notes if each)
        models = ", ".join(dict.fromkeys(stock.model for stock in stocks))
        limit = None if chips == float("inf") else chips
        found.append(PoolUse(name, row.backend, models, limit, held.get(name, 0), note))
    return found


def _held() -> QuerySet[Holding]:
    return Holding.objects.filter(attempt__launch__live=True)
