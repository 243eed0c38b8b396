"""Savings, scenarios and pilots."""

from datetime import datetime
from math import inf
from typing import Annotated

from django.http import HttpRequest
from django.utils import timezone
from ninja import Field, Query, Router, Schema, Status
from pydantic import BaseModel

from gridcost.accounts.roles import Permission
from gridcost.analytics.models import Scenario
from gridcost.analytics.pilots import trials
from gridcost.analytics.savings.findings import Kind
from gridcost.analytics.savings.reports import LISTED, savings_report
from gridcost.analytics.scenarios.appraisal import Appraisal
from gridcost.analytics.scenarios.flows import Way
from gridcost.analytics.scenarios.substitutes import substitutes
from gridcost.clock import day_of
from gridcost.errors import Refused
from gridcost.fleet.catalogue import Catalogue
from gridcost.storage import snapshot
from gridcost.web.access import Bearer, actor_of
from gridcost.web.context import organisation_of
from gridcost.web.decisions.evidence import evidence_url
from gridcost.web.periods import Period
from gridcost.web.schemas import Day, Money, Page, Rows

router = Router(tags=["Decisions"], auth=Bearer(Permission.READ_ALL))


class SavingRow(BaseModel):
    kind: Kind
    subject: str
    team: str | None
    amount: Money
    cash: Money = Field(description="The rest is capacity that is already paid for.")
    measured: bool = Field(description="Otherwise it rests on an assumption, which `evidence` states.")
    evidence: str
    link: str = Field(description="The page that shows the evidence.")
    overlaps: str | None = Field(description="The larger saving that draws on the same money. If set, not in `total`.")


class SavingPage(Page):
    limit: int = Field(1000, ge=1, le=100_000)


class Savings(Rows[SavingRow]):
    currency: str
    total: Money | None = Field(description="Null, with the status 202, while they are still being worked out.")
    cash: Money | None
    found: int | None = Field(description=f"The largest {LISTED:,} are in `rows`, and all are in `total`.")
    worked_out_at: datetime | None


class SwingRow(Schema):
    name: str
    lower: Money = Field(description="`saving`, with this assumption 20% lower.")
    higher: Money


class WayRow(Schema):
    way: Way
    tco: Money
    parts: dict[str, Money]
    present_cost: Money
    saving: Money = Field(description="On renting on demand, in present value.")
    cost_per_chip_hour: Money
    cost_per_epoch: Money | None
    break_even: float | None = Field(description="The utilisation at which it costs what renting on demand does.")
    payback_months: int | None
    sensitivity: list[SwingRow]


class ScenarioRow(Schema):
    scenario: str = Field(validation_alias="name")
    way: Way
    model: str
    workload: str
    assumptions: dict[str, float | None]
    ways: list[WayRow]

    @staticmethod
    def resolve_assumptions(scenario: Scenario) -> dict[str, float | None]:
        return {name: getattr(scenario, name) for name in scenario.assumptions._fields}

    @staticmethod
    def resolve_ways(scenario: Scenario) -> list[Appraisal]:
        return [Appraisal(scenario.assumptions, way) for way in scenario.assumptions.ways]


class SubstituteRow(Schema):
    model: str
    pool: str = Field(description="Where it can be rented now. Blank: it must be bought.")
    lead_time_weeks: float
    memory_gb: float | None
    chips: int | None = Field(description="That do the same work in the same time, as measured.")
    rent_per_chip_hour: Money | None
    cost_per_epoch: Money | None


class GateFigure(Schema):
    value: float | None
    runs: int
    low: float | None
    high: float | None


class GateRow(Schema):
    name: str
    threshold: float
    at_least: bool
    pilot: GateFigure
    baseline: GateFigure
    verdict: str


class PilotRow(Schema):
    pilot: str = Field(validation_alias="pilot.name")
    workload: str = Field(validation_alias="pilot.workload")
    pool: str = Field(validation_alias="pilot.pool.name")
    baseline: str = Field(validation_alias="pilot.baseline.name")
    verdict: str = Field(description="met, not met, or too little evidence")
    gates: list[GateRow]


@router.get(
    "/savings", response={200: Savings, 202: Savings}, auth=Bearer(Permission.READ), summary="Savings, ranked in money"
)
def saving_list(request: HttpRequest, start: Day, end: Day, page: Query[SavingPage]) -> Status[dict[str, object]]:
    if end <= start:
        raise Refused(f"The end, {end}, must be after the start, {start}.")
    organisation = organisation_of(request)
    with snapshot():
        report = savings_report(start, end, actor_of(request).team, timezone.now(), organisation.zone)
        shown, following = page.of(request, report.savings.filter(headline=False) if report else [])
    rows = [
        vars(each)
        | {"team": each.team or None, "overlaps": each.overlaps or None, "link": evidence_url(each, Period(start, end))}
        for each in shown
    ]
    figures = {name: getattr(report, name, None) for name in ("total", "cash", "found", "worked_out_at")}
    return Status(
        200 if report else 202, {"rows": rows, "next": following, "currency": organisation.currency} | figures
    )


@router.get("/scenarios", response=Rows[ScenarioRow], summary="Saved scenarios, each in every way that it prices")
def scenario_list(request: HttpRequest, page: Query[Page]) -> dict[str, object]:
    rows, following = page.of(request, Scenario.objects.order_by("name"))
    return {"rows": rows, "next": following}


@router.get("/substitutes", response=Rows[SubstituteRow], summary="What could do a late model's work")
def substitute_list(
    request: HttpRequest, model: str, chips: Annotated[int, Field(ge=1, le=10**6)] = 8, workload: str = ""
) -> dict[str, object]:
    now = timezone.now()
    today = day_of(now, organisation_of(request).zone)
    return {"rows": substitutes(Catalogue().short_name(model), chips, workload, inf, now, today)}


@router.get("/pilots", response=Rows[PilotRow], summary="Pilots, against their gates")
def pilot_list(request: HttpRequest) -> dict[str, object]:
    return {"rows": trials()}
