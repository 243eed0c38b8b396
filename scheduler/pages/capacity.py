"""The pools that take jobs, teams' quotas, and racks' limits."""

from operator import itemgetter
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path, reverse
from pydantic import ValidationError

from gridcost.accounts.models import Team
from gridcost.accounts.roles import Permission
from gridcost.web.access import actor_of, requires
from gridcost.web.addresses import address
from gridcost.web.columns import Number, Prose, Share, Text
from gridcost.web.downloads import render_page
from gridcost.web.forms import posted, refusals_shown_on
from gridcost.web.navigation import Link, Section
from gridcost.web.tables import Table
from scheduler import capacity as services
from scheduler import selectors
from scheduler.fields import explained
from scheduler.models import HeatWarning


class QuotaForm(forms.Form):
    team = forms.ChoiceField(choices=lambda: Team.objects.order_by("name").values_list("name", "name"))
    model = forms.CharField(required=False, help_text="Such as h100. Blank covers all accelerators together.")
    chips = forms.IntegerField(required=False, min_value=0, help_text="Held at once. Blank removes the quota.")


class RackForm(forms.Form):
    site = forms.CharField()
    rack = forms.CharField()
    power_limit_kw = forms.FloatField(label="Power limit (kW)", required=False, help_text="Blank is no limit.")
    zone = forms.CharField(label="Thermal zone", required=False, help_text="Racks that share their air.")


@requires(Permission.READ)
def capacity(request: HttpRequest) -> HttpResponseBase:
    actor = actor_of(request)
    context: dict[str, Any] = {
        "pools": _pools_table(),
        "quotas": _quotas_table(selectors.quotas_of(actor.team), editable=actor.can(Permission.SET_BUDGETS)),
        "hot": HeatWarning.objects.order_by("zone"),
    }
    if actor.can(Permission.READ_ALL):
        context["racks"] = _racks_table(editable=actor.can(Permission.IMPORT))
    return render_page(request, "scheduler/capacity.html", context)


@requires(Permission.SET_BUDGETS)
def quota(request: HttpRequest) -> HttpResponse:
    lede = "The most chips that a team’s submitted jobs may hold at once. Jobs that are running are left alone."
    return _edit(request, QuotaForm, services.QuotaTerms, services.quota_set, title="Set a quota", lede=lede)


@requires(Permission.IMPORT)
def rack(request: HttpRequest) -> HttpResponse:
    lede = "No job is started that would take the rack past its limit with every held chip at its peak."
    return _edit(request, RackForm, services.RackTerms, services.rack_set, title="Set a rack’s limit", lede=lede)


def _edit(request: HttpRequest, form_class: type[forms.Form], terms: Any, save: Any, **words: str) -> HttpResponse:
    form = form_class(posted(request), initial=request.GET.dict())
    if form.is_valid():
        with refusals_shown_on(form):
            try:
                save(terms(**form.cleaned_data), actor_of(request))
            except ValidationError as error:
                form.add_error(None, explained(error))
            else:
                messages.success(request, "Saved.")
                return redirect("capacity")
    return render(request, "scheduler/limit.html", {"form": form, **words})


def _pools_table() -> Table:
    columns = [
        Text("Pool", "pool"),
        Text("Back end", "backend"),
        Text("Hardware", "models"),
        Number("Chips in use", "in_use"),
        Number("Limit", "chips"),
        Share("Full", lambda row: row.in_use / row.chips if row.chips else None),
        Prose("Note", "note"),
    ]
    return Table(
        "pools", columns, selectors.pools(), empty="No pool takes jobs. Import a pools table that gives one a back end."
    )


def _quotas_table(rows: list[selectors.QuotaUse], *, editable: bool) -> Table:
    def link(row: selectors.QuotaUse) -> str:
        return address(reverse("quota"), {"team": row.team, "model": row.model, "chips": row.chips})

    columns = [
        Text("Team", "team", link=link if editable else None),
        Text("Model", lambda row: row.model or "All accelerators"),
        Number("Chips in use", "in_use"),
        Number("Quota", "chips"),
    ]
    return Table("quotas", columns, rows, empty="No quota is set, so a team may use whatever is free.")


def _racks_table(*, editable: bool) -> Table:
    def link(row: dict[str, Any]) -> str:
        return address(reverse("rack"), {name: row[name] for name in RackForm.base_fields if row[name]})

    columns = [
        Text("Rack", itemgetter("rack"), link=link if editable else None),
        Text("Site", itemgetter("site")),
        Text("Thermal zone", lambda row: row["zone"] or row["rack"]),
        Number("Hosts", itemgetter("hosts")),
        Number("Power limit (kW)", itemgetter("power_limit_kw")),
    ]
    return Table(
        "racks", columns, selectors.racks(), empty="No host names a rack. Add a rack column to the hosts table."
    )


urlpatterns = [
    path("capacity", capacity, name="capacity"),
    path("capacity/quota", quota, name="quota"),
    path("capacity/rack", rack, name="rack"),
]
NAVIGATION = [Link("Capacity", "capacity", Section.CONTROL, order=30)]
