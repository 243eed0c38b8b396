"""One job: what each epoch cost, what the rest went on, and how it compares with its workload's other runs."""

from collections.abc import Sequence

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.urls import path
from django.utils import timezone
from django.utils.module_loading import import_string

from gridcost.accounts.roles import Permission
from gridcost.analytics.overruns import overruns
from gridcost.analytics.progress import all_in, to_finish, units_of, usual_epochs
from gridcost.analytics.runs import Run, runs_of
from gridcost.analytics.savings.reports import savings_on
from gridcost.jobs.models import State
from gridcost.storage import snapshot
from gridcost.web.access import actor_of, requires
from gridcost.web.addresses import chosen
from gridcost.web.context import organisation_of
from gridcost.web.cost_tables import job_scope
from gridcost.web.downloads import render_page
from gridcost.web.placements import placements
from gridcost.web.runs import charts, tables
from gridcost.web.runs.comparison import Comparison, best_of
from gridcost.web.runs.overheads import leading_overhead
from gridcost.web.scope import job_named, jobs_of

OTHER_RUNS = 9


class PlanForm(forms.Form):
    epochs = forms.IntegerField(label="Epochs in all", min_value=1, max_value=10**6, required=False)


@requires(Permission.READ)
@snapshot()
def job(request: HttpRequest, job: str) -> HttpResponseBase:
    actor = actor_of(request)
    found = job_named(actor, job)
    others = (
        jobs_of(actor).filter(workload=found.workload).exclude(workload="").exclude(pk=found.pk).exclude(start=None)
    )
    run, *_ = runs = runs_of([found, *others.order_by("-start")[:OTHER_RUNS]])
    best, scope = best_of(runs), job_scope(actor, found)
    placed = placements([attempt for each in runs for attempt in each.attempts])
    comparison = Comparison(run, best) if best and best is not run else None
    context = {
        "job": found,
        "run": run,
        "scope": scope,
        "comparison": comparison,
        "overhead": leading_overhead(run, comparison),
        "savings": savings_on(found.name, timezone.localdate(found.end), actor.team),
        "components": tables.components_table(run, scope),
        "parts": run.parts and tables.parts_table(run, scope),
        "runs": best and len(runs) > 1 and tables.runs_table(run, runs, best, placed),
        "epochs": tables.epochs_table(run),
        "attempts": tables.attempts_table(run.attempts, placed),
    }
    return render_page(request, "spend/job.html", context | _curves(request, runs, best) | _finish(request, runs))


def _curves(request: HttpRequest, runs: Sequence[Run], best: Run | None) -> dict[str, object]:
    run, currency = runs[0], organisation_of(request).currency
    units = units_of(run) or ["steps" if run.by_steps else "epochs"]
    lot, called = charts.LOTS[unit := chosen(request, "per", units)]
    return {
        "units": units,
        "unit": unit,
        "called": called,
        "all_in": all_in(run, unit, lot),
        "chart": charts.cost_chart(run, best, unit, currency),
        "overruns": tables.overruns_table(run, overruns(run), currency),
        "loss_chart": charts.loss_chart(runs, currency),
        "overlay_chart": charts.overlay_chart(runs, unit, currency),
    }


def _finish(request: HttpRequest, runs: Sequence[Run]) -> dict[str, object]:
    """The number of epochs is the reader's, or else the spec's, or else that of the runs that succeeded."""
    run, form = runs[0], PlanForm(request.GET)
    if run.job.state == State.SUCCEEDED or run.median_epoch_cost is None or run.figures.unpriced:
        return {}
    plans = {
        "": form.cleaned_data["epochs"] if form.is_valid() else None,
        "as its spec says": import_string(settings.PLANNED_EPOCHS)(run.job),
        "as the runs that succeeded did": usual_epochs(runs),
    }
    planned_by, planned = next((plan for plan in plans.items() if plan[1]), ("", None))
    finish = planned and to_finish(run, planned)
    return {"may_finish": True, "plan": form, "planned": planned, "planned_by": planned_by, "finish": finish}


urlpatterns = [path("jobs/<escaped:job>", job, name="job")]
