"""Power and heat: every rack at a glance, and one rack with its hosts."""

from collections.abc import Mapping

from django.http import Http404, HttpRequest, HttpResponseBase
from django.urls import path
from django.utils import timezone

from gridcost.accounts.roles import Permission
from gridcost.clock import DAY
from gridcost.plant import selectors
from gridcost.plant.layout import Layout, Place
from gridcost.plant.present import present_read
from gridcost.plant.standings import Standing, worst_first
from gridcost.web.access import actor_of, requires
from gridcost.web.addresses import chosen
from gridcost.web.charts import Chart
from gridcost.web.columns import Number, Text
from gridcost.web.context import organisation_of
from gridcost.web.downloads import render_page
from gridcost.web.monitoring import racks as parts
from gridcost.web.monitoring.rack_charts import Course, heat_calendar, heat_chart, power_chart
from gridcost.web.monitoring.windows import is_pending, period_of
from gridcost.web.navigation import Link, Section
from gridcost.web.periods import Period
from gridcost.web.scope import Scope
from gridcost.web.tables import Table

_CALENDAR_RACKS = 12
_HOURLY_DAYS, _HOURLY_HOST_DAYS = 31, 1000  # A rack's course is drawn by the hour up to both, and then by the day.


@requires(Permission.READ_ALL)
def racks(request: HttpRequest) -> HttpResponseBase:
    scope, layout = Scope(actor_of(request), period_of(request), {}), Layout()
    period, present = scope.period, present_read(layout, timezone.now())
    worst, url_of = selectors.racks_read(layout, *period), parts.rack_urls(period)
    _, paid = selectors.paid_while_throttled(layout, *period)
    # A period in the past is asked for to see how racks stood then.
    views = ["now", "worst"] if period.last >= timezone.localdate() else ["worst", "now"]
    view = chosen(request, "map", views) if present.racks else "worst"
    by_rack, by_site = (
        (present.racks, present.sites) if view == "now" else (worst, selectors.sites_read(layout, *period))
    )
    rows = worst_first(worst.values())
    columns = [
        Text("Rack", lambda row: parts.rack_name(row.place), lambda row: url_of(row.place)),
        Text("Site", "place.site"),
        *parts.period_columns(rows, lambda row: paid.get(row.place), lambda row: url_of(row.place)),
    ]
    context = {
        "scope": scope,
        "is_pending": is_pending(period),
        "view": view,
        "has_present": bool(present.racks),
        "sites": parts.site_maps(_silent(layout, worst) | by_rack, by_site, url_of) if worst or by_rack else [],
        "kw_now": _total([site.watts for site in present.sites.values()], 1000),
        "troubled": [rack for rack in worst_first(by_rack.values()) if rack.troubles],
        "throttled_hours": _total([row.throttled_seconds for row in rows], 3600),
        "paid": selectors.paid_together(paid.values()),
        "calendar": _calendar(worst, period),
        "racks": Table("racks", columns, rows, empty="No power or heat was read in this period.", page_size=15),
    }
    return render_page(request, "telemetry/racks.html", context)


@requires(Permission.READ_ALL)
def rack(request: HttpRequest) -> HttpResponseBase:
    place, layout = Place(request.GET.get("site", ""), request.GET.get("rack", "")), Layout()
    scope, present = Scope(actor_of(request), period_of(request), {}), present_read(layout, timezone.now())
    period, names = scope.period, layout.hosts_in(place)
    worst, now = selectors.racks_read(layout, *period, only=place).get(place), present.racks.get(place)
    if not (names or worst or now or place == Place()):
        raise Http404("There is no such rack.")
    paid, by_rack = selectors.paid_while_throttled(layout, *period)
    course, is_hourly = _course(request, layout, place, period)

    def events_url(host: Standing) -> str:
        return scope.url("thermal", host=host.host)

    blank = {name: Standing(place=place, host=name) for name in names}
    rows = worst_first((blank | selectors.hosts_read(layout, *period, place)).values())
    inlet = Number("Inlet now, °C", lambda row: present.hosts.get(row.host, row).inlet_celsius)
    columns = [
        Text("Host", "host", events_url),
        *parts.period_columns(rows, lambda row: paid.get(row.host), events_url, inlet),
    ]
    context = {
        "scope": scope,
        "is_pending": is_pending(period),
        "place": place,
        "now": now and parts.tile_of(now),
        "inlet_celsius": now and now.inlet_celsius,
        "worst": worst and parts.tile_of(worst),
        "throttled_hours": worst and _total([worst.throttled_seconds], 3600),
        "paid": by_rack.get(place, selectors.Paid()),
        "tiles": [parts.tile_of(host, name, events_url(host)) for name in names if (host := present.hosts.get(name))],
        "is_hourly": is_hourly,
        "power": power_chart(course, layout.rack_watts.get(place)),
        "heat": heat_chart(course),
        "hosts": Table("hosts", columns, rows, empty="No host names this rack.", page_size=25),
    }
    return render_page(request, "telemetry/rack.html", context)


def _silent(layout: Layout, worst: Mapping[Place, Standing]) -> dict[Place, Standing]:
    """A rack that sends nothing keeps its place on the map."""
    places = {place for place in layout.places.values() if place and place.rack} | worst.keys()
    return {place: Standing(place=place) for place in places}


def _calendar(worst: Mapping[Place, Standing], period: Period) -> Chart | None:
    margins = {place: rack.margin_celsius for place, rack in worst.items() if rack.margin_celsius is not None}
    hottest = sorted(margins, key=lambda place: (margins[place], place))[:_CALENDAR_RACKS]
    cells = selectors.rack_days(hottest, *period).values_list("site", "rack", "day", "peak_celsius", "margin_celsius")
    return heat_calendar(hottest, cells, period)


def _course(request: HttpRequest, layout: Layout, place: Place, period: Period) -> tuple[Course, bool]:
    """And whether it is by the hour."""
    start = period.start
    length = (min(period.end, timezone.localdate() + DAY) - start).days
    if length <= _HOURLY_DAYS and length * len(layout.hosts_in(place)) <= _HOURLY_HOST_DAYS:
        found = selectors.rack_hours(layout, place, start, start + length * DAY, organisation_of(request).zone)
        return Course.hourly(found), True
    return Course.daily(list(selectors.rack_days([place], *period))), False


def _total(values: list[float | None], unit: int) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / unit if known else None


urlpatterns = [path("racks", racks, name="racks"), path("racks/rack", rack, name="rack-detail")]
NAVIGATION = [Link("Power and heat", "racks", Section.GRID, order=20)]
