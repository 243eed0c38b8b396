"""What the database says of the demo. It keeps no state of its own but the day on which it was made."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import Max, OuterRef, Q, Subquery
from django.db.models.functions import Greatest

from gridcost.accounts.models import Organisation
from gridcost.demo.calendar import Calendar
from gridcost.demo.grid import HOSTS
from gridcost.demo.lanes import Lane
from gridcost.demo.physics import Stay
from gridcost.fleet.models import Host
from gridcost.jobs.models import Attempt, Holding
from scheduler.models import SimulatedRun


def calendar_of(organisation: Organisation) -> Calendar | None:
    return Calendar(organisation.sample_since, organisation.zone) if organisation.sample_since else None


def last_reading() -> datetime | None:
    """As of the last posting."""
    last: datetime | None = Host.objects.filter(name__in=HOSTS).aggregate(last=Max("last_reading"))["last"]
    return last


def dispatched_stays(since: datetime) -> Iterator[Stay]:
    """Of the dispatcher's attempts, whoever submitted them, that run at some time after `since`."""
    runs = SimulatedRun.objects.filter(end__gte=since)
    spans = {name: (start, end) for name, start, end in runs.values_list("name", "start", "end")}
    holdings = Holding.objects.filter(attempt__launch__name__in=spans, host__isnull=False)
    for name, host, devices in holdings.values_list("attempt__launch__name", "host__name", "devices"):
        yield Stay(host, tuple(devices), *spans[name])


def taken_until(lane: Lane) -> datetime | None:
    """When the lane's last job ends, or the last on its host. A simulated run goes on while GridCost is down."""
    theirs = Q(job__name__startswith=f"{lane.name}-") | Q(holdings__host__name=lane.place)
    due = Subquery(SimulatedRun.objects.filter(name=OuterRef("launch__name")).values("end"))
    last: datetime | None = Attempt.objects.filter(theirs).aggregate(last=Max(Greatest("end", due)))["last"]
    return last
