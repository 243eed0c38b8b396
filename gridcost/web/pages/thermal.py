"""Thermal events."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.urls import path, reverse

from gridcost.accounts.roles import Permission
from gridcost.web.access import actor_of, requires
from gridcost.web.addresses import with_query
from gridcost.web.columns import Badge, Duration, Moment, Number, Text
from gridcost.web.context import organisation_of
from gridcost.web.downloads import render_page
from gridcost.web.monitoring.thermal import devices_of, events_of
from gridcost.web.monitoring.windows import is_pending, period_of, window_of
from gridcost.web.navigation import Link, Section
from gridcost.web.scope import Scope, job_named
from gridcost.web.tables import Table


@requires(Permission.READ)
def thermal(request: HttpRequest) -> HttpResponseBase:
    actor, chosen = actor_of(request), {name: request.GET[name] for name in ("host", "job") if request.GET.get(name)}
    job = job_named(actor, chosen["job"]) if "job" in chosen else None
    period = Scope.of(request).period if actor.team else period_of(request)
    events = events_of(actor, *window_of(period, organisation_of(request).zone), host=chosen.get("host", ""), job=job)
    devices = devices_of(events)
    context = {
        "scope": Scope(actor, period, chosen),
        "is_pending": is_pending(period),
        "count": sum(device.events for device in devices),
        "seconds": sum(device.hot_seconds for device in devices),
        "peak_celsius": max((device.hottest for device in devices if device.hottest is not None), default=None),
        "events": _events(events),
        "devices": _devices(request, devices),
    }
    return render_page(request, "telemetry/thermal.html", context)


def _events(events: QuerySet[Any]) -> Table:
    def job_url(event: Any) -> str | None:
        return reverse("job", args=event.jobs) if len(event.jobs) == 1 else None

    columns = [
        Moment("Began", "start", order="start"),
        Duration("Length", "seconds", order="seconds"),
        Badge("What", lambda event: event.kind.replace("_", " "), order="kind"),
        Text("Host", "host", order="host"),
        Text("Device", "device", order="device"),
        Number("Peak °C", "peak_celsius", order="peak_celsius"),
        Text("Jobs", lambda event: ", ".join(event.jobs), job_url),
    ]
    empty = "No device was seen throttling for heat, or over its temperature limit, in this period."
    return Table("events", columns, events, empty=empty, page_size=25)


def _devices(request: HttpRequest, devices: Sequence[Any]) -> Table:
    def host_url(device: Any) -> str:
        return with_query(request, {"host": device.host, "events-page": None, "devices-page": None})

    columns = [
        Text("Host", "host", host_url),
        Text("Device", "device"),
        Number("Events", "events"),
        Duration("Time affected", "hot_seconds"),
        Number("Peak °C", "hottest"),
    ]
    return Table("devices", columns, devices, page_size=8)


urlpatterns = [path("thermal", thermal, name="thermal")]
NAVIGATION = [Link("Thermal events", "thermal", Section.GRID, order=25)]
