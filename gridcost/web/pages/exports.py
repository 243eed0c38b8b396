"""The books as files."""

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.urls import path

from gridcost.accounts.roles import Permission
from gridcost.exchange.exports import export, exports
from gridcost.web.access import actor_of, requires
from gridcost.web.downloads import attachment
from gridcost.web.navigation import Link, Section
from gridcost.web.periods import Period
from gridcost.web.scope import PeriodForm, Scope, latest_month

FORMATS = {"csv": "CSV", "xlsx": "Excel", "json": "JSON", "parquet": "Parquet"}


@requires(Permission.EXPORT)
def export_list(request: HttpRequest) -> HttpResponseBase:
    scope = Scope(actor_of(request), _period(request), {})  # An export takes no filters.
    context = {"scope": scope, "total": scope.costs().total, "exports": exports().values(), "formats": FORMATS}
    return render(request, "books/exports.html", context)


@requires(Permission.EXPORT)
def export_file(request: HttpRequest, kind: str) -> HttpResponseBase:
    period, format = _period(request), request.GET.get("format", "csv")
    pieces = export(kind, *period, format, spread_idle=request.GET.get("spread") == "idle")
    return attachment(pieces, f"{kind}-{period.start}", format)


def _period(request: HttpRequest) -> Period:
    """Hardware costs money whether or not a job ran, so the usual month is not that of the last job."""
    return PeriodForm(request.GET).period() or latest_month({})


urlpatterns = [path("exports", export_list, name="exports"), path("exports/<kind>", export_file, name="export")]
NAVIGATION = [Link("Exports", "exports", Section.BOOKS, order=70)]
