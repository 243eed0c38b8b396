"""Budgets, unusual spending, and whether a job may start."""

from datetime import date, timedelta
from typing import Literal

from django.http import HttpRequest
from django.utils import timezone
from ninja import Field, Query, Router, Schema

from gridcost.accounts.models import Team
from gridcost.accounts.roles import Permission
from gridcost.analytics.anomalies import anomalies
from gridcost.clock import day_of
from gridcost.errors import Refused
from gridcost.fleet.models import Pool
from gridcost.policy.admission import Question, admission
from gridcost.policy.models import Mode
from gridcost.policy.rules import Signal, Standing
from gridcost.storage import as_stored
from gridcost.web.access import Bearer, actor_of
from gridcost.web.budgets.reading import standings_of
from gridcost.web.context import organisation_of
from gridcost.web.schemas import Day, Money, Page, Rows
from gridcost.web.scope import confined

router = Router(tags=["Budgets"])
_LEFT_OUT = ("unpriced_chip_hours", "unpriced_kwh", "unpriced_gib", "unmetered_chip_hours")


class BudgetRow(Schema):
    """Every figure is in `unit`: the currency, or kWh."""

    budget: str
    team: str | None
    project: str | None
    unit: str
    mode: Mode
    period: str
    start: date
    end: date
    amount: Money = Field(description="With overrides.")
    overrides: Money
    spent: Money
    held: Money = Field(description="What launched jobs may yet cost.")
    remaining: Money = Field(description="amount − spent − held")
    forecast: Money | None = Field(description="Spent by the period's end. Null without three days of data.")
    forecast_low: Money | None
    forecast_high: Money | None
    runs_out: date | None
    signal: Signal
    reason: str
    unpriced_chip_hours: float = Field(description="With no rate, and so not in a budget of money.")
    unpriced_kwh: float
    unpriced_gib: float
    unmetered_chip_hours: float = Field(description="With no known draw, and so not in a budget of kWh.")


class BudgetQuery(Page):
    day: Day | None = Field(None, description="Whose period to show. Today, if left out.")


@router.get("/budgets", auth=Bearer(Permission.READ), response=Rows[BudgetRow], summary="Where each budget stands")
def budgets(request: HttpRequest, query: Query[BudgetQuery]) -> dict[str, object]:
    """A budget that is not in force on the day is shown in its nearest period. An engineer gets their team's."""
    day = query.day or day_of(timezone.now(), organisation_of(request).zone)
    standings, following = query.of(request, standings_of(actor_of(request), day))
    return {"rows": [_row(standing) for standing in standings], "next": following}


def _row(standing: Standing) -> dict[str, object]:
    final = standing.forecast and standing.forecast.final
    return {name: getattr(standing, name) for name in BudgetRow.model_fields if hasattr(standing, name)} | {
        "budget": standing.name,
        **{name: value or None for name, value in standing.scope._asdict().items()},
        "mode": Mode.ENFORCE if standing.enforced else Mode.ALERT,
        "forecast": final and final.expected,
        "forecast_low": final and final.low,
        "forecast_high": final and final.high,
        **{name: getattr(standing.usage, name) for name in _LEFT_OUT},
    }


class AnomalyQuery(Page):
    start: Day
    end: Day


class AnomalyRow(Schema):
    day: date
    team: str
    amount: Money
    usual: Money
    job: str = Field(description="The one whose cost rose most.")
    job_amount: Money
    component: str


@router.get("/anomalies", auth=Bearer(Permission.READ), response=Rows[AnomalyRow], summary="Unusual spending")
def anomaly_rows(request: HttpRequest, query: Query[AnomalyQuery]) -> dict[str, object]:
    rows, following = query.of(request, anomalies(query.start, query.end, confined(actor_of(request), {}).get("team")))
    return {"rows": rows, "next": following}


class AdmissionQuery(Schema):
    team: str
    project: str = ""
    pool: str = Field("", description="Without it, the job is judged by the signals alone.")
    model: str = Field("", description="Without it, the dearest in the pool is assumed.")
    chips: float = Field(0, ge=0, le=10**6)
    cores: float = Field(0, ge=0, le=10**8, description="For a job with no chips.")
    time_limit_seconds: int | None = Field(None, gt=0, le=366 * 24 * 3600)
    priority: Literal["production", "standard", "exploratory"] = "standard"


class Admission(Schema):
    allowed: bool
    signal: Signal = Field(description="The most severe among the enforced budgets above the job.")
    reason: str
    worst_case: Money | None = Field(description="Null if it is unpriced, or if no enforced budget needed it.")


@router.get("/admission", auth=Bearer(Permission.READ), response=Admission, summary="May this job start?")
def admit(request: HttpRequest, query: Query[AdmissionQuery]) -> dict[str, object]:
    """For a scheduler other than GridCost's. Nothing is held for the job. Names are read as an import reads them."""
    [query.team], [query.pool] = as_stored(Team, [query.team.strip()]), as_stored(Pool, [query.pool.strip()])
    confined(actor_of(request), {"team": query.team})
    if bool(query.pool) != bool(query.chips or query.cores):
        raise Refused("Give both a pool and the job's chips or cores, or neither.")
    job = Question(
        **query.model_dump(exclude={"time_limit_seconds", "priority"}),
        time_limit=timedelta(seconds=query.time_limit_seconds) if query.time_limit_seconds else None,
        exploratory=query.priority == "exploratory",
    )
    answer = admission(job, timezone.now())
    return vars(answer) | {"worst_case": answer.worst.amount if answer.worst and not answer.worst.unpriced else None}
