"""From telemetry to hosts' days, and from those to racks' and sites'."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from django.db.models import Q

from gridcost.clock import DAY, HOUR_MS, day_of, days, midnight, to_ms
from gridcost.plant.hours import Hours
from gridcost.plant.layout import Layout, Meter
from gridcost.plant.models import MeterDay, RackDay, SiteDay
from gridcost.storage import copy_rows
from telemetry.draw import ThermalEvent
from telemetry.selectors import vitals_read


class Heard(NamedTuple):
    """The thermal events, in pieces, of each host that was read from one instant to another."""

    start_ms: int
    end_ms: int
    events: dict[str, list[ThermalEvent]]


def hour_starts_ms(day: date, zone: ZoneInfo) -> range:
    return range(to_ms(midnight(day, zone)), to_ms(midnight(day + DAY, zone)), HOUR_MS)


def meter_days_write(start: datetime, last: date, layout: Layout, zone: ZoneInfo) -> Heard:
    """Read from the hour of `start` to the end of the last day. What has expired stays as it was surveyed."""
    starts = {day: hour_starts_ms(day, zone) for day in days(day_of(start, zone), last + DAY)}
    edges = np.array([*(ms for hours in starts.values() for ms in hours), starts[last].stop])
    skipped = int(edges.searchsorted(to_ms(start), "right")) - 1
    firsts = {day: int(edges.searchsorted(hours.start)) - skipped for day, hours in starts.items()}
    edges, kept = edges[skipped:], stored_hours(list(starts), zone)
    heard = Heard(int(edges[0]), int(edges[-1]), {})
    for kind in ("host", "rack", "site"):
        for name, vitals in vitals_read(kind, edges):
            if kind == "host":
                heard.events[name] = vitals.events
            hours = Hours.of(vitals, edges, layout.base_watts.get(name, 0))
            for day, first in firsts.items():
                new = hours.part(first, first + len(starts[day]))
                if not np.isnan(new).all():
                    kept[day][kind, name] = new.over(kept[day].get((kind, name), new))
    MeterDay.objects.filter(day__in=starts).delete()
    rows = ((day, *meter, hours.pack(), *hours.peaks()) for day in kept for meter, hours in kept[day].items())
    copy_rows(MeterDay, ("day", "kind", "name", "hours", *Hours._fields), rows)
    return heard


def place_days_write(run: Sequence[date], layout: Layout, zone: ZoneInfo) -> None:
    racks, sites = [], []
    for day, meters in stored_hours(run, zone).items():
        by_rack, by_site = layout.grouped({name: h for (kind, name), h in meters.items() if kind == "host"}, meters)
        racks += [(day, *place, *_peaks(hosts, meters.get(("rack", place.rack)))) for place, hosts in by_rack.items()]
        sites += [(day, site, *_peaks(hosts, meters.get(("site", site)))) for site, hosts in by_site.items()]
    for model, keys, rows in ((RackDay, ("site", "rack"), racks), (SiteDay, ("site",), sites)):
        model.objects.filter(day__in=run).delete()
        copy_rows(model, ("day", *keys, *Hours._fields, "metered_kwh"), rows)


def place_hours(hosts: Sequence[Hours], meter: Hours | None) -> Hours:
    """The hosts' together, but with the power that the place's own meter read, wherever it read any."""
    blank = [Hours(*np.full_like(meter, np.nan))] if meter else []
    together = Hours.together([*hosts, *blank])
    return together._replace(peak_watts=meter.over(together).peak_watts) if meter else together


def _peaks(hosts: Sequence[Hours], meter: Hours | None) -> list[float | None]:
    return [*place_hours(hosts, meter).peaks(), meter.peaks()[1] if meter else None]


def stored_hours(run: Sequence[date], zone: ZoneInfo, *which: Q) -> dict[date, dict[Meter, Hours]]:
    found: dict[date, dict[Meter, Hours]] = {day: {} for day in run}
    lengths = {day: len(hour_starts_ms(day, zone)) for day in run}
    for day, kind, name, blob in MeterDay.objects.filter(*which, day__in=run).values_list(
        "day", "kind", "name", "hours"
    ):
        found[day][kind, name] = Hours.unpack(bytes(blob), lengths[day])
    return found
