"""The tour of the sample grid: what there is to find, and where."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from gridcost.accounts.roles import Permission
from gridcost.demo.budgets import GRANT
from gridcost.demo.grid import HOT_RACK
from gridcost.demo.lanes import IDLE_POOL, LEAKING, STARVED
from gridcost.web.access import requires
from gridcost.web.context import organisation_of


@requires(Permission.READ)
def tour(request: HttpRequest) -> HttpResponse:
    if not organisation_of(request).sample_since:
        raise Http404("The tour is of the sample grid. See it with `gridcost up --demo`.")
    names = {"rack": HOT_RACK, "starved": STARVED, "leaking": LEAKING, "grant": GRANT, "idle_pool": IDLE_POOL}
    return render(request, "demo/tour.html", names)


urlpatterns = [path("tour", tour, name="tour")]
