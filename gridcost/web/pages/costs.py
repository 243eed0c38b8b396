"""The cost explorer, and the ledger's entries behind any of its figures."""

from django.http import HttpRequest, HttpResponseBase
from django.urls import path, reverse

from gridcost.accounts.roles import Permission
from gridcost.ledger import selectors
from gridcost.ledger.extremes import ByAmount
from gridcost.ledger.figures import Use
from gridcost.ledger.models import Entry
from gridcost.storage import snapshot
from gridcost.web.access import requires
from gridcost.web.addresses import chosen
from gridcost.web.columns import Column, Cost, Day, Keyed, Prose, Quantity, Rate, Text
from gridcost.web.context import organisation_of
from gridcost.web.cost_tables import lines_table
from gridcost.web.downloads import render_page
from gridcost.web.formats import when
from gridcost.web.job_lines import MOST_JOBS, job_lines_table
from gridcost.web.lines import USES, trend
from gridcost.web.navigation import Link, Section
from gridcost.web.scope import FILTERS, Scope
from gridcost.web.tables import Rows, Table


@requires(Permission.READ)
@snapshot()
def explorer(request: HttpRequest) -> HttpResponseBase:
    scope = Scope.of(request)
    groups = [group for group in FILTERS if not (scope.actor.team and group in ("team", "use"))]
    group = chosen(request, "by", groups)
    # There are too many jobs to draw, so their chart is by component.
    charted = group != "job"
    ranked, chart = trend(scope, group if charted else "component", organisation_of(request).currency)
    table = lines_table(scope, group, ranked, charted=True) if charted else job_lines_table(scope)
    context = {"scope": scope, "groups": groups, "by": group, "chart": chart, "lines": table, "most_jobs": MOST_JOBS}
    return render_page(request, "spend/explorer.html", context | {"total": table.total.figures})


@requires(Permission.READ)
@snapshot()
def entries(request: HttpRequest) -> HttpResponseBase:
    scope = Scope.of(request)
    daily, only_unpriced = scope.costs("day"), "unpriced" in request.GET
    # The totals say which days to look in, so that a rare kind of entry is not sought among all the others.
    rows = selectors.entries(*scope.period, scope.where).filter(day__in=[row.keys["day"] for row in daily.rows])
    rows, total = (rows.filter(rate=None), None) if only_unpriced else (rows, daily.total)
    empty = "Nothing is posted that matches."

    def in_order(order: str) -> Rows:
        descending = order.startswith("-")
        if order.endswith("day"):
            return rows.reverse() if descending else rows
        is_rare = only_unpriced or "job" in scope.where
        return rows.order_by(order, "pk") if is_rare else ByAmount(*scope.period, scope.where, descending)

    table = Table("entries", _ENTRY_COLUMNS, rows, total, empty, sort=in_order)
    context = {"scope": scope, "entries": table, "total": daily.total, "only_unpriced": only_unpriced}
    return render_page(request, "spend/entries.html", context)


def _basis(entry: Entry) -> str:
    notes = [entry.source]
    if entry.estimated_kwh:
        notes.append("The energy is partly estimated" if entry.measured_kwh else "The energy is estimated")
    if entry.overclaimed:
        notes.append("Claims on the host came to more than it has, and were scaled down")
    if entry.corrects:
        notes.append(f"Corrects {when(entry.corrects)}, in a closed month")
    return ". ".join(notes)


_ENTRY_COLUMNS: list[Column] = [
    Day("Day", "day", order="day"),
    Text(
        "For",
        lambda entry: entry.job or USES[Use(entry.use)],
        lambda entry: entry.job and reverse("job", args=[entry.job]),
    ),
    *(Text(name.capitalize(), name, on_page=False) for name in ("team", "project", "site", "vendor", "model", "pool")),
    Text("On", lambda entry: entry.host or entry.pool or entry.site),
    Keyed("Component", lambda entry: entry.component.capitalize(), colour=lambda entry: entry.component),
    Quantity("Quantity", lambda entry: (entry.quantity, entry.unit)),
    Text("Unit", "unit", on_page=False),
    Rate("Rate", "rate"),
    Cost("Cost", lambda row: getattr(row, "figures", row), order="amount"),
    Prose("Where the rate comes from", _basis),
]

urlpatterns = [path("costs", explorer, name="costs"), path("costs/entries", entries, name="entries")]
NAVIGATION = [Link("Cost explorer", "costs", Section.SPEND, order=10)]
