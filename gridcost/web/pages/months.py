"""The close: each month's state, what stands in its way, its corrections, and the check of the whole ledger."""

from datetime import date

from django.contrib import messages
from django.db.models import QuerySet, Sum
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from gridcost.accounts.roles import Permission
from gridcost.clock import DAY
from gridcost.ledger.closing import close_obstacles, month_close
from gridcost.ledger.figures import Use
from gridcost.ledger.models import Entry
from gridcost.ledger.months import corrections_naming, corrections_posted_in, month_named, month_of_books, months
from gridcost.ledger.reconciliation.selectors import months_billed, reconciliation
from gridcost.ledger.selectors import pricing_pending
from gridcost.ledger.verifying import verify
from gridcost.web import periods
from gridcost.web.access import actor_of, requires
from gridcost.web.columns import Badge, Cost, Day, Moment, Money, Prose, Text
from gridcost.web.downloads import render_page
from gridcost.web.lines import USES
from gridcost.web.navigation import Link, Section
from gridcost.web.scope import Scope
from gridcost.web.tables import Table

MOST_DISCREPANCIES_SHOWN = 200


@requires(Permission.READ_ALL)
def month_list(request: HttpRequest) -> HttpResponseBase:
    billed = months_billed()
    columns = [
        Text("Month", "name", lambda row: reverse("month", args=[row.name])),
        Badge("State", "state"),
        Cost("Total", "figures", lambda row: month_scope(request, row.start).url("costs", by="component")),
        Money("Corrected since", lambda row: row.corrected or None, lambda row: reverse("month", args=[row.name])),
        Text(
            "Bills",
            lambda row: "Compare" if row.start in billed else "None",
            lambda row: reverse("reconciliation", args=[row.name]),
        ),
        Moment("Closed", lambda row: row.closed and row.closed.closed_at),
        Text("By", lambda row: row.closed and row.closed.closed_by),
    ]
    empty = "No month has any cost yet. Import hardware, rates or jobs, and the months appear here."
    return render_page(request, "books/months.html", {"months": Table("months", columns, months(billed), empty=empty)})


@requires(Permission.READ_ALL)
def month_page(request: HttpRequest, month: str) -> HttpResponseBase:
    found = month_of_books(month_named(month))
    scope = month_scope(request, found.start)
    context = {
        "month": found,
        "scope": scope,
        "uses": [(USES[Use(keys["use"])], keys["use"], figures) for keys, figures in scope.costs("use").rows],
        "obstacles": close_obstacles(found.start),
        "pending": found.is_over and pricing_pending(scope.period.end),
        "bills": reconciliation(found.start),
        "corrected": found.figures.amount + found.corrected,
        "naming": _corrections(request, "corrections", corrections_naming(found.start)),
        "carried": _corrections(request, "carried", corrections_posted_in(found.start)),
    }
    return render_page(request, "books/month.html", context)


@requires(Permission.CLOSE)
@require_POST
def close(request: HttpRequest, month: str) -> HttpResponse:
    closed = month_close(month_named(month), actor_of(request))
    messages.success(request, f"{closed.month:%B %Y} is closed.")
    return redirect("month", month)


@requires(Permission.CLOSE)
@require_POST
def verdict(request: HttpRequest) -> HttpResponse:
    period = periods.month(month_named(request.POST["month"])) if "month" in request.POST else None
    found = verify(*period or ())
    context = {"period": period, "count": len(found), "discrepancies": found[:MOST_DISCREPANCIES_SHOWN]}
    return render(request, "books/verify.html", context)


def month_scope(request: HttpRequest, month: date, **filters: str) -> Scope:
    return Scope(actor_of(request), periods.month(month), filters)


def _corrections(request: HttpRequest, name: str, rows: QuerySet[Entry]) -> Table | None:
    if (total := rows.aggregate(total=Sum("amount"))["total"]) is None:
        return None

    def entries_url(day: date) -> str:
        return Scope(actor_of(request), periods.Period(day, day + DAY), {}).url("entries")

    columns = [
        Day("Corrects", "corrects", lambda entry: entries_url(entry.corrects), order="corrects"),
        Day("Posted on", "day", lambda entry: entries_url(entry.day), order="day"),
        Text("For", lambda entry: entry.job or USES[Use(entry.use)]),
        Text("On", lambda entry: entry.host or entry.pool or entry.site or entry.vendor),
        Text("Component", lambda entry: entry.component.capitalize()),
        Money("Amount", "amount", order="amount"),
        Prose("Basis", "source"),
    ]
    return Table(name, columns, rows, total=Entry(amount=int(total)), page_size=20)


urlpatterns = [
    path("months", month_list, name="months"),
    path("months/verify", verdict, name="verify"),
    path("months/<month>", month_page, name="month"),
    path("months/<month>/close", close, name="month-close"),
]
NAVIGATION = [Link("Month close", "months", Section.BOOKS, order=20)]
