"""Reading what the survey keeps. `start` is included and `end` is not."""

from collections.abc import Collection, Iterator
from datetime import date
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from django.db.models import Count, Exists, Max, Min, Q, QuerySet, Sum

from gridcost.clock import DAY, days
from gridcost.plant.days import hour_starts_ms, place_hours, stored_hours
from gridcost.plant.hours import Hours
from gridcost.plant.layout import Layout, Place
from gridcost.plant.models import HeatShare, MeterDay, RackDay, SiteDay, Survey, Unsurveyed
from gridcost.plant.standings import Standing, worst_first
from telemetry.models import Subject

_WORST: dict[str, Any] = {
    "watts": Max("peak_watts"),
    "celsius": Max("peak_celsius"),
    "margin_celsius": Min("margin_celsius"),
    **{name: Sum(name) for name in ("throttled_seconds", "kwh", "sent_bytes")},
}
_WORST_METERED = _WORST | {"metered_kwh": Sum("metered_kwh")}


class Paid(NamedTuple):
    """What jobs paid for devices while those were throttled. A throttled device still works, only more slowly."""

    amount: int = 0
    unpriced: bool = False


def racks_in_trouble(today: date) -> list[Standing]:
    """Those that throttled, ran hot or came near their power limit today or yesterday, the worst first."""
    return [rack for rack in worst_first(racks_read(Layout(), today - DAY, today + DAY).values()) if rack.troubles]


def racks_read(layout: Layout, start: date, end: date, only: Place | None = None) -> dict[Place, Standing]:
    rows = _during(RackDay, start, end).filter(**only._asdict() if only else {})
    found = {Place(*key): worst for key, worst in _worst(rows, ("site", "rack"), _WORST_METERED)}
    return {at: Standing(place=at, limit_watts=layout.rack_watts.get(at), **worst) for at, worst in found.items()}


def sites_read(layout: Layout, start: date, end: date) -> dict[str, Standing]:
    found = _worst(_during(SiteDay, start, end), ("site",), _WORST_METERED)
    return {
        site: Standing(place=Place(site), limit_watts=layout.site_watts.get(site), **worst) for (site,), worst in found
    }


def hosts_read(layout: Layout, start: date, end: date, place: Place) -> dict[str, Standing]:
    rows = _during(MeterDay, start, end).filter(kind="host", name__in=layout.hosts_in(place))
    return {host: Standing(place=place, host=host, **worst) for (host,), worst in _worst(rows, ("name",), _WORST)}


def rack_days(places: Collection[Place], start: date, end: date) -> QuerySet[RackDay]:
    wanted = Q(*(Q(**place._asdict()) for place in places), _connector=Q.OR)
    return _during(RackDay, start, end).filter(wanted).order_by("day") if places else RackDay.objects.none()


def rack_hours(layout: Layout, place: Place, start: date, end: date, zone: ZoneInfo) -> Iterator[tuple[range, Hours]]:
    """For each day that has any, its hours' starts and their figures."""
    meters = Q(kind="host", name__in=layout.hosts_in(place)) | Q(kind="rack", name=place.rack)
    for day, found in stored_hours(list(days(start, end)), zone, meters).items():
        if found:
            meter = found.pop(("rack", place.rack), None)
            yield hour_starts_ms(day, zone), place_hours(list(found.values()), meter)


def paid_while_throttled(layout: Layout, start: date, end: date) -> tuple[dict[str, Paid], dict[Place, Paid]]:
    """By host, and by rack."""
    shares = _during(HeatShare, start, end).filter(kind="throttled")
    sums = shares.values_list("host").annotate(paid=Sum("amount", default=0), blank=Count("pk", filter=Q(amount=None)))
    by_host = {host: Paid(int(amount), bool(blank)) for host, amount, blank in sums}
    return by_host, {place: paid_together(hosts) for place, hosts in layout.grouped(by_host, ())[0].items()}


def paid_together(parts: Collection[Paid]) -> Paid:
    return Paid(sum(part.amount for part in parts), any(part.unpriced for part in parts))


def sent_bytes(start: date, end: date) -> dict[str, float]:
    """By site."""
    return dict(_during(SiteDay, start, end).exclude(sent_bytes=None).values_list("site").annotate(Sum("sent_bytes")))


def first_day_sent(start: date, end: date) -> date | None:
    """The first on which any host reported what it sent."""
    return _during(SiteDay, start, end).exclude(sent_bytes=None).order_by("day").values_list("day", flat=True).first()


def hosts_sent_bytes(start: date, end: date) -> dict[str, float]:
    rows = _during(MeterDay, start, end).filter(kind="host").exclude(sent_bytes=None)
    return dict(rows.values_list("name").annotate(Sum("sent_bytes")))


def last_day() -> date | None:
    """The last that has any reading."""
    return SiteDay.objects.order_by("day").values_list("day", flat=True).last()


def survey_pending(start: date, end: date) -> bool:
    """Whether readings of these days are not yet in their figures."""
    unread = _during(Unsurveyed, start, end).exclude(read_from=None)
    return unread.exists() or Subject.objects.filter(~Exists(Survey.objects.all())).exists()


def _during(model: Any, start: date, end: date) -> QuerySet[Any]:
    rows: QuerySet[Any] = model.objects.filter(day__gte=start, day__lt=end)
    return rows


def _worst(rows: QuerySet[Any], keys: tuple[str, ...], figures: dict[str, Any]) -> Iterator[tuple[Any, dict[str, Any]]]:
    for row in rows.values_list(*keys).annotate(**{f"_{name}": figure for name, figure in figures.items()}):
        yield row[: len(keys)], dict(zip(figures, row[len(keys) :], strict=True))
