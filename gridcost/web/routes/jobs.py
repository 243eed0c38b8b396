"""Jobs and their epochs."""

from datetime import datetime

from django.db.models import Q
from django.http import HttpRequest
from ninja import Field, Query, Router
from pydantic import BaseModel

from gridcost.accounts.roles import Permission
from gridcost.analytics.overruns import NOTABLE_RATIO, Overrun, overruns
from gridcost.analytics.runs import EpochRun, Run, runs_of
from gridcost.jobs.models import Job, State
from gridcost.jobs.records import UNDESCRIBED
from gridcost.jobs.selectors import of_team
from gridcost.ledger.figures import Totals
from gridcost.web.access import Bearer, actor_of
from gridcost.web.context import organisation_of
from gridcost.web.job_tables import LATEST_FIRST, total_of
from gridcost.web.placements import placements
from gridcost.web.runs.reasons import reasons
from gridcost.web.schemas import Money, Page, Quantities, Rows, quantities_of
from gridcost.web.scope import job_named, jobs_of

router = Router(tags=["Jobs"])


class JobQuery(Page):
    limit: int = Field(100, ge=1, le=1000)
    name: str | None = None
    team: str | None = None
    project: str | None = None
    workload: str | None = None
    state: State | None = None


class JobSummary(Quantities):
    job: str
    team: str | None
    project: str
    user: str
    workload: str
    precision: str
    state: State
    reason: str
    start: datetime | None
    end: datetime | None
    cost: Money | None = Field(description="Null while what it held is not known, or none of it has a price.")


class JobDetail(JobSummary):
    pool: str | None = Field(description="That of its last attempt.")
    attempts: int
    components: dict[str, Money]
    parts: dict[str, Money] | None = Field(description="What the cost went on. Null without epochs.")
    epochs_completed: int
    cost_per_epoch: Money | None = Field(description="All-in. Null without a completed epoch, or a full price.")
    median_epoch_cost: Money | None
    median_epoch_seconds: float | None
    lost_cost: Money | None
    overclaimed: bool = Field(description="Claims on its host came to more than the host has, and were scaled down.")


class Epoch(BaseModel):
    epoch: int = Field(description="For an interval, the number of its first step.")
    interval: bool = Field(description="It is some steps of a run that has no epochs.")
    steps: int | None
    samples: int | None
    tokens: int | None
    loss: float | None
    attempt: int | None = Field(description="Counted from 1. Null if it lies outside every attempt.")
    start: datetime
    end: datetime | None
    cost: Money | None
    components: dict[str, Money]
    kwh: float | None
    measured_kwh: float
    estimated_kwh: float
    lost: bool = Field(description="It was interrupted, or had to be run again.")


class DearEpoch(BaseModel):
    epoch: int
    cost: Money = Field(description="Of all its runs.")
    expected: Money = Field(description="That of the job's median epoch.")
    causes: dict[str, Money] = Field(description="They add up to the difference.")
    reasons: str


@router.get("/jobs", auth=Bearer(Permission.READ), response=Rows[JobSummary], summary="Jobs, latest first")
def job_list(request: HttpRequest, query: Query[JobQuery]) -> dict[str, object]:
    filters = query.model_dump(exclude={*Page.model_fields, "team"}, exclude_none=True)
    jobs = jobs_of(actor_of(request)).filter(Q() if query.team is None else of_team(query.team), **filters)
    found, following = query.of(request, jobs.select_related("total").order_by(*LATEST_FIRST))
    return {"rows": [_summary(job, total_of(job) or Totals()) for job in found], "next": following}


@router.get("/jobs/{text:job}/epochs", auth=Bearer(Permission.READ), response=Rows[Epoch], summary="A job's epochs")
def job_epochs(request: HttpRequest, job: str, page: Query[Page]) -> dict[str, object]:
    (run,) = runs_of([job_named(actor_of(request), job)])
    epochs, following = page.of(request, run.epochs)
    return {"rows": [_epoch(each) for each in epochs], "next": following}


@router.get(
    "/jobs/{text:job}/overruns",
    auth=Bearer(Permission.READ),
    response=Rows[DearEpoch],
    summary=f"Why epochs cost {NOTABLE_RATIO} times the usual or more",
)
def job_overruns(request: HttpRequest, job: str, page: Query[Page]) -> dict[str, object]:
    (run,) = runs_of([job_named(actor_of(request), job)])
    found, following = page.of(request, overruns(run))
    currency = organisation_of(request).currency
    return {"rows": [_overrun(each, run, currency) for each in found], "next": following}


@router.get("/jobs/{text:job}", auth=Bearer(Permission.READ), response=JobDetail, summary="A job and its cost")
def job_detail(request: HttpRequest, job: str) -> dict[str, object]:
    (run,) = runs_of([job_named(actor_of(request), job)])
    pool = next((placement.pool for placement in placements(run.attempts[-1:]).values()), "")
    own = {name: getattr(run, name) for name in JobDetail.model_fields if hasattr(run, name)}
    return own | _summary(run.job, run.figures) | {"pool": pool or None, "attempts": len(run.attempts)}


def _summary(job: Job, totals: Totals) -> dict[str, object]:
    own = {name: getattr(job, name) for name in JobSummary.model_fields if hasattr(job, name)}
    cost = None if UNDESCRIBED in job.reason and not totals.amount else totals.known_amount
    return own | quantities_of(totals) | {"job": job.name, "team": job.team and job.team.name, "cost": cost}


def _overrun(found: Overrun, run: Run, currency: str) -> dict[str, object]:
    own = {name: getattr(found, name) for name in ("cost", "expected", "causes")}
    return own | {"epoch": found.number, "reasons": reasons(found, run, currency)}


def _epoch(run: EpochRun) -> dict[str, object]:
    own = {name: getattr(run, name) for name in Epoch.model_fields if hasattr(run, name)}
    reported = {name: getattr(run.epoch, name) for name in Epoch.model_fields if hasattr(run.epoch, name)}
    return own | reported | {"epoch": run.epoch.number}
