"""The first screen."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.urls import path, reverse
from django.utils import timezone

from gridcost.accounts.roles import Actor, Permission
from gridcost.ledger.figures import Totals, Use
from gridcost.ledger.models import DayTotal
from gridcost.storage import snapshot
from gridcost.web.access import actor_of, requires
from gridcost.web.budgets.reading import standings_of, tightest_first
from gridcost.web.budgets.tables import standings_table
from gridcost.web.context import organisation_of
from gridcost.web.cost_tables import lines_table
from gridcost.web.downloads import render_page
from gridcost.web.formats import money_rounded
from gridcost.web.job_tables import jobs_table
from gridcost.web.lines import Line, abridged, lines, trend
from gridcost.web.navigation import Link, Section
from gridcost.web.pages.start import start
from gridcost.web.scope import Scope, jobs_of
from gridcost.web.tables import Table

MOST_PAYERS = 7


@requires(Permission.READ)
@snapshot()
def overview(request: HttpRequest) -> HttpResponseBase:
    if not DayTotal.objects.exists():
        return start(request) if actor_of(request).can(Permission.IMPORT) else render(request, "start/waiting.html")
    scope = Scope.of(request)
    payer = "project" if "team" in scope.where else "team"
    currency = organisation_of(request).currency
    components, chart = trend(scope, "component", currency)
    payers, earlier = abridged(scope, lines(scope, payer), MOST_PAYERS), scope.during(scope.period.previous())
    total = Totals.of(line.figures for line in payers)
    context = {
        "scope": scope,
        "total": total,
        "earlier": earlier.period,
        "change": _change(earlier.costs().total, total),
        **_used_and_idle(payers, currency),
        "chart": chart,
        "budgets": _budgets(scope.actor),
        "payer": payer,
        "payers": lines_table(scope, payer, payers, charted=False, brief=True),
        "components": lines_table(scope, "component", components, charted=True, brief=True),
        "jobs": jobs_table(jobs_of(scope.actor), page_size=6, more=reverse("jobs"), empty="No job is known yet."),
    }
    return render_page(request, "spend/overview.html", context)


def _used_and_idle(payers: Sequence[Line], currency: str) -> dict[str, Totals]:
    """Sum the lines as the table rounds them, so that the headline figures agree with it to the last place."""
    amounts = [line.figures.amount for line in payers]
    by_use = defaultdict(list)
    for line, amount in zip(payers, money_rounded(amounts, sum(amounts), currency)[0], strict=True):
        by_use[dict(line.key.filters).get("use", Use.JOB)].append(replace(line.figures, amount=amount))
    return {"used": Totals.of(by_use[Use.JOB]), "idle": Totals.of(by_use[Use.IDLE])}


def _budgets(actor: Actor) -> Table:
    """Today's standings, the most pressing first, whatever period the page is about."""
    standings = tightest_first(standings_of(actor, timezone.localdate()))
    return standings_table(actor, standings, page_size=4, more=reverse("budgets"))


def _change(before: Totals, after: Totals) -> float | None:
    """With part of either unpriced, the two cannot be compared."""
    return after.amount / before.amount - 1 if before.amount > 0 and not (before.unpriced or after.unpriced) else None


urlpatterns = [path("", overview, name="overview")]
NAVIGATION = [Link("Overview", "overview", Section.SPEND, order=0)]
