"""Where jobs ran, and the thermal events that they met there."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from gridcost.clock import HOUR_MS, to_ms
from gridcost.jobs.models import Holding
from gridcost.storage import among
from telemetry.draw import ThermalEvent
from telemetry.selectors import thermal_events

_LONG_MS = 48 * HOUR_MS


class Stay(NamedTuple):
    """An attempt's time on one host."""

    host: str
    start_ms: int
    end_ms: int
    chips: float
    devices: list[int]  # None named: it may have been on any.
    heard_since_ms: int  # The host's first reading. With none, it is the stay's end.
    events: Sequence[ThermalEvent] = ()  # On its devices, cut to its time.


def stays_of(jobs: Collection[int]) -> dict[int, list[Stay]]:
    """By job id, in order of their start."""
    held = Holding.objects.filter(attempt__job__in=among(jobs), host__isnull=False)
    fields = ("attempt__job", "host__name", "attempt__start", "attempt__end", "chips", "devices", "host__first_reading")
    found = [
        (job, Stay(host, to_ms(start), to_ms(end), chips, devices, to_ms(heard_since or end)))
        for job, host, start, end, chips, devices, heard_since in held.values_list(*fields).order_by(fields[2], "pk")
        if start and end
    ]
    events = _events(stay for _, stay in found)
    stays = defaultdict(list)
    for job, stay in found:
        stays[job].append(stay._replace(events=_met(stay, events[stay.host])) if stay.host in events else stay)
    return dict(stays)


def _events(stays: Iterable[Stay]) -> Mapping[str, list[ThermalEvent]]:
    """By host. Events are read by host and day, so the few hosts of long jobs are read apart from the rest."""
    spans: dict[str, tuple[int, int]] = {}
    for stay in stays:
        start_ms, end_ms = spans.get(stay.host, (stay.start_ms, stay.end_ms))
        spans[stay.host] = min(start_ms, stay.start_ms), max(end_ms, stay.end_ms)
    events = defaultdict(list)
    for long in (False, True):
        if hosts := {host: span for host, span in spans.items() if (span[1] - span[0] > _LONG_MS) == long}:
            starts, ends = zip(*hosts.values(), strict=True)
            for event in thermal_events(set(hosts), min(starts), max(ends)):
                events[event.host].append(event)
    return events


def _met(stay: Stay, events: Iterable[ThermalEvent]) -> list[ThermalEvent]:
    return [
        replace(event, start_ms=max(event.start_ms, stay.start_ms), end_ms=min(event.end_ms, stay.end_ms))
        for event in events
        if event.start_ms < stay.end_ms and event.end_ms >= stay.start_ms
        if not stay.devices or event.device in stay.devices
    ]
