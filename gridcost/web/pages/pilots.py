"""Pools on trial, against their gates."""

from django.http import HttpRequest, HttpResponseBase
from django.urls import path

from gridcost.accounts.roles import Permission
from gridcost.analytics.pilots import Gate, Trial, trials
from gridcost.analytics.scorecards import FIGURES
from gridcost.storage import snapshot
from gridcost.web.access import requires
from gridcost.web.columns import Badge, Number, Text
from gridcost.web.decisions.editing import Editor
from gridcost.web.decisions.forms import PilotForm
from gridcost.web.downloads import render_page
from gridcost.web.formats import number
from gridcost.web.navigation import Link, Section
from gridcost.web.tables import Table

EDITOR = Editor(PilotForm, "pilots", "pilots")


@requires(Permission.READ_ALL)
@snapshot()
def pilots(request: HttpRequest) -> HttpResponseBase:
    shown = [(trial, _gates(trial)) for trial in trials()]
    return render_page(request, "decisions/pilots.html", {"trials": shown} | {table.name: table for _, table in shown})


def _written(gate: Gate, value: float | None) -> str | None:
    if value is None:
        return None
    return f"{100 * value:,.1f}".removesuffix(".0") + "%" if gate.at_least else number(value)


def _interval(gate: Gate) -> str | None:
    return f"{_written(gate, gate.pilot.low)} to {_written(gate, gate.pilot.high)}" if gate.pilot.enough else None


def _gates(trial: Trial) -> Table:
    columns = [
        Text("Gate", lambda gate: FIGURES[gate.name]),
        Text("Must be", lambda gate: f"At {'least' if gate.at_least else 'most'} {_written(gate, gate.threshold)}"),
        Text("On trial", lambda gate: _written(gate, gate.pilot.value)),
        Text("95% interval", _interval),
        Number("Runs", "pilot.runs"),
        Text("Baseline", lambda gate: _written(gate, gate.baseline.value)),
        Number("Baseline runs", "baseline.runs"),
        Badge("Verdict", "verdict"),
    ]
    return Table(f"gates-{trial.pilot.pk}", columns, trial.gates)


urlpatterns = [path("pilots", pilots, name="pilots"), *EDITOR.urlpatterns()]
NAVIGATION = [Link("Pilots", "pilots", Section.PLAN, order=40)]
