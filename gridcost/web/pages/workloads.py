"""What each workload cost, and whether its epochs are getting dearer."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from operator import attrgetter, itemgetter
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.urls import path, reverse
from django.utils.html import format_html

from gridcost.accounts.roles import Permission
from gridcost.analytics import summaries
from gridcost.analytics.parts import PARTS
from gridcost.analytics.results import Result
from gridcost.analytics.workloads import TREND_WEEKS, Parts, Trend, Workload, outline_in, trends, workloads_in
from gridcost.ledger.figures import Totals
from gridcost.storage import snapshot
from gridcost.web.access import requires
from gridcost.web.addresses import address
from gridcost.web.columns import Change, Column, Cost, Money, Number, Share, Text, UnitCost
from gridcost.web.downloads import render_page
from gridcost.web.navigation import Link, Section
from gridcost.web.scope import Scope
from gridcost.web.scorecard_tables import label_of
from gridcost.web.tables import Table

_STEP, _HEIGHT = 6, 18
_LINE = (
    '{} <svg width="{}" height="{}" aria-hidden="true" style="vertical-align: middle">'
    '<polyline points="{}" fill="none" stroke="var(--series-0)" stroke-width="1.5" stroke-linejoin="round"/></svg>'
)


@dataclass(frozen=True)
class EpochCost(UnitCost):
    """Over the hardware that it was on."""

    _: KW_ONLY
    hardware: Callable[[Any], str | None] = lambda row: None

    def marked(self, row: Any, text: str) -> str:
        hardware = self.hardware(row)
        return format_html('{}<small class="interval">{}</small>', text, hardware) if hardware else text


@dataclass(frozen=True)
class Trending(Change):
    """A rise or a fall, beside a small line of the weeks that led up to it."""

    _: KW_ONLY
    line: Callable[[Any], Sequence[int | None]]
    sums = False

    def marked(self, row: Any, text: str) -> str:
        known = [(week, cost) for week, cost in enumerate(self.line(row)) if cost is not None and cost > 0]
        top = max((cost for _, cost in known), default=1)  # The scale is from zero, so that a steady cost looks steady.
        points = " ".join(f"{1 + week * _STEP},{1 + _HEIGHT * (1 - cost / top):.1f}" for week, cost in known)
        return format_html(_LINE, text, _STEP * TREND_WEEKS, _HEIGHT + 2, points)


@requires(Permission.READ)
@snapshot()
def workloads(request: HttpRequest) -> HttpResponseBase:
    scope = Scope.of(request).by_team()
    period, team, earlier = scope.period, scope.team, scope.period.previous()
    found = workloads_in(*period, team)
    context = {
        "scope": scope,
        "earlier": earlier,
        "weeks": TREND_WEEKS,
        "parts": _parts_table(outline_in(*period, team).parts),
        "summarising": summaries.pending(),
        "workloads": _table(found, trends(period, earlier, team), scope),
    }
    return render_page(request, "procurement/workloads.html", context)


def _table(found: Sequence[Workload], trend: dict[str, Trend], scope: Scope) -> Table:
    def page(name: str) -> Callable[[Workload], str]:
        return lambda each: address(reverse(name), {"workload": each.name})

    def jobs(each: Workload) -> str:
        return address(reverse("jobs"), {"q": each.name or None, **scope.period.query, **scope.chosen})

    def change(each: Workload) -> float | None:
        now, before = each.cost_per_epoch, trend[each.name].before
        return now / before - 1 if now is not None and before else None

    columns = [
        Text("Workload", "name", page("scorecards")),
        Number("Runs", "runs", jobs),
        Number("Succeeded", "succeeded", on_page=False),
        Number("Epochs", lambda each: each.epochs or None),
        *_epoch_on("Cheapest", attrgetter("cheapest"), page("curves")),
        *_epoch_on("Dearest", attrgetter("dearest"), page("curves")),
        Trending("Trend", change, line=lambda each: trend[each.name].weeks),
        EpochCost("Cost per epoch", "cost_per_epoch"),
        Cost("Spent", "figures"),
    ]
    counts = {name: sum(getattr(each, name) for each in found) for name in ("runs", "succeeded", "epochs")}
    total = Workload("", **counts, figures=Totals.of(each.figures for each in found), cheapest=None, dearest=None)
    return Table("workloads", columns, found, total, page_size=25)


def _epoch_on(which: str, result: Callable[[Workload], Result | None], link: Callable[[Workload], str]) -> list[Column]:
    def hardware(each: Workload) -> str | None:
        return label_of(found, vendor=False) if (found := result(each)) else None

    def cost(each: Workload) -> int | None:
        return found.cost_per_epoch if (found := result(each)) else None

    return [EpochCost(f"{which} epoch", cost, link, hardware=hardware), Text(f"{which} on", hardware, on_page=False)]


def _parts_table(parts: Parts) -> Table:
    columns = [
        Text("Part", itemgetter(0)),
        Share("Share", lambda row: row[1] / parts.covered if parts.covered else None),
        Money("Cost", itemgetter(1)),
    ]
    rows = [(PARTS[name], amount) for name, amount in parts.amounts.items() if amount]
    return Table("parts", columns, rows, ("Total", parts.covered))


urlpatterns = [path("workloads", workloads, name="workloads")]
NAVIGATION = [Link("Workloads", "workloads", Section.SPEND, order=25)]
