"""Figures by the hour, and how they add up. Pure."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gridcost.ledger.model.energy import JOULES_PER_KWH
from telemetry import codec
from telemetry.draw import ThermalEvent
from telemetry.meters import Floats, Ints
from telemetry.selectors.vitals import Vitals


class Hours(NamedTuple):
    """Named as in `models.Peaks`, each with a figure for each hour. NaN is "not measured"."""

    peak_watts: Floats
    kwh: Floats
    peak_celsius: Floats
    margin_celsius: Floats
    throttled_seconds: Floats
    sent_bytes: Floats

    @staticmethod
    def of(vitals: Vitals, edges_ms: Ints, base_watts: float) -> "Hours":
        """Where only a host's parts are metered, `base_watts` stands in for the rest of it."""
        by_parts = np.isnan(vitals.whole_joules)
        seconds = np.where(by_parts, vitals.parts_seconds, vitals.whole_seconds)
        joules = np.where(by_parts, vitals.parts_joules + base_watts * seconds, vitals.whole_joules)
        throttled = _throttled_seconds(vitals.events, edges_ms)
        throttled[(throttled == 0) & np.isnan(vitals.celsius)] = np.nan
        heat = vitals.celsius, vitals.margin_celsius, throttled
        return Hours(joules / seconds, joules / JOULES_PER_KWH, *heat, vitals.sent_bytes)

    @staticmethod
    def together(parts: Sequence["Hours"]) -> "Hours":
        watts, kwh, celsius, margin, throttled, sent = np.array(parts).transpose(1, 0, 2)
        return Hours(
            _sum(watts), _sum(kwh), np.fmax.reduce(celsius), np.fmin.reduce(margin), _sum(throttled), _sum(sent)
        )

    @staticmethod
    def unpack(blob: bytes, hours: int) -> "Hours":
        """A day that was stored under another time zone may have been longer or shorter."""
        return Hours(*codec.columns_unpack(blob).view(np.float64)).part(0, hours)

    def pack(self) -> bytes:
        return codec.columns_pack(self)

    def part(self, first: int, stop: int) -> "Hours":
        """From one hour up to another, either of which may lie outside."""
        part, low, high = np.full((len(self), stop - first), np.nan), max(first, 0), min(stop, len(self.kwh))
        part[:, low - first : max(high - first, 0)] = [row[low:high] for row in self]
        return Hours(*part)

    def over(self, other: "Hours") -> "Hours":
        """These where they are measured, and the other's elsewhere."""
        return Hours(*np.where(np.isnan(self), other, self))

    def peaks(self) -> list[float | None]:
        """Over all the hours."""
        worst = np.fmax.reduce(self.peak_celsius), np.fmin.reduce(self.margin_celsius)
        kwh, throttled, sent = _sum(np.array([self.kwh, self.throttled_seconds, self.sent_bytes]).T)
        return known([np.fmax.reduce(self.peak_watts), kwh, *worst, throttled, sent])


def known(values: Iterable[float]) -> list[float | None]:
    return [float(value) if value == value else None for value in values]


def _sum(rows: Floats) -> Floats:
    unknown = np.isnan(rows)
    return np.where(unknown.all(axis=0), np.nan, np.where(unknown, 0, rows).sum(axis=0))


def _throttled_seconds(events: Iterable[ThermalEvent], edges_ms: Ints) -> Floats:
    seconds = np.zeros(len(edges_ms) - 1)
    for event in (event for event in events if event.kind == "throttled"):
        first, stop = edges_ms.searchsorted((event.start_ms + 1, event.end_ms))
        seconds[first - 1 : stop] += np.diff(edges_ms[first - 1 : stop + 1].clip(event.start_ms, event.end_ms)) / 1000
    return seconds
