"""What the sample hosts' exporters would say now, under their own metrics' names."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from gridcost.demo.calendar import Calendar
from gridcost.demo.grid import HOSTS, Host
from gridcost.demo.physics import Sensors, Stay, sensors_read

# By the field of `Sensors` that each reports.
_DCGM = {
    "watts": "DCGM_FI_DEV_POWER_USAGE",
    "celsius": "DCGM_FI_DEV_GPU_TEMP",
    "percent": "DCGM_FI_DEV_GPU_UTIL",
    "throttle_reasons": "DCGM_FI_DEV_CLOCKS_EVENT_REASONS",
}
_AMD = {"watts": "amd_gpu_package_power", "celsius": "amd_gpu_junction_temperature", "percent": "amd_gpu_gfx_activity"}
_BROKEN_SENSOR, _DCGM_BLANK = ("oslo-h100-02", 5), 0x7FFFFFF0  # For the data health page to set aside.
_BUSY_BYTES_PER_S, _BYTES_PER_PACKET = 90e6, 8000  # What a host reads of its training data.


class Sample(NamedTuple):
    metric: str
    labels: dict[str, str]
    value: float


class Exporters:
    """Their counters start again from zero with the process, as real ones do."""

    def __init__(self, calendar: Calendar) -> None:
        self._calendar = calendar
        self._received: dict[str, float] = defaultdict(float)
        self._last: datetime | None = None

    def scrape(self, stays: Sequence[Stay], now: datetime) -> dict[str, list[Sample]]:
        """By site."""
        samples: dict[str, list[Sample]] = defaultdict(list)
        elapsed_s = (now - (self._last or now)).total_seconds()
        for host in HOSTS.values():
            sensors = sensors_read(host, stays, np.array([now.timestamp()]), self._calendar)
            self._received[host.name] += sensors.percent.mean() / 100 * _BUSY_BYTES_PER_S * elapsed_s
            samples[host.site] += [*_of_devices(host, sensors), *_of_host(host, sensors, self._received[host.name])]
        self._last = now
        return samples


def _of_devices(host: Host, sensors: Sensors) -> Iterator[Sample]:
    for device in range(host.machine.devices):
        labels = {"node": host.name, "gpu": str(device), "modelName": host.machine.title}
        for field, metric in (_AMD if host.machine.title.startswith("AMD") else _DCGM).items():
            yield Sample(metric, labels, round(getattr(sensors, field)[device, 0]))
        if (host.name, device) == _BROKEN_SENSOR:
            yield Sample("DCGM_FI_DEV_MEMORY_TEMP", labels, _DCGM_BLANK)


def _of_host(host: Host, sensors: Sensors, received_bytes: float) -> Iterator[Sample]:
    node, interface = {"node": host.name}, {"node": host.name, "device": "eth0"}
    yield Sample("ipmi_dcmi_power_consumption_watts", node, round(sensors.host_watts[0]))
    yield Sample("ipmi_temperature_celsius", node | {"name": "Inlet Temp"}, round(sensors.inlet_celsius[0], 1))
    yield Sample("node_network_receive_bytes_total", interface, round(received_bytes))
    yield Sample("node_network_receive_packets_total", interface, received_bytes // _BYTES_PER_PACKET)
    yield Sample("node_network_transmit_bytes_total", interface, received_bytes // 20)
