"""One printed page for the board."""

from dataclasses import replace

from dateutil.relativedelta import relativedelta
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.urls import path
from django.utils import timezone

from gridcost.accounts.roles import Permission
from gridcost.analytics.savings.reports import savings_report
from gridcost.analytics.workloads import outline_in
from gridcost.clock import month_of
from gridcost.errors import Refused
from gridcost.ledger.months import are_closed
from gridcost.ledger.reconciliation.selectors import months_billed, reconciliation
from gridcost.ledger.selectors import days_with_cost
from gridcost.policy.rules import Signal
from gridcost.storage import snapshot
from gridcost.web import periods
from gridcost.web.access import requires
from gridcost.web.budgets.reading import standings_of, tightest_first
from gridcost.web.context import organisation_of
from gridcost.web.dashboard.epochs import epochs_table
from gridcost.web.dashboard.outlook import outlook_of
from gridcost.web.dashboard.payers import Payers
from gridcost.web.dashboard.waste import savings_table, waste_of
from gridcost.web.lines import trend
from gridcost.web.navigation import Link, Section
from gridcost.web.periods import Period
from gridcost.web.scope import Scope

# What one sheet has room for.
MOST_TEAMS, MOST_WORKLOADS, MOST_SAVINGS = 6, 8, 5
_SMALL = {"height": 215, "legend": {"font": {"size": 10}, "traceorder": "normal"}}


@requires(Permission.READ_ALL)
@snapshot()
def summary(request: HttpRequest) -> HttpResponseBase:
    asked, organisation, now = Scope.of(request, by_month=True), organisation_of(request), timezone.now()
    scope, currency = Scope(asked.actor, asked.period, {}), organisation.currency
    payers, in_force = Payers.of(scope, MOST_TEAMS), tightest_first(standings_of(scope.actor, timezone.localdate()))
    outline = outline_in(*scope.period)
    outlook, waste = outlook_of(None, in_force), waste_of(scope, None, outline.parts, payers.lines, currency)
    try:
        report, no_report = savings_report(*scope.period, None, now, organisation.zone), ""
    except Refused as refusal:  # The rest of the sheet holds for any period.
        report, no_report = None, str(refusal)
    month = periods.month(scope.period.start)
    history = scope.during(_year_to(scope.period))
    chart = trend(history, "component", currency, grain="month")[1]
    context = {
        "scope": scope,
        "now": now,
        "is_closed": are_closed(scope.period.start, scope.period.last),
        "bills": reconciliation(month.start) if scope.period == month and month.start in months_billed() else None,
        "payers": payers,
        "payers_table": payers.table(),
        "outlook": outlook,
        "outlook_period": Period(outlook.start, outlook.end),
        "budgets": in_force,
        "strained": [each for each in in_force if each.signal != Signal.OK],
        "history": history.period,
        "chart": replace(chart, layout=chart.layout | _SMALL),
        "epochs": epochs_table(scope, None, outline, MOST_WORKLOADS),
        "waste": waste,
        "waste_table": waste.table(),
        "report": report,
        "no_report": no_report,
        "savings": report and savings_table(report, MOST_SAVINGS, scope.url("savings")),
    }
    return render(request, "dashboard/summary.html", context)


def _year_to(period: Period) -> Period:
    """The twelve months that end with the period, or as many of them as have costs."""
    first, _ = days_with_cost() or period
    start = max(month_of(period.last) - relativedelta(months=11), month_of(first))
    return Period(min(start, month_of(period.last)), period.end)


urlpatterns = [path("summary", summary, name="summary")]
NAVIGATION = [Link("Board summary", "summary", Section.BOOKS, order=5)]
