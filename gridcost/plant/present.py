"""How hosts, racks and sites stand now, by each meter's latest reading."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count

from gridcost.clock import to_ms
from gridcost.plant.layout import Layout, Place
from gridcost.plant.models import HeatEvent
from gridcost.plant.standings import Standing, together
from telemetry.selectors import pulses_read
from telemetry.selectors.vitals import Pulse

FRESH = timedelta(minutes=15)  # An older reading says nothing of now.
_STILL_THROTTLED = timedelta(minutes=2)


@dataclass(frozen=True)
class Present:
    """Only what has been heard from."""

    hosts: dict[str, Standing]
    racks: dict[Place, Standing]
    sites: dict[str, Standing]


def present_read(layout: Layout, now: datetime) -> Present:
    pulses = pulses_read(to_ms(now - FRESH))
    # Some devices tell of throttling only by a counter, which no single reading shows.
    lasting = HeatEvent.objects.filter(kind="throttled", end__gte=now - _STILL_THROTTLED)
    throttled = dict(lasting.values_list("host").annotate(Count("device", distinct=True)))
    hosts = {
        name: _standing(place, pulse, name, layout.base_watts.get(name, 0), throttled.get(name, 0))
        for (kind, name), pulse in pulses.items()
        if kind == "host" and (place := layout.places.get(name, Place()))
    }
    meters = {meter: _standing(Place(), pulse) for meter, pulse in pulses.items() if meter[0] != "host"}
    by_rack, by_site = layout.grouped(hosts, meters)
    return Present(
        hosts,
        {
            place: together(place, found, meters.get(("rack", place.rack)), layout.rack_watts.get(place))
            for place, found in by_rack.items()
        },
        {
            site: together(Place(site), found, meters.get(("site", site)), layout.site_watts.get(site))
            for site, found in by_site.items()
        },
    )


def _standing(place: Place, pulse: Pulse, host: str = "", base_watts: float = 0, throttled: int = 0) -> Standing:
    by_parts = None if pulse.parts_watts is None else pulse.parts_watts + base_watts
    return Standing(
        place=place,
        host=host,
        watts=by_parts if pulse.whole_watts is None else pulse.whole_watts,
        celsius=pulse.celsius,
        margin_celsius=pulse.margin_celsius,
        inlet_celsius=pulse.inlet_celsius,
        throttled_devices=max(pulse.throttled_devices, throttled),
    )
