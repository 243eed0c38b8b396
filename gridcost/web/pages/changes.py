"""Why one period cost more or less than another."""

from operator import itemgetter
from typing import NamedTuple

from django.http import HttpRequest, HttpResponseBase
from django.urls import path
from django.utils import timezone

from gridcost.accounts.roles import Permission
from gridcost.analytics.changes import EFFECTS, cost_change
from gridcost.ledger.figures import Totals
from gridcost.storage import snapshot
from gridcost.web.access import requires
from gridcost.web.addresses import chosen
from gridcost.web.charts import bridge_chart
from gridcost.web.columns import Cost, Difference, Prose, Text
from gridcost.web.context import organisation_of
from gridcost.web.cost_tables import total_line
from gridcost.web.downloads import render_page
from gridcost.web.lines import Line, lines
from gridcost.web.navigation import Link, Section
from gridcost.web.periods import Period
from gridcost.web.scope import PeriodForm, Scope
from gridcost.web.tables import Table

GROUPS = ["team", "project", "pool", "model", "vendor", "component"]
TITLES = {name: name.capitalize() for name in EFFECTS} | {"mix": "Hardware mix"}


class Movement(NamedTuple):
    before: Line
    after: Line

    @property
    def change(self) -> int:
        return self.after.figures.amount - self.before.figures.amount


@requires(Permission.READ)
@snapshot()
def changes(request: HttpRequest) -> HttpResponseBase:
    scope, today = Scope.of(request), timezone.localdate()
    whole_days = Period(scope.period.start, min(scope.period.end, today))
    if not PeriodForm(request.GET).period():
        scope = scope.during(whole_days)
    earlier = scope.during(PeriodForm(request.GET, prefix="before").period() or scope.period.previous())
    groups = [group for group in GROUPS if not (scope.actor.team and group == "team")]
    by, found = chosen(request, "by", groups), cost_change(earlier.period, scope.period, scope.where)
    change = found.after.amount - found.before.amount
    steps = {TITLES[name]: amount for name, amount in found.effects.items() if amount}
    context = {
        "scope": scope,
        "earlier": earlier,
        "found": found,
        "change": change,
        "ratio": change / found.before.amount if found.before.amount > 0 else None,
        "largest": max(steps, key=lambda title: steps[title] * change) if change else None,
        "has_today": any(each.period.start <= today < each.period.end for each in (earlier, scope)),
        "without_today": scope.during(whole_days) if scope.period.start < today < scope.period.end else None,
        "chart": steps and bridge_chart("The change, by cause", steps, organisation_of(request).currency),
        "effects": _effects(found.effects, change),
        "groups": groups,
        "by": by,
        "movements": _movements(earlier, scope, by),
    }
    return render_page(request, "spend/changes.html", context)


def _effects(effects: dict[str, int], change: int) -> Table:
    columns = [
        Text("Cause", lambda row: TITLES[row[0]]),
        Prose("Meaning", lambda row: EFFECTS[row[0]]),
        Difference("Change", itemgetter(1)),
    ]
    return Table("causes", columns, [row for row in effects.items() if row[1]], ("", change), "Nothing changed.")


def _movements(earlier: Scope, later: Scope, group: str) -> Table:
    before, after = ({line.key: line for line in lines(scope, group)} for scope in (earlier, later))
    rows = [
        Movement(
            before.get(key) or Line(key, Totals(), earlier.narrowed(**dict(key.filters))),
            after.get(key) or Line(key, Totals(), later.narrowed(**dict(key.filters))),
        )
        for key in after | before
    ]
    total = Movement(total_line(earlier, [*before.values()]), total_line(later, [*after.values()]))
    compared = {f"before-{name}": day for name, day in earlier.period.query.items()}
    columns = [
        Text(group.capitalize(), "after.key.label", lambda row: row.after.scope.url("changes", by="pool", **compared)),
        Cost("Before", "before.figures", lambda row: row.before.scope.url("entries")),
        Cost("After", "after.figures", lambda row: row.after.scope.url("entries")),
        Difference("Change", "change"),
    ]
    return Table("movements", columns, sorted(rows, key=lambda row: -abs(row.change)), total, "Nothing was spent.")


urlpatterns = [path("changes", changes, name="changes")]
NAVIGATION = [Link("What changed", "changes", Section.SPEND, order=15)]
