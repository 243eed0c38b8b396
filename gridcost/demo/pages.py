"""The tour of the sample grid: what there is to find, and where."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from gridcost.accounts.roles import Permission
from gridcost.demo.budgets import GRANT
from gridcost.demo.grid import HOT_RACK
from gridcost.demo.lanes import GRANTED, IDLE_POOL, LEAKING, STARVED
from gridcost.web.access import actor_of, requires
from gridcost.web.context import organisation_of


@requires(Permission.READ)
def tour(request: HttpRequest) -> HttpResponse:
    if not organisation_of(request).sample_since:
        raise Http404("The tour is of the sample grid. See it with `gridcost up --demo`.")
    team = actor_of(request).team
    stories = {"starved": STARVED, "leaking": LEAKING, "granted": GRANTED}
    own = {name: lane for name, lane in stories.items() if team is None or lane.team == team.name}
    return render(request, "demo/tour.html", {"rack": HOT_RACK, "grant": GRANT, "idle_pool": IDLE_POOL, **own})


urlpatterns = [path("tour", tour, name="tour")]
