"""Where budgets stand."""

from datetime import date

from django import forms
from django.db.models import F
from django.http import HttpRequest, HttpResponseBase
from django.urls import path
from django.utils import timezone

from gridcost.accounts.roles import Actor, Permission
from gridcost.clock import DAY
from gridcost.errors import Refused
from gridcost.policy.models import Budget, Override
from gridcost.policy.rules import Standing
from gridcost.storage import snapshot
from gridcost.web.access import actor_of, requires
from gridcost.web.budgets import reading, tables
from gridcost.web.budgets.chart import cumulative_chart
from gridcost.web.context import organisation_of
from gridcost.web.cost_tables import lines_table
from gridcost.web.downloads import render_page
from gridcost.web.forms import DayField
from gridcost.web.job_lines import job_lines_table
from gridcost.web.lines import lines
from gridcost.web.navigation import Link, Section
from gridcost.web.tables import Table


class DayForm(forms.Form):
    day = DayField(required=False)


@requires(Permission.READ)
@snapshot()
def budgets(request: HttpRequest) -> HttpResponseBase:
    actor = actor_of(request)
    standings = reading.standings_of(actor, timezone.localdate())
    tightest = next(iter(reading.tightest_first(standings)), None)
    context = {
        "budgets": tables.standings_table(actor, standings),
        "signals": tables.signals_table(reading.signals_of(actor), named=True),
        "restraints": reading.shared_restraints(actor),
        "tightest": tightest,
        "chart": tightest and cumulative_chart(tightest),
    }
    return render_page(request, "policy/budgets.html", context)


@requires(Permission.READ)
@snapshot()
def budget(request: HttpRequest, pk: int) -> HttpResponseBase:
    actor, now = actor_of(request), timezone.now()
    asked = reading.budget_numbered(actor, pk)
    [standing] = reading.standings_of(actor, _day_asked(request, asked), asked.name)
    scope = reading.costs_behind(actor, standing)
    versions = list(reading.budgets_of(actor).filter(name=asked.name).order_by(F("start").desc(nulls_last=True)))
    currency, editable = organisation_of(request).currency, actor.can(Permission.SET_BUDGETS)
    overrides = Override.objects.filter(budget__in=versions, granted_at__range=(standing.opens, standing.closes))
    context = {
        "standing": standing,
        "scope": scope,
        "now": now,
        "chart": cumulative_chart(standing),
        "spenders": _spenders(actor, standing),
        "signals": tables.signals_table(reading.signals_of(actor).filter(budget__name=asked.name), named=False),
        "overrides": overrides.order_by("-id"),
        "versions": tables.versions_table(versions, currency, editable=editable),
        "earlier": standing.start - DAY if any((v.start or date.min) < standing.start for v in versions) else None,
        "later": standing.end if any((v.end or date.max) > standing.end for v in versions) else None,
    }
    return render_page(request, "policy/budget.html", context)


def _day_asked(request: HttpRequest, budget: Budget) -> date:
    form = DayForm(request.GET)
    if not form.is_valid():
        raise Refused("Give the day as YYYY-MM-DD.")
    nearest = min(max(timezone.localdate(), budget.start or date.min), (budget.end or date.max) - DAY)
    return form.cleaned_data["day"] or nearest


def _spenders(actor: Actor, standing: Standing) -> Table:
    scope = reading.costs_behind(actor, standing)
    if all(standing.scope):
        return job_lines_table(scope)
    group = "project" if standing.scope.team else "team"
    return lines_table(scope, group, lines(scope, group), charted=False)


urlpatterns = [path("budgets", budgets, name="budgets"), path("budgets/<int:pk>", budget, name="budget")]
NAVIGATION = [Link("Budgets", "budgets", Section.CONTROL, order=10)]
