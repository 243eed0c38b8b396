"""Submitting jobs, and cancelling them."""

import json

import yaml
from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from gridcost.accounts.models import Team
from gridcost.accounts.roles import Actor, Permission
from gridcost.web.access import actor_of, requires
from gridcost.web.forms import posted, refusals_shown_on
from gridcost.web.scope import job_named
from scheduler import services
from scheduler.loading.stocks import dispatched_pools
from scheduler.models import Submission
from scheduler.spec import spec_read


class SpecForm(forms.Form):
    spec = forms.CharField(
        label="Job spec",
        strip=False,
        widget=forms.Textarea({"rows": 12, "spellcheck": "false"}),
        help_text="YAML or JSON. You may add workload, epochs, max_cost_per_epoch, deadline, priority, preemption, "
        "project, image, precision, memory, sites, affinity and stages.",
    )


@requires(Permission.SUBMIT_JOBS)
def submit(request: HttpRequest) -> HttpResponse:
    actor, quotes = actor_of(request), None
    form = SpecForm(posted(request), initial={"spec": _first_spec(actor, request.GET.get("like"))})
    if form.is_valid():
        with refusals_shown_on(form):
            spec = spec_read(form.cleaned_data["spec"])
            if "quote" not in request.POST:
                messages.success(request, f"Submitted {services.job_submit(spec, actor).name}.")
                return redirect("queue")
            quotes = services.job_quote(spec, actor)
    return render(request, "scheduler/submit.html", {"form": form, "quotes": quotes})


@requires(Permission.SUBMIT_JOBS)
@require_POST
def cancel(request: HttpRequest, job: str) -> HttpResponse:
    actor = actor_of(request)
    return redirect("job", services.job_cancel(job_named(actor, job), actor).name)


def _first_spec(actor: Actor, like: str | None) -> str:
    """An earlier job's spec, or else one that fits this installation."""
    if like and (earlier := Submission.objects.filter(job=job_named(actor, like)).first()):
        fields = json.loads(earlier.spec)
        fields = {"name": fields["name"], "team": fields["team"]} | fields
    else:
        team = actor.team or Team.objects.order_by("name").first()
        models = dispatched_pools().values_list("rates__model", "hosts__model").first() or ()
        fields = {"name": "my-run", "team": team.name if team else "my-team", "command": ["python", "train.py"]}
        fields |= {"hardware": [f"{next(filter(None, models), 'h100')}:1"], "max_runtime": "1h"}
    return yaml.safe_dump(fields, sort_keys=False, default_flow_style=None, allow_unicode=True, width=100)


urlpatterns = [
    path("queue/submit", submit, name="job-submit"),
    path("queue/cancel/<escaped:job>", cancel, name="job-cancel"),
]
