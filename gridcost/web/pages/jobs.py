"""The list of jobs."""

from zoneinfo import ZoneInfo

from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponseBase
from django.urls import path

from gridcost.accounts.models import Team
from gridcost.accounts.roles import Permission
from gridcost.clock import DAY, midnight
from gridcost.jobs.models import State
from gridcost.jobs.selectors import mentioning, of_team
from gridcost.web.access import actor_of, requires
from gridcost.web.context import organisation_of
from gridcost.web.downloads import render_page
from gridcost.web.forms import DayField
from gridcost.web.job_tables import jobs_table
from gridcost.web.navigation import Link, Section
from gridcost.web.scope import jobs_of


def _teams() -> list[tuple[str, str]]:
    return list(Team.objects.order_by("name").values_list("name", "name"))


class JobFilters(forms.Form):
    q = forms.CharField(label="Name, workload, project or user", required=False, widget=forms.SearchInput)
    team = forms.ChoiceField(choices=lambda: [("", "All"), *_teams()], required=False)
    state = forms.ChoiceField(choices=[("", "All"), *State.choices], required=False)
    first = DayField(label="Started from", required=False)
    last = DayField(label="To", required=False)

    def condition(self, zone: ZoneInfo) -> Q:
        asked = self.cleaned_data
        matching = Q(state=asked["state"]) if asked["state"] else Q()
        if asked.get("team"):
            matching &= of_team(asked["team"])
        if text := asked["q"]:
            matching &= mentioning(text)
        if asked["first"]:
            matching &= Q(start__gte=midnight(asked["first"], zone))
        if asked["last"]:
            matching &= Q(start__lt=midnight(asked["last"] + DAY, zone))
        return matching


@requires(Permission.READ)
def jobs(request: HttpRequest) -> HttpResponseBase:
    actor, form = actor_of(request), JobFilters(request.GET)
    if actor.team:
        del form.fields["team"]
    zone = organisation_of(request).zone
    found = jobs_of(actor).filter(form.condition(zone)) if form.is_valid() else jobs_of(actor).none()
    empty = "No job matches." if form.has_changed() else "No job is known yet. Import some, or submit one."
    team = actor.team.name if actor.team else form.cleaned_data.get("team", "")
    return render_page(request, "spend/jobs.html", {"form": form, "jobs": jobs_table(found, team, empty=empty)})


urlpatterns = [path("jobs", jobs, name="jobs")]
NAVIGATION = [Link("Jobs", "jobs", Section.SPEND, order=20)]
