"""Costs."""

from collections.abc import Mapping
from datetime import date
from typing import Literal

from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router, Schema
from pydantic import BaseModel
from pydantic_core import to_json

from gridcost.accounts.roles import Permission
from gridcost.errors import Refused
from gridcost.ledger import selectors
from gridcost.ledger.figures import FIGURES, Totals
from gridcost.storage import snapshot
from gridcost.web.access import Bearer, actor_of
from gridcost.web.context import organisation_of
from gridcost.web.schemas import Money, Page, Quantities, money_text, quantities_of
from gridcost.web.scope import FILTERS, confined

router = Router(tags=["Costs"])


class Groups(BaseModel):
    team: str | None = None
    project: str | None = None
    job: str | None = None
    pool: str | None = None
    site: str | None = None
    vendor: str | None = None
    model: str | None = None
    component: str | None = None
    use: str | None = None


class CostQuery(Groups, Schema):
    start: date
    end: date
    group_by: str = Field("", description=f"Any of {', '.join(selectors.GROUPS)}, with commas between.")
    spread: Literal["idle"] | None = Field(None, description="Give each pool's idle to those who used the pool.")


class CostRow(Quantities, Groups):
    """Only the groups that were asked for are present. A group is null for what has none, such as idle's team."""

    day: date | None = None
    month: str | None = None
    amount: Money


class Costs(Quantities):
    """`total` and the quantities beside it cover all the rows, on this page or not."""

    currency: str
    sample: bool = Field(description="Whether these are the demo's invented figures.")
    total: Money
    rows: list[CostRow]
    next: str | None


@router.get("/costs", auth=Bearer(Permission.READ), response=Costs, summary="Costs, grouped")
def costs(request: HttpRequest, query: Query[CostQuery], page: Query[Page]) -> HttpResponse:
    """Naming a group as a parameter, as in `team=vision`, keeps only its costs."""
    actor = actor_of(request)
    if query.end < query.start:
        raise Refused("The end is before the start.")
    if query.spread:
        actor.require(Permission.READ_ALL)
    where = confined(actor, query.model_dump(include={*FILTERS}, exclude_none=True))
    groups = [name.strip() for name in query.group_by.split(",") if name.strip()]
    with snapshot():
        if "job" in groups and not query.spread:
            rows, following = page.of(request, selectors.costs_by_job(query.start, query.end, groups, where))
            total = selectors.costs(query.start, query.end, (), where).total
        else:
            found = selectors.costs(query.start, query.end, groups, where, spread_idle=bool(query.spread))
            (rows, following), total = page.of(request, found.rows), found.total
    answer = {
        "currency": organisation_of(request).currency,
        "sample": organisation_of(request).sample_since is not None,
        "total": money_text(total.amount),
        "rows": [_written(*row) for row in rows],
        "next": following,
        **quantities_of(total),
    }
    # Checking ten thousand rows against `Costs` would take longer than reading them.
    return HttpResponse(to_json(answer, inf_nan_mode="null"), content_type="application/json")


def _written(keys: Mapping[str, object], figures: Totals) -> dict[str, object]:
    row: dict[str, object] = dict(zip(FIGURES, figures, strict=True), amount=money_text(figures.amount))
    for group, name in keys.items():
        row[group] = name or None
    return row
