"""From an empty installation to a first cost."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from gridcost.accounts.models import Role, Token
from gridcost.accounts.roles import Permission
from gridcost.fleet.models import Host, Rate
from gridcost.jobs.models import Job
from gridcost.ledger.figures import Use
from gridcost.ledger.models import DayTotal
from gridcost.web.access import requires
from gridcost.web.addresses import origin_of
from gridcost.web.navigation import Link, Section

PRICE_TABLES = {
    "sites": "Each site’s time zone, PUE and price of electricity",
    "hosts": "The machines that you own, with their purchase prices",
    "rates": "The price of a chip-hour in each pool that you rent",
}
USE_TABLES = {"jobs": "A row for each run: who held what, and when", "epochs": "When each epoch began and ended"}


@requires(Permission.IMPORT)
def start(request: HttpRequest) -> HttpResponse:
    done = {
        "prices": Rate.objects.exists() or Host.objects.exclude(purchase_price=None).exists(),
        "jobs": Job.objects.exists(),
        "telemetry": Host.objects.exclude(first_reading=None).exists(),
        "cost": DayTotal.objects.filter(use=Use.JOB, amount__gt=0).exists(),
    }
    context = {
        "done": done,
        "price_tables": PRICE_TABLES,
        "use_tables": USE_TABLES,
        "origin": origin_of(request),
        "has_token": Token.objects.filter(role=Role.INGEST, revoked=None).exists(),
    }
    return render(request, "start/start.html", context)


urlpatterns = [path("start", start, name="start")]
NAVIGATION = [Link("Get started", "start", Section.SETUP, order=0)]
