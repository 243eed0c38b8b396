"""What could do a late model's work."""

from dataclasses import dataclass
from datetime import date, datetime
from math import ceil
from statistics import median

from gridcost.analytics.contracts.deliveries import lead_times
from gridcost.analytics.scenarios.starting import chip_hours_per_epoch
from gridcost.fleet.catalogue import Catalogue
from gridcost.fleet.models import DeviceModel, Terms
from gridcost.ledger.offers import offers


@dataclass(frozen=True)
class Substitute:
    model: str
    pool: str  # Where it can be rented now. Blank: it must be bought.
    lead_time_weeks: float
    rent_per_chip_hour: int | None  # Micros.
    memory_gb: float | None
    chip_hours_per_epoch: float | None  # Measured, on the workload.
    chips: int | None  # That do the same work in the same time.

    @property
    def cost_per_epoch(self) -> int | None:
        rent, hours = self.rent_per_chip_hour, self.chip_hours_per_epoch
        return round(rent * hours) if rent is not None and hours else None


def substitutes(
    model: str, chips: int, workload: str, wait_weeks: float, now: datetime, today: date
) -> list[Substitute]:
    """Other models that can be had sooner, and have either run the workload, or are of its kind with as much memory.

    Those that were measured come first, the cheapest epoch first. Peak FLOPS play no part.
    """
    catalogue, hours = Catalogue(), chip_hours_per_epoch(workload)
    sources: list[tuple[str, str, float, int | None]] = [
        (offer.place.model, offer.place.pool, 0, round(offer.rent_per_chip_hour))
        for offer in offers(now, owned_models=())
        if offer.terms == Terms.ON_DEMAND and offer.priced
    ]
    sources += [(name, "", weeks, None) for name, weeks in _lead_weeks(catalogue, today).items() if weeks < wait_weeks]
    found = [
        Substitute(
            *(name, pool, weeks, rent),
            memory_gb=catalogue[name].memory_gb if name in catalogue else None,
            chip_hours_per_epoch=hours.get(name),
            chips=ceil(round(chips * hours[name] / hours[model], 6)) if {name, model} <= hours.keys() else None,
        )
        for name, pool, weeks, rent in sources
        if name != model and (name in hours or _holds(catalogue.get(name), catalogue.get(model)))
    ]
    return sorted(found, key=_rank)


def _lead_weeks(catalogue: Catalogue, today: date) -> dict[str, float]:
    """What deliveries took, or else what the catalogue says."""
    delivered = lead_times(today)
    listed = {name: each.lead_time_weeks for name, each in catalogue.items() if each.lead_time_weeks is not None}
    return listed | {
        model: median(lead.delivered_days for lead in delivered if lead.model == model) / 7
        for model in {lead.model for lead in delivered}
    }


def _holds(other: DeviceModel | None, late: DeviceModel | None) -> bool:
    return bool(other and late and other.kind == late.kind and 0 < (late.memory_gb or 0) <= (other.memory_gb or 0))


def _rank(each: Substitute) -> tuple[object, ...]:
    cost = each.cost_per_epoch
    return each.chip_hours_per_epoch is None, cost is None, cost, each.lead_time_weeks, each.model, each.pool
