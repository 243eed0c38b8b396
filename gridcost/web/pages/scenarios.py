"""Buy, commit or rent: saved scenarios, side by side and one by one."""

from math import inf
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import path
from django.utils import timezone

from gridcost.accounts.roles import Permission
from gridcost.analytics.models import Scenario
from gridcost.analytics.results import workloads
from gridcost.analytics.scenarios.appraisal import Appraisal
from gridcost.analytics.scenarios.flows import Way
from gridcost.analytics.scenarios.starting import starting_figures
from gridcost.analytics.scenarios.substitutes import substitutes
from gridcost.fleet.catalogue import Catalogue
from gridcost.fleet.models import Host, Rate
from gridcost.web.access import requires
from gridcost.web.colours import SERIES_COLOURS
from gridcost.web.context import organisation_of
from gridcost.web.decisions import scenario_tables as tables
from gridcost.web.decisions.editing import Editor
from gridcost.web.decisions.forms import ScenarioForm
from gridcost.web.decisions.scenario_charts import nth_colour, paid_chart, utilisation_chart, way_colour
from gridcost.web.downloads import render_page
from gridcost.web.forms import posted
from gridcost.web.navigation import Link, Section

EDITOR = Editor(ScenarioForm, "scenarios", "scenarios")


class StartForm(forms.Form):
    model = forms.ChoiceField()
    workload = forms.ChoiceField(required=False)
    chips = forms.IntegerField(min_value=1, max_value=10**6, initial=8)

    def __init__(self, data: Any = None) -> None:
        super().__init__(data)
        had = {*Host.objects.values_list("model", flat=True).distinct(), *Rate.objects.values_list("model", flat=True)}
        models = dict.fromkeys([*sorted(had - {""}), *Catalogue(), *([data["model"]] if data else [])])
        self.fields["model"] = forms.ChoiceField(choices=[(name, name) for name in models])
        self.fields["workload"] = forms.ChoiceField(
            choices=[*((name, name) for name in workloads()), ("", "None")], required=False
        )

    @classmethod
    def of(cls, request: HttpRequest) -> "StartForm":
        return cls(request.GET if request.GET.get("model") else None)


@requires(Permission.READ_ALL)
def scenarios(request: HttpRequest) -> HttpResponseBase:
    saved, wanted = list(Scenario.objects.order_by("name")), request.GET.getlist("compare")
    compared = ([each for each in saved if str(each.pk) in wanted] or saved)[:SERIES_COLOURS]
    colours = {each: nth_colour(index) for index, each in enumerate(compared)}
    lines = [tables.Line(each, Appraisal(each.assumptions, Way(each.way)), colours.get(each, "")) for each in saved]
    drawn = [(line.scenario.name, line.colour, line.result) for line in lines if line.colour]
    context = {
        "start": StartForm(),
        "scenarios": tables.scenarios_table(lines),
        "chart": paid_chart(drawn, organisation_of(request).currency),
        "assumptions": tables.assumptions_table(compared),
        "compared": compared,
    }
    return render_page(request, "decisions/scenarios.html", context)


@requires(Permission.READ_ALL)
def scenario(request: HttpRequest, pk: int) -> HttpResponseBase:
    return render_page(request, "decisions/scenario.html", _results(request, get_object_or_404(Scenario, pk=pk)))


@requires(Permission.READ_ALL)
def scenario_edit(request: HttpRequest, pk: int | None = None) -> HttpResponseBase:
    """Anyone who reads it may try other figures. Only saving them takes more."""
    if pk is None:
        form = _started(request)
    else:
        form = ScenarioForm(posted(request), instance=None if "copy" in request.POST else EDITOR.stored(pk))
    if "preview" not in request.POST and EDITOR.saved(request, form):
        return redirect("scenario", form.instance.pk)
    results = _results(request, form.instance) if form.is_valid() else {}
    return render_page(request, "decisions/scenario_edit.html", EDITOR.context(form) | results)


@requires(Permission.READ_ALL)
def substitute_list(request: HttpRequest) -> HttpResponseBase:
    form = StartForm.of(request)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        found = substitutes(**form.cleaned_data, wait_weeks=inf, now=timezone.now(), today=timezone.localdate())
        context["substitutes"] = tables.substitutes_table(found)
    return render_page(request, "decisions/substitutes.html", context)


def _started(request: HttpRequest) -> ScenarioForm:
    """A new scenario's form, filled from the grid's own figures, each with its source."""
    if not (start := StartForm.of(request)).is_valid():
        return ScenarioForm(posted(request))
    asked = start.cleaned_data
    figures = starting_figures(asked["model"], asked["workload"], timezone.now())
    initial = {name: figure.value for name, figure in figures.items()}
    form = ScenarioForm(posted(request), initial=asked | initial | {"name": f"{asked['chips']} × {asked['model']}"})
    for name, field in form.fields.items():
        if name in figures:
            field.help_text = f"{figures[name].source}."
        elif isinstance(field, forms.FloatField):
            field.help_text = "Not in your data." if field.initial is None else "Not in your data: check it."
    return form


def _results(request: HttpRequest, scenario: Scenario) -> dict[str, Any]:
    plan, currency = scenario.assumptions, organisation_of(request).currency
    results = [Appraisal(plan, way) for way in plan.ways]
    chosen = next(result for result in results if result.way == scenario.way)
    context = {
        "scenario": scenario,
        "result": chosen,
        "cheapest": min(results, key=lambda result: (result.present_cost, result is not chosen)),
        "ways": tables.ways_table(scenario, results),
        "paid": paid_chart([(each.way.label, way_colour(each.way), each) for each in results], currency),
        "curve": utilisation_chart(results, currency),
        "parts": tables.parts_table([each for each in results if each.way in (chosen.way, Way.ON_DEMAND)]),
        "sensitivity": tables.sensitivity_table(chosen),
        "assumptions": tables.assumptions_table([scenario]),
    }
    if Way.BUY in plan.ways and plan.lead_time_weeks:
        wanted = scenario.model, scenario.chips, scenario.workload, plan.lead_time_weeks
        context["substitutes"] = tables.substitutes_table(substitutes(*wanted, timezone.now(), timezone.localdate()))
    return context


urlpatterns = [
    path("scenarios", scenarios, name="scenarios"),
    path("scenarios/<int:pk>", scenario, name="scenario"),
    path("scenarios/substitutes", substitute_list, name="substitutes"),
    *EDITOR.urlpatterns(scenario_edit),
]
NAVIGATION = [Link("Scenarios", "scenarios", Section.PLAN, order=20)]
