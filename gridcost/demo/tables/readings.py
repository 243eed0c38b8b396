"""The tables of readings, for the time that no live telemetry covers."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import numpy as np

from gridcost.demo.calendar import Calendar
from gridcost.demo.grid import HOSTS, HOT_RACK, Host
from gridcost.demo.physics import Floats, Sensors, Stay, sensors_read

# Among frequent samples, a few that are an hour apart would read as gaps. So a short stretch is filled more closely.
_SHORT_S, _SHORT_STEP_S, _STEP_S = 6 * 3600, 300, 3600
_DETAILED_FROM = -35  # Earlier days have power alone, which is all that their costs need, and so load sooner.
# This host sent nothing between these days, which gives the data health page an estimate to show.
_SILENT_HOST, _SILENT_DAYS = "oslo-h100-05", (-20, -17)


def readings_tables(stays: Sequence[Stay], calendar: Calendar, since: datetime, now: datetime) -> dict[str, str]:
    """From after `since` to `now` itself. Only nvidia-smi's log can tell of throttling."""
    readings, log = ["time,host,device,metric,value\n"], ["time,host,device,throttle_reasons\n"]
    every_s = _moments_s(since.timestamp(), now.timestamp())
    texts = np.array([datetime.fromtimestamp(each, UTC).isoformat() for each in every_s])
    for host in HOSTS.values():
        if not (heard := _heard(host, every_s, calendar)):
            continue
        times, sensors = texts[heard].tolist(), sensors_read(host, stays, every_s[heard], calendar)
        detailed = slice(every_s[heard].searchsorted(calendar.at(_DETAILED_FROM).timestamp()), None)
        for device, metric, values in _series(host, sensors, detailed):
            readings.append(_lines(times, f"{host.name},{device},{metric}", values.round().astype(int).tolist()))
        for index, masks in enumerate(sensors.throttle_reasons[:, detailed] if host.rack == HOT_RACK else ()):
            log.append(_lines(times, f"{host.name},{index}", list(map(hex, masks.astype(int)))))
    return {"readings": "".join(readings), "nvidia-smi": "".join(log)}


def _moments_s(since_s: float, now_s: float) -> Floats:
    step_s = _SHORT_STEP_S if now_s - since_s < _SHORT_S else _STEP_S
    return np.append(np.arange((since_s // step_s + 1) * step_s, now_s, step_s), now_s)


def _heard(host: Host, times_s: Floats, calendar: Calendar) -> Sequence[int]:
    first_s, last_s = (calendar.at(day).timestamp() for day in _SILENT_DAYS)
    return np.flatnonzero((times_s < first_s) | (times_s > last_s) | (host.name != _SILENT_HOST)).tolist()


def _series(host: Host, sensors: Sensors, detailed: slice) -> Iterator[tuple[int | str, str, Floats]]:
    yield "", "power_watts", sensors.host_watts
    for device in range(host.machine.devices):
        yield device, "power_watts", sensors.watts[device]
        yield device, "temperature_celsius", sensors.celsius[device, detailed]
        yield device, "utilization_percent", sensors.percent[device, detailed]


def _lines(times: Sequence[str], series: str, values: Sequence[object]) -> str:
    """The values are those of the last times."""
    timed = zip(times[len(times) - len(values) :], values, strict=True)
    return "".join([f"{time},{series},{value}\n" for time, value in timed])
