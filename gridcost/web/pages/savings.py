"""Savings, ranked in money."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.urls import path
from django.utils import timezone

from gridcost.accounts.roles import Permission
from gridcost.analytics.models import Saving, SavingsReport
from gridcost.analytics.savings.activity import MOST_JOBS
from gridcost.analytics.savings.reports import LISTED, is_current, savings_report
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


class Amount(Money):
    """Each is rounded by itself, so that no row's cash reads as more than its saving."""

    def shown_with_total(self, values: Sequence[Any], total: Any, currency: str) -> list[str]:
        return self.shown([*values, total], currency)

    def marked(self, row: Saving, text: str) -> str:
        return "None" if self.of(row) == 0 else text


@requires(Permission.READ)
@snapshot()
def savings(request: HttpRequest) -> HttpResponseBase:
    scope, organisation = Scope.of(request).by_team(), organisation_of(request)
    now = timezone.now()
    report = savings_report(*scope.period, scope.team, now, organisation.zone)
    context = {"scope": scope, "spent": scope.costs().total, "report": report, "most_jobs": MOST_JOBS, "listed": LISTED}
    if report:
        context |= {
            "theme": request.GET.get("on"),
            "savings": _table(*_listed(report, request.GET), scope.period, organisation.currency),
            "capacity": report.total - report.cash,
            "overtaken": not is_current(report, now),
            "chart": _chart(report, organisation.currency),
        }
    return render_page(request, "decisions/savings.html", context)


def _chart(report: SavingsReport, currency: str) -> Chart | None:
    bars = [(kind.capitalize(), "series-0", amount) for kind, amount in Counter(report.by_kind).most_common()]
    return ranking_chart("Savings by kind, largest first", bars, currency) if len(bars) > 1 else None


def _listed(report: SavingsReport, asked: QueryDict) -> tuple[QuerySet[Saving], Saving | None]:
    """The headlines and their total, or the findings behind the one that the address names."""
    if "on" not in asked:
        return report.savings.filter(headline=True), Saving(amount=report.total, cash=report.cash)
    return report.savings.filter(headline=False, theme=asked["on"], kind=asked.get("kind"), team=asked.get("of")), None


def _table(rows: QuerySet[Saving], total: Saving | None, period: Period, currency: str) -> Table:
    def evidence(each: Saving) -> str:
        if not each.overlaps:
            return each.evidence
        return f"{each.evidence} Worth {money(each.amount, currency)} alone; not counted beside {each.overlaps}."

    columns = [
        Text("Kind", lambda each: each.kind.capitalize(), comparison_url, "kind"),
        Prose("On", "subject", lambda each: evidence_url(each, period), "subject"),
        Text("Team", "team", order="team"),
        Prose("Evidence", evidence),
        Text("Basis", lambda each: "Measured" if each.measured else "Assumed", on_page=False),
        Amount("Of which cash", lambda each: None if each.overlaps else each.cash, order="cash"),
        Amount("Saving", lambda each: None if each.overlaps else each.amount, order="amount"),
    ]
    return Table("savings", columns, rows, total, f"None of these is among the largest {LISTED:,}.", page_size=25)


urlpatterns = [path("savings", savings, name="savings")]
NAVIGATION = [Link("Savings", "savings", Section.PLAN, order=10)]
