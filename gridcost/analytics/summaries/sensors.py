"""What the devices that a job held said of their heat and their power limit."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from gridcost.analytics.stays import Stay
from gridcost.clock import HOUR_MS
from telemetry.meters import Quantity
from telemetry.selectors import gauges_read, latest_readings

_TELLING = (Quantity.TEMPERATURE_CELSIUS, Quantity.THROTTLE_REASONS, Quantity.THROTTLED_SECONDS)
_GLANCE_MS = HOUR_MS // 4


class Heat(NamedTuple):
    events: int
    device_hours: float  # 0 on devices that report no heat, since nobody knows that they ran cool.


class Sensors:
    """Which devices report what is read once, and only if some job ran on a host with telemetry."""

    def heat(self, stays: Iterable[Stay]) -> Heat:
        """A job that does not name its devices is watched on all those of its host."""
        events = watched_ms = 0
        for stay in stays:
            if not stay.chips or (start_ms := max(stay.start_ms, stay.heard_since_ms)) >= stay.end_ms:
                continue
            heard = self._last_heard.get(stay.host, {})
            ends = {device: min(stay.end_ms, heard.get(device, 0)) for device in stay.devices or heard}
            watched_ms += sum(end_ms - start_ms for end_ms in ends.values() if end_ms > start_ms)
            events += sum(max(event.start_ms, start_ms) < ends.get(event.device, 0) for event in stay.events)
        return Heat(events, watched_ms / HOUR_MS)

    def power_limit(self, stays: Sequence[Stay]) -> float | None:
        """What the devices on one of its hosts reported halfway through its last attempt, while raw samples last."""
        if not (stay := next((each for each in reversed(stays) if each.host in self._limited), None)):
            return None
        middle_ms = (stay.start_ms + stay.end_ms) // 2
        gauges = gauges_read(
            [stay.host], Quantity.POWER_LIMIT_WATTS, middle_ms, min(stay.end_ms, middle_ms + _GLANCE_MS)
        )
        watts = [gauge.series.values[0] for gauge in gauges if not stay.devices or gauge.device in stay.devices]
        return float(round(min(watts))) if watts else None

    @cached_property
    def _limited(self) -> set[str]:
        return {reading.subject for reading in latest_readings(Quantity.POWER_LIMIT_WATTS, since_ms=0)}

    @cached_property
    def _last_heard(self) -> dict[str, dict[int, int]]:
        heard: dict[str, dict[int, int]] = defaultdict(dict)
        for quantity in _TELLING:
            for host, device, time_ms, _ in latest_readings(quantity, since_ms=0):
                if device is not None:
                    heard[host][device] = max(time_ms, heard[host].get(device, time_ms))
        return heard
