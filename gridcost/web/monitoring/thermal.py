"""Thermal events, with the jobs that held each device. An engineer has those of their team's jobs, and no others."""

from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Aggregate, Count, F, FloatField, Func, Max, OuterRef, QuerySet, Subquery

from gridcost.accounts.roles import Actor
from gridcost.clock import DAY, from_ms
from gridcost.jobs.models import Job
from gridcost.plant.models import HeatEvent, HeatShare


class _Seconds(Func):
    template = "extract(epoch FROM %(expressions)s)::float8"
    output_field = FloatField()


class _SecondsInAny(Aggregate):
    """A device is often throttled and over its limit at once, and that time counts once."""

    template = """coalesce((
        SELECT extract(epoch FROM sum(upper(span) - lower(span)))
        FROM unnest(range_agg(tstzrange(%(expressions)s))) span
    ), 0)::float8"""
    output_field = FloatField()


def events_of(actor: Actor, start_ms: int, end_ms: int, *, host: str = "", job: Job | None = None) -> QuerySet[Any]:
    """Those that touch the time, whole, with their `seconds` and `jobs`; the latest first."""
    start, end = from_ms(start_ms), from_ms(end_ms)
    events = HeatEvent.objects.filter(end__gte=start, start__lt=end, **{"host": host} if host else {})
    shares = HeatShare.objects.filter(**{"job": job} if job else {})
    if actor.team:
        shares = shares.alias(team=_of_job("team")).filter(team=actor.team.pk)
    same = {name: OuterRef(name) for name in ("host", "device", "kind")}
    own = shares.filter(**same, start__gte=OuterRef("start"), start__lte=OuterRef("end"))
    jobs = ArraySubquery(
        own.annotate(name=_of_job("name")).exclude(name=None).values("name").distinct().order_by("name")
    )
    if actor.team or job:
        # From each share to its event. The other way, all of a device's events are compared with all of its shares.
        whole = (
            HeatEvent.objects.filter(**same, end__gte=OuterRef("end"))
            .filter(start__lte=OuterRef("start"))
            .order_by("end")
            .values("pk")[:1]
        )
        during = shares.filter(day__range=((start - DAY).date(), (end + DAY).date()), end__gte=start, start__lt=end)
        events = events.filter(pk__in=during.annotate(event=Subquery(whole)).values("event"))
    return events.annotate(seconds=_Seconds(F("end") - F("start")), jobs=jobs).order_by(
        "-start", "-host", "-device", "-kind"
    )


def _of_job(field: str) -> Subquery:
    """Looked up one by one, since a join may be planned to walk the index of millions of jobs for each event."""
    return Subquery(Job.objects.filter(pk=OuterRef("job")).values(field))


def devices_of(events: QuerySet[Any]) -> list[Any]:
    """Each with its `events`, its `hot_seconds` and its `hottest` reading; the longest affected first."""
    figures = {"events": Count("*"), "hot_seconds": _SecondsInAny("start", "end"), "hottest": Max("peak_celsius")}
    devices = events.values("host", "device").annotate(**figures).order_by("-hot_seconds", "host", "device")
    return list(devices.values_list("host", "device", *figures, named=True))
