"""From a device's temperatures and throttling to its thermal events."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from telemetry.curves import gaps
from telemetry.meters import Floats, Ints, Mask
from telemetry.samples import Series, true_runs
from telemetry.times import Interval, united

THERMAL_REASONS = 0x20 | 0x40
"""NVIDIA's software and hardware thermal slowdowns. The other bits mean idle, a power cap or a clock setting."""
_LIMITS_CELSIUS = {r"A100|A800": 85.0, r"AMD|Instinct|\bMI\d": 100.0, "": 87.0}


class DeviceHeat(NamedTuple):
    temperature: Series | None
    limit: Series | None
    reasons: Series | None
    throttled_seconds: Series | None


class Episode(NamedTuple):
    kind: Literal["throttled", "over_limit"]
    start_ms: int
    end_ms: int
    peak_celsius: float | None


@lru_cache(256)
def usual_limit_celsius(model_name: str) -> float:
    """For a device that does not report its own."""
    return next(limit for pattern, limit in _LIMITS_CELSIUS.items() if re.search(pattern, model_name))


def limits_celsius(heat: DeviceHeat, times: Ints, usual_limit: float) -> Floats | float:
    return np.interp(times, *heat.limit) if heat.limit else usual_limit


def episodes(heat: DeviceHeat, usual_limit: float, start_ms: int, end_ms: int) -> Iterator[Episode]:
    """The events in a window, clipped to it. One lasts from its first hot sample to the first that is not."""
    kinds: dict[Literal["throttled", "over_limit"], list[Interval]] = {
        "throttled": _throttled(heat),
        "over_limit": _over_limit(heat, usual_limit),
    }
    for kind, intervals in kinds.items():
        for start, end in intervals:
            if start < end_ms and (end > start_ms or start >= start_ms):
                start, end = max(start, start_ms), min(end, end_ms)
                during = heat.temperature.within(start, end).values if heat.temperature else np.empty(0)
                yield Episode(kind, start, end, float(during.max()) if len(during) else None)


def _throttled(heat: DeviceHeat) -> list[Interval]:
    intervals = []
    if heat.reasons:
        intervals += _while(heat.reasons.times, heat.reasons.values.astype(np.int64) & THERMAL_REASONS != 0)
    if heat.throttled_seconds:
        times, seconds = heat.throttled_seconds
        intervals += _while(times, np.append(seconds[1:] > seconds[:-1], False))
    return united(intervals)


def _over_limit(heat: DeviceHeat, usual_limit: float) -> list[Interval]:
    if not heat.temperature:
        return []
    times, celsius = heat.temperature
    return _while(times, celsius > limits_celsius(heat, times, usual_limit))


def _while(times: Ints, hot: Mask) -> list[Interval]:
    if not hot.any():
        return []
    lasting = hot[:-1].copy()
    lasting[gaps(np.diff(times))] = False
    starts, stops = true_runs(lasting)
    moments = times[hot & ~np.append(lasting, False)].tolist()
    return united([*zip(times[starts].tolist(), times[stops].tolist(), strict=True), *((at, at) for at in moments)])
