"""The series behind a workload's charts."""

from collections.abc import Sequence
from itertools import chain
from typing import Literal

from django.http import Http404, HttpRequest
from django.utils import timezone
from ninja import Field, Router
from pydantic import BaseModel

from gridcost.accounts.roles import Permission
from gridcost.analytics import curves
from gridcost.analytics.speeds import speeds_of, workloads
from gridcost.analytics.wording import spelt_as
from gridcost.ledger.offers import offers
from gridcost.storage import snapshot
from gridcost.web.access import Bearer, actor_of
from gridcost.web.context import organisation_of
from gridcost.web.curves.labels import offer_label
from gridcost.web.schemas import Money

router = Router(tags=["Procurement"])
By = Literal["utilisation", "chips", "power_limit", "time"]


class Hardware(BaseModel):
    name: str
    model: str
    vendor: str | None
    pool: str | None = Field(description="Null if no priced pool has such chips.")
    terms: str | None = Field(description="owned, on_demand, spot or committed.")
    source: Literal["runs", "measurements"]
    variant: str = Field(description="A run's precision, or a measurement's variant.")
    lacks_watts: bool = Field(
        description="The catalogue has no watts for it, so energy that is not measured is left out."
    )


class Point(BaseModel):
    utilisation: float
    chips: float
    batch_size: int | None
    power_limit_watts: float | None
    runs: int
    seconds_per_epoch: float
    kwh_per_epoch: float | None = Field(description="A run's includes its hosts' draw; a measurement's does not.")
    kwh_estimated: bool
    cost_per_epoch: Money | None


class Series(Hardware):
    points: list[Point]


class Choice(Point, Hardware):
    pass


class BreakEven(BaseModel):
    utilisation: float
    cost_per_epoch: Money
    cheaper_above: str = Field(description="The name of a series.")
    cheaper_below: str


class Curves(BaseModel):
    workload: str
    by: By
    currency: str
    rows: list[Series]
    break_evens: list[BreakEven] = Field([], description="By utilisation.")
    frontier: list[Choice] = Field([], description="By time: what nothing beats on both time and cost.")
    least_energy: list[Choice] = Field(description="Of these points, for each model and source. The least is first.")
    least_cost: list[Choice] = Field(description="For each pool and terms, fully used. The least is first.")


@router.get("/curves", auth=Bearer(Permission.READ), response=Curves, summary="A workload's cost per epoch")
@snapshot()
def curve_series(
    request: HttpRequest, workload: str, by: Literal[By, "utilization"] = "utilisation"
) -> dict[str, object]:
    """At today's prices. Hardware is fully used, except by `utilisation`."""
    team = actor_of(request).team
    by = "utilisation" if by == "utilization" else by
    if not (workload := spelt_as(workload, workloads(team))):
        raise Http404("No ended run or measurement is of that workload.")
    speeds = speeds_of(workload, team)
    given = speeds, offers(timezone.now(), {speed.model for speed in speeds})
    extra: dict[str, object] = {}
    if by == "utilisation":
        points = curves.by_utilisation(*given)
        rows = [_series([point], curves.UTILISATIONS) for point in points]
        extra = {"break_evens": [_break_even(each) for each in curves.break_evens(points)]}
    elif by == "time":
        points = curves.points_of(*given)
        rows = [_series([point]) for point in points]
        extra = {"frontier": [_choice(point) for point in curves.frontier(points)]}
    else:
        lines = (curves.by_chips if by == "chips" else curves.by_power_limit)(*given)
        points, rows = list(chain(*lines)), [_series(line) for line in lines]
    return extra | {
        "workload": workload,
        "by": by,
        "currency": organisation_of(request).currency,
        "rows": rows,
        "least_energy": [_choice(point) for point in curves.least_energy(points)],
        "least_cost": [_choice(point) for point in curves.least_cost(points)],
    }


def _series(line: Sequence[curves.Point], utilisations: Sequence[float] = (1,)) -> dict[str, object]:
    return _hardware(line[0]) | {"points": [_point(point, each) for point in line for each in utilisations]}


def _choice(point: curves.Point) -> dict[str, object]:
    return _hardware(point) | _point(point, 1)


def _hardware(point: curves.Point) -> dict[str, object]:
    offer, speed = point.offer, point.speed
    return {
        "name": offer_label(point),
        "model": speed.model,
        "vendor": offer and offer.place.vendor,
        "pool": offer and offer.place.pool,
        "terms": offer and offer.terms,
        "source": speed.source,
        "variant": speed.variant,
        "lacks_watts": point.lacks_watts,
    }


def _point(point: curves.Point, utilisation: float) -> dict[str, object]:
    speed = point.speed
    return {name: getattr(speed, name) for name in ("chips", "batch_size", "power_limit_watts", "runs")} | {
        "utilisation": utilisation,
        "seconds_per_epoch": speed.seconds,
        "kwh_per_epoch": speed.kwh,
        "kwh_estimated": speed.estimated,
        "cost_per_epoch": point.cost(utilisation),
    }


def _break_even(found: curves.BreakEven) -> dict[str, object]:
    return {
        "utilisation": found.utilisation,
        "cost_per_epoch": found.cost,
        "cheaper_above": offer_label(found.above),
        "cheaper_below": offer_label(found.below),
    }
