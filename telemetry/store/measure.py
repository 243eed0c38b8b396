"""From a subject's samples in a window to its sheet and its thermal events.

A sheet's channels are named as meters are: joules and busy seconds for each device and for the whole subject, the
processors' joules, and the bytes of each egress meter.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from math import inf

import numpy as np

from telemetry import heat
from telemetry.curves import Curve, counter_curve, delta_curve, gauge_curve
from telemetry.intake.rules import MAX_WATTS
from telemetry.meters import Ints, Quantity, device_slot, meter_key
from telemetry.models import Subject
from telemetry.samples import Series
from telemetry.sheets import Layer, Sheet
from telemetry.store.reader import Details, Reader
from telemetry.times import SECOND_MS, Interval

_HEAT = (
    Quantity.TEMPERATURE_CELSIUS,
    Quantity.TEMPERATURE_LIMIT_CELSIUS,
    Quantity.THROTTLE_REASONS,
    Quantity.THROTTLED_SECONDS,
)
_Layers = defaultdict[int | None, list[Layer]]


def channel(quantity: Quantity, device: int | None = None) -> int:
    return meter_key(0, quantity, device_slot(device))


def counted(series: Series, details: Details, max_rate: float = inf, gauged: Interval | None = None) -> Curve:
    if details.labels.get("temporality") == "delta":
        return delta_curve(series)
    return counter_curve(series, max_rate=max_rate, wraps_at=details.wraps_at, gauged=gauged)


class Window:
    """One subject, from the first of some instants to the last."""

    def __init__(self, reader: Reader, subject: Subject, instants: Ints) -> None:
        self._reader, self._subject, self._instants = reader, subject, instants
        self._start, self._end = int(instants[0]), int(instants[-1])

    def energy(self) -> Sheet:
        """Counters go before gauges, and utilisation comes last. Each is read only if those before leave it room."""
        joules = self._layers(Quantity.ENERGY_JOULES)
        if self._adds_to(Quantity.POWER_WATTS, joules):
            for device, layers in self._layers(Quantity.POWER_WATTS).items():
                joules[device] += layers
        busy = self._busy(joules)
        channels = {channel(Quantity.ENERGY_JOULES, device): layers for device, layers in joules.items()}
        channels |= {channel(Quantity.UTILIZATION_PERCENT, device): layers for device, layers in busy.items()}
        channels |= {
            channel(Quantity.CPU_ENERGY_JOULES): one for one in self._layers(Quantity.CPU_ENERGY_JOULES).values()
        }
        sheet = Sheet.measured(dict(sorted(channels.items())), self._instants)
        for device in busy.keys() & joules.keys():
            seconds, measured = (
                sheet.amounts[sheet.channels.index(channel(quantity, device))]
                for quantity in (Quantity.UTILIZATION_PERCENT, Quantity.ENERGY_JOULES)
            )
            seconds[~np.isnan(measured)] = np.nan
        return sheet

    def egress(self) -> Sheet:
        return self._counters(Quantity.EGRESS_BYTES)

    def traffic(self) -> Sheet:
        return self._counters(Quantity.SENT_BYTES)

    @cached_property
    def heats(self) -> dict[int | None, heat.DeviceHeat]:
        """For each device, and None for the whole."""
        readings = [
            {self._reader.details(key).device: series for key, series in self._series(quantity).items()}
            if self._reader.lives(self._subject.pk, quantity)
            else {}
            for quantity in _HEAT
        ]
        devices = {device for found in readings for device in found}
        return {device: heat.DeviceHeat(*(found.get(device) for found in readings)) for device in devices}

    def episodes(self) -> Iterator[tuple[int, heat.Episode]]:
        limit = heat.usual_limit_celsius(self._subject.model_name)
        for device in sorted(device for device in self.heats if device is not None):
            for episode in heat.episodes(self.heats[device], limit, self._start, self._end):
                yield device, episode

    def _counters(self, quantity: Quantity) -> Sheet:
        own, found = meter_key(self._subject.pk, 0), self._series(quantity).items()
        curves = {key - own: [[counted(series, self._reader.details(key))]] for key, series in found}
        return Sheet.measured(curves, self._instants)

    def _series(self, quantity: Quantity) -> dict[int, Series]:
        return self._reader.series(self._subject.pk, quantity, self._start, self._end)

    def _lives(self, quantity: Quantity) -> Iterator[tuple[int | None, Interval]]:
        for key, life in self._reader.lives(self._subject.pk, quantity).items():
            yield self._reader.details(key).device, life

    def _adds_to(self, quantity: Quantity, layers: _Layers) -> bool:
        """Whether any meter of a quantity lived at a time in the window that the layers do not cover."""
        return any(
            not any(all(curve.covers(start, end) for curve in layer) for layer in layers.get(device, ()))
            for device, (first, last) in self._lives(quantity)
            if (start := max(first, self._start)) < (end := min(last, self._end))
        )

    def _layers(self, quantity: Quantity) -> _Layers:
        """For each device, and None for the whole, a layer for each family of meters."""
        gauged: dict[int | None, Interval] = {}
        if quantity is Quantity.ENERGY_JOULES:
            for device, life in self._lives(Quantity.POWER_WATTS):
                first, last = gauged.get(device, life)
                gauged[device] = min(first, life[0]), max(last, life[1])
        families: defaultdict[tuple[int | None, str], list[Curve]] = defaultdict(list)
        for key, series in self._series(quantity).items():
            details = self._reader.details(key)
            max_watts = MAX_WATTS[self._subject.kind if details.device is None else "device"]
            curve = (
                counted(series, details, max_watts, gauged.get(details.device))
                if quantity.is_counter
                else gauge_curve(series)
            )
            families[details.device, details.labels.get("family", "")].append(curve)
        layers: _Layers = defaultdict(list)
        for (device, _), curves in sorted(families.items(), key=lambda family: family[0][1]):
            layers[device].append(curves)
        return layers

    def _busy(self, joules: _Layers) -> _Layers:
        busy: _Layers = defaultdict(list)
        if self._adds_to(Quantity.UTILIZATION_PERCENT, joules):
            for key, (times, percent) in self._series(Quantity.UTILIZATION_PERCENT).items():
                busy[self._reader.details(key).device].append(
                    [gauge_curve(Series(times, np.minimum(percent / 100, 1)))]
                )
        # Each core has a meter, which is a great deal to read for a host whose accelerators dwarf its processors.
        if not (joules.keys() | busy.keys()) - {None} and self._adds_to(Quantity.CPU_IDLE_SECONDS, joules):
            busy[None] += [
                [_busy_share(core, len(cores)) for core in cores]
                for cores in self._layers(Quantity.CPU_IDLE_SECONDS)[None]
            ]
        return busy


def _busy_share(idle: Curve, cores: int) -> Curve:
    return replace(idle, amounts=np.maximum(np.diff(idle.times) / SECOND_MS - idle.amounts, 0) / cores)
