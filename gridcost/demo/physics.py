"""What a sample host's sensors read, given what runs on it. History and the live feed share it. Pure."""

from collections.abc import Iterable
from datetime import datetime
from math import pi
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from gridcost.demo.calendar import RACK_HOT_FROM, Calendar
from gridcost.demo.grid import HOT_RACK, Host

Floats = NDArray[np.float64]

WELL_FED = 0.94
THROTTLED_PACE = 0.7
THERMAL_SLOWDOWN = 0x20  # NVIDIA's bit for it.
_ROOM_CELSIUS = {"oslo": 20, "dallas": 21}
_LOAD_RISE_CELSIUS, _THROTTLING_INLET_CELSIUS = 47, 38.5
_HOTTEST_HOUR_UTC = 21  # Mid-afternoon in Dallas.


class Stay(NamedTuple):
    """A job's time on a host. With no devices, it has them all."""

    host: str
    devices: tuple[int, ...]
    start: datetime
    end: datetime
    busy: float = WELL_FED


class Sensors(NamedTuple):
    """The first four have a row for each device, or one for a CPU host's processors. Columns are times."""

    percent: Floats
    watts: Floats
    celsius: Floats
    throttle_reasons: Floats
    host_watts: Floats
    inlet_celsius: Floats


def sensors_read(host: Host, stays: Iterable[Stay], times_s: Floats, calendar: Calendar) -> Sensors:
    machine, busy = host.machine, _busy(host, stays, times_s)
    noise = np.random.default_rng([crc32(host.name.encode()), int(times_s[0])])
    busy = np.clip(busy * noise.normal(1, 0.025, busy.shape), 0, 1)
    inlet = inlet_celsius(host, times_s, calendar)
    throttled = (inlet > _THROTTLING_INLET_CELSIUS) & (busy > 0.6)
    watts = machine.idle_watts + (machine.busy_watts - machine.idle_watts) * busy * np.where(throttled, 0.85, 1)
    downwind = np.arange(len(busy))[:, None] % 4  # Cards further back breathe warmer air.
    celsius = inlet + 3 + _LOAD_RISE_CELSIUS * busy + 0.7 * downwind + noise.normal(0, 0.4, busy.shape)
    host_watts = machine.base_watts + 1.05 * watts.sum(axis=0)  # The fans and the supplies take their share.
    return Sensors(100 * busy, watts, celsius, np.where(throttled, THERMAL_SLOWDOWN, 0.0), host_watts, inlet)


def inlet_celsius(host: Host, times_s: Floats, calendar: Calendar) -> Floats:
    """Once its cooling has failed, the hot rack is warm all day, and too warm in the afternoon."""
    afternoon = np.cos((times_s / 3600 - _HOTTEST_HOUR_UTC) * 2 * pi / 24)
    failed = (times_s >= calendar.at(RACK_HOT_FROM).timestamp()) & (host.rack == HOT_RACK)
    inlet: Floats = _ROOM_CELSIUS[host.site] + afternoon + failed * (14.5 + 6 * np.maximum(afternoon, 0))
    return inlet


def throttled_share(host: Host, start: datetime, end: datetime, calendar: Calendar) -> float:
    if host.rack != HOT_RACK:
        return 0
    times_s = np.linspace(start.timestamp(), end.timestamp(), 12)
    return float((inlet_celsius(host, times_s, calendar) > _THROTTLING_INLET_CELSIUS).mean())


def _busy(host: Host, stays: Iterable[Stay], times_s: Floats) -> Floats:
    busy = np.zeros((host.machine.devices or 1, len(times_s)))
    for stay in stays:
        if stay.host == host.name:
            first, stop = times_s.searchsorted([stay.start.timestamp(), stay.end.timestamp()])
            busy[list(stay.devices) or slice(None), first:stop] = stay.busy
    return busy
