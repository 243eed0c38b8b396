"""Savings, ranked in money."""

from collections import Counter

from django.http import HttpRequest, HttpResponseBase
from django.urls import path
from django.utils import timezone

from gridcost.accounts.roles import Permission
from gridcost.analytics.models import Saving, SavingsReport
from gridcost.analytics.savings.activity import MOST_JOBS
from gridcost.analytics.savings.reports import LISTED, savings_report
from gridcost.storage import snapshot
from gridcost.web.access import requires
from gridcost.web.charts import Chart, ranking_chart
from gridcost.web.columns import Money, Prose, Text
from gridcost.web.context import organisation_of
from gridcost.web.decisions.evidence import comparison_url, evidence_url
from gridcost.web.downloads import render_page
from gridcost.web.formats import money
from gridcost.web.navigation import Link, Section
from gridcost.web.periods import Period
from gridcost.web.scope import Scope
from gridcost.web.tables import Table


@requires(Permission.READ)
@snapshot()
def savings(request: HttpRequest) -> HttpResponseBase:
    scope, organisation = Scope.of(request).by_team(), organisation_of(request)
    now = timezone.now()
    report = savings_report(*scope.period, scope.team, now, organisation.zone)
    context = {"scope": scope, "spent": scope.costs().total, "report": report, "most_jobs": MOST_JOBS, "listed": LISTED}
    if report:
        context |= {
            "savings": _table(report, scope.period, organisation.currency),
            "capacity": report.total - report.cash,
            "overtaken": not (report.fresh_until and now < report.fresh_until),
            "chart": _chart(report, organisation.currency),
        }
    return render_page(request, "decisions/savings.html", context)


def _chart(report: SavingsReport, currency: str) -> Chart | None:
    bars = [(kind.capitalize(), "series-0", amount) for kind, amount in Counter(report.by_kind).most_common()]
    return ranking_chart("Savings by kind, largest first", bars, currency) if len(bars) > 1 else None


def _table(report: SavingsReport, period: Period, currency: str) -> Table:
    def evidence(each: Saving) -> str:
        if not each.overlaps:
            return each.evidence
        return f"{each.evidence} Worth {money(each.amount, currency)} alone; not counted beside {each.overlaps}."

    columns = [
        Text("Kind", lambda each: each.kind.capitalize(), comparison_url, "kind"),
        Text("On", "subject", lambda each: evidence_url(each, period), "subject"),
        Text("Team", "team", order="team"),
        Prose("Evidence", evidence),
        Text("Basis", lambda each: "Measured" if each.measured else "Assumed", on_page=False),
        Money("Of which cash", lambda each: None if each.overlaps else each.cash, order="cash"),
        Money("Saving", lambda each: None if each.overlaps else each.amount, order="amount"),
    ]
    total = Saving(amount=report.total, cash=report.cash)
    return Table("savings", columns, report.savings.all(), total, page_size=25)


urlpatterns = [path("savings", savings, name="savings")]
NAVIGATION = [Link("Savings", "savings", Section.PLAN, order=10)]
