"""Every team's spending, beside its budget."""

from django.http import HttpRequest, HttpResponseBase
from django.urls import path, reverse
from django.utils import timezone

from gridcost.accounts.models import Team
from gridcost.accounts.roles import Permission
from gridcost.policy.rules import Standing
from gridcost.storage import snapshot
from gridcost.web.access import requires
from gridcost.web.budgets.reading import standings_of, tightest_first
from gridcost.web.budgets.tables import SignalColumn
from gridcost.web.columns import Share, Text
from gridcost.web.context import organisation_of
from gridcost.web.dashboard.outlook import budget_of
from gridcost.web.dashboard.payers import Payers, team_named_by
from gridcost.web.downloads import render_page
from gridcost.web.lines import Line, trend
from gridcost.web.navigation import Link, Section
from gridcost.web.scope import Scope


@requires(Permission.READ_ALL)
@snapshot()
def teams(request: HttpRequest) -> HttpResponseBase:
    asked = Scope.of(request)
    scope = Scope(asked.actor, asked.period, {})
    payers, centres = Payers.of(scope), dict(Team.objects.values_list("name", "cost_centre"))
    in_force = tightest_first(standings_of(scope.actor, timezone.localdate()))
    budgets = {name: budget_of(name, in_force) for name in centres}

    def budget(line: Line) -> Standing | None:
        return budgets.get(team_named_by(line))

    def taken(line: Line) -> float | None:
        return (found.spent + found.held) / found.amount if (found := budget(line)) and found.amount else None

    def budget_url(line: Line) -> str | None:
        return reverse("budget", args=[found.budget_id]) if (found := budget(line)) else None

    table = payers.table(
        Text("Cost centre", lambda line: centres.get(team_named_by(line))),
        SignalColumn("Budget today", lambda line: (found := budget(line)) and found.signal, budget_url),
        Share("Spent or held", taken),
        charted=True,
        shown=["chip_hours"],
    )
    chart = trend(scope, "team", organisation_of(request).currency)[1]
    return render_page(
        request, "dashboard/teams.html", {"scope": scope, "payers": payers, "teams": table, "chart": chart}
    )


urlpatterns = [path("teams", teams, name="teams")]
NAVIGATION = [Link("Teams", "teams", Section.SPEND, order=18)]
