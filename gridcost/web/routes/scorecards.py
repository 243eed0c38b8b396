"""Scorecards."""

from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema
from pydantic import BaseModel, create_model

from gridcost.accounts.roles import Permission
from gridcost.analytics import scorecards as analytics
from gridcost.analytics import summaries
from gridcost.analytics.evidence import FEWEST_RUNS, Figure
from gridcost.analytics.ranking import DEFAULT_WEIGHTS, MOST_WEIGHT, ranking, vendors_of
from gridcost.analytics.results import Runs, workloads
from gridcost.analytics.wording import spelt_as
from gridcost.errors import Refused
from gridcost.money import to_decimal
from gridcost.storage import snapshot
from gridcost.web.access import Bearer, actor_of
from gridcost.web.schemas import Money, Page, Quantities, Rows, quantities_of

router = Router(tags=["Procurement"])
_PENDING = "Some past days' runs are not in these figures yet."


class Evidence(BaseModel):
    """The runs behind a figure and its 95% interval, which for money is a decimal string."""

    runs: int = Field(description="For a lead time, orders.")
    low: float | str | None
    high: float | str | None
    enough: bool = Field(description=f"It has an interval, which takes {FEWEST_RUNS} runs.")


class Score(Quantities):
    workload: str
    vendor: str
    model: str
    pool: str
    chips: float
    precision: str
    runs: int
    succeeded: int
    epochs: int
    cost: Money
    cost_per_epoch: Money | None = Field(description="The ended runs' cost, failures included, over their epochs.")
    cost_to_target: Money | None = Field(description="That cost over the runs that succeeded.")
    wall_seconds: float | None = Field(description="The median of the runs that succeeded.")
    benchmark_seconds: float | None = Field(description="The mean without the fastest and the slowest run.")
    seconds_per_epoch: float | None
    throughput_per_dollar: float | None = Field(description="In `unit`, for one of the organisation's currency.")
    unit: str = Field(description="tokens, samples, epochs or steps. It is the same for all of a workload's rows.")
    kwh_per_epoch: float | None
    carbon_kg_per_epoch: float | None
    success_ratio: float
    goodput: float | None = Field(description="The share of the time held that went on epochs that were kept.")
    thermal_events_per_10k_hours: float | None = Field(description="Of devices that report their heat.")
    promised_lead_days: float | None = Field(description="The median of the vendor's delivered orders of the model.")
    lead_days: float | None = Field(description="What those orders took.")
    evidence: dict[str, Evidence] = Field(description="By the name of the figure.")
    unpriced: bool = Field(description="Part of the usage has no rate, so there is no cost per epoch or to target.")


class ScorePage(Page):
    limit: int = Field(200, ge=1, le=100_000)


class Scores(Rows[Score]):
    pending: bool = Field(description=_PENDING)


class Standing(BaseModel):
    vendor: str
    rank: int
    points: float = Field(description="Out of 100, which is being the best at everything that counts.")
    marks: dict[str, float] = Field(description="By figure, from 0 to 1, against the best vendor.")
    runs: int
    enough: bool = Field(description=f"It has {FEWEST_RUNS} runs on each workload.")


class Ranking(BaseModel):
    rows: list[Standing]
    shared: list[str] = Field(description="The workloads that count.")
    not_shared: list[str]
    not_counted: list[str] = Field(description="Figures that have a weight, and that some vendor lacks.")
    pending: bool = Field(description=_PENDING)


_WEIGHTS: dict[str, Any] = {
    name: (float, Field(weight, ge=0, le=MOST_WEIGHT)) for name, weight in DEFAULT_WEIGHTS.items()
}
Weights = create_model("Weights", __base__=Schema, **_WEIGHTS)


class Vendors(Schema):
    vendor: list[str] = Field([], description="By default, those of the workload that most have run.")


@router.get("/scorecards/ranking", auth=Bearer(Permission.READ), response=Ranking, summary="Vendors, ranked")
def vendor_ranking(
    request: HttpRequest,
    chosen: Query[Vendors],
    weights: Query[Weights],  # type: ignore[valid-type]
) -> dict[str, object]:
    """Each figure's name is a parameter, which gives its weight."""
    with snapshot():
        card = analytics.Scorecard(Runs(team=actor_of(request).team))
        known = vendors_of(card.results)
        if unknown := [name for name in chosen.vendor if not spelt_as(name, known)]:
            raise Refused(f"No ended run of a workload was on hardware from {unknown[0]!r}.")
        found = ranking(card, [spelt_as(name, known) for name in chosen.vendor], dict(weights))
    rows = [{name: getattr(standing, name) for name in Standing.model_fields} for standing in found.standings]
    return vars(found) | {"rows": rows, "pending": summaries.pending()}


@router.get("/scorecards", auth=Bearer(Permission.READ), response=Scores, summary="Hardware, by workload")
def scorecard_rows(request: HttpRequest, page: Query[ScorePage], workload: str | None = None) -> dict[str, object]:
    team = actor_of(request).team
    with snapshot():
        card = analytics.Scorecard(Runs(workload and (spelt_as(workload, workloads(team)) or workload), team))
        shown, following = page.of(request, card.results)
        scores = card.scores(shown)
    return {"rows": [_row(score) for score in scores], "next": following, "pending": summaries.pending()}


def _row(score: analytics.Score) -> dict[str, object]:
    return {
        **score.setup._asdict(),
        **quantities_of(score.figures),
        **{name: figure.value for name, figure in score.evidence.items()},
        **{name: getattr(score, name) for name in Score.model_fields if hasattr(score, name)},
        "cost": score.figures.amount,
        "unpriced": score.figures.unpriced,
        "evidence": {name: _evidence(name, figure) for name, figure in score.evidence.items()},
    }


def _evidence(name: str, figure: Figure) -> Evidence:
    low, high = (
        f"{to_decimal(round(bound)):f}" if bound is not None and name in analytics.IN_MONEY else bound
        for bound in (figure.low, figure.high)
    )
    return Evidence(runs=figure.runs, low=low, high=high, enough=figure.enough)
