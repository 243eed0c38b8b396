"""Thermal events."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from operator import attrgetter

from telemetry.draw import ThermalEvent
from telemetry.store.days import episodes_read


def thermal_events(hosts: Collection[str] | None, start_ms: int, end_ms: int) -> list[ThermalEvent]:
    """The events that touch a window, in order of their start. They are cut only where the window's days end."""
    events = events_merged(
        ThermalEvent(host.name, device, start, end, kind, peak)
        for host, device, (kind, start, end, peak) in episodes_read(hosts, start_ms, end_ms)
    )
    return [event for event in events if event.start_ms < end_ms and event.end_ms >= start_ms]


def events_merged(pieces: Iterable[ThermalEvent]) -> list[ThermalEvent]:
    """With a device's events of one kind made one where they touch, in order of their start."""
    events: list[ThermalEvent] = []
    meter = attrgetter("host", "device", "kind")
    for piece in sorted(pieces, key=attrgetter("host", "device", "kind", "start_ms")):
        if events and meter(last := events[-1]) == meter(piece) and piece.start_ms <= last.end_ms:
            peaks = [each.peak_celsius for each in (last, piece) if each.peak_celsius is not None]
            events[-1] = replace(last, end_ms=max(piece.end_ms, last.end_ms), peak_celsius=max(peaks, default=None))
        else:
            events.append(piece)
    return sorted(events, key=attrgetter("start_ms"))
