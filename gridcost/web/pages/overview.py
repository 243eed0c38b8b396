"""The first screen, for the organisation or for one team."""

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.urls import path, reverse
from django.utils import timezone

from gridcost.accounts.roles import Permission
from gridcost.analytics.savings.reports import recent_savings
from gridcost.analytics.workloads import outline_in
from gridcost.ledger.models import DayTotal
from gridcost.storage import snapshot
from gridcost.web.access import actor_of, requires
from gridcost.web.addresses import address
from gridcost.web.budgets.reading import costs_behind, standings_of, tightest_first
from gridcost.web.budgets.tables import standings_table
from gridcost.web.context import organisation_of
from gridcost.web.dashboard.epochs import epochs_table
from gridcost.web.dashboard.matters import matters_of
from gridcost.web.dashboard.outlook import outlook_chart, outlook_of
from gridcost.web.dashboard.payers import Payers
from gridcost.web.dashboard.waste import savings_table, waste_of
from gridcost.web.downloads import render_page
from gridcost.web.job_tables import jobs_table
from gridcost.web.lines import trend
from gridcost.web.navigation import Link, Section
from gridcost.web.pages.start import start
from gridcost.web.periods import Period
from gridcost.web.scope import Scope, jobs_of

MOST_ROWS = 7


@requires(Permission.READ)
@snapshot()
def overview(request: HttpRequest) -> HttpResponseBase:
    if not DayTotal.objects.exists():
        return start(request) if actor_of(request).can(Permission.IMPORT) else render(request, "start/waiting.html")
    return _dashboard(request, Scope.of(request).by_team())


@requires(Permission.READ)
@snapshot()
def team_page(request: HttpRequest, name: str) -> HttpResponseBase:
    return _dashboard(request, Scope.of(request).by_team().narrowed(team=name))


def _dashboard(request: HttpRequest, scope: Scope) -> HttpResponseBase:
    actor, team, organisation = scope.actor, scope.team, organisation_of(request)
    currency, payers = organisation.currency, Payers.of(scope, MOST_ROWS)
    budgets = tightest_first(standings_of(actor, timezone.localdate(), team=team))
    outlook = outlook_of(team, budgets)
    report = recent_savings(team, timezone.now(), organisation.zone)
    outline = outline_in(*scope.period, team)
    waste = waste_of(scope, team, outline.parts, payers.lines, currency)
    context = {
        "scope": scope,
        "period_only": scope.widened("team"),
        "team": team,
        "payers": payers,
        "payers_table": payers.table(),
        "outlook": outlook,
        "outlook_period": Period(outlook.start, outlook.end),
        "outlook_url": reverse("budget", args=[outlook.budget_id]) if outlook.budget_id else "",
        "outlook_costs": costs_behind(actor, outlook),
        "outlook_chart": outlook_chart(outlook, scope),
        "matters": matters_of(actor, team, budgets, currency),
        "trend": trend(scope, "component", currency)[1],
        "epochs": epochs_table(scope, team, outline, MOST_ROWS),
        "waste": waste,
        "waste_table": waste.table(),
        "report": report,
        "savings": report and savings_table(report, 4, address(reverse("savings"), scope.chosen)),
        "budgets": standings_table(actor, budgets, page_size=4, more=reverse("budgets")),
    }
    if team:
        more, empty = address(reverse("jobs"), scope.chosen), "No job is known yet."
        context["jobs"] = jobs_table(
            jobs_of(actor).filter(team=team), team.name, page_size=MOST_ROWS, more=more, empty=empty
        )
    return render_page(request, "dashboard/overview.html", context)


urlpatterns = [path("", overview, name="overview"), path("teams/<escaped:name>", team_page, name="team")]
NAVIGATION = [Link("Overview", "overview", Section.SPEND, order=0)]
