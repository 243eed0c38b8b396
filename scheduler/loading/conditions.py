"""What telemetry says of heat, power, idleness and the fabric. What has not been heard from is left out."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from math import nan
from typing import NamedTuple

import numpy as np
from django.db.models import Q

from gridcost.clock import to_ms
from gridcost.errors import Refused
from gridcost.fleet.catalogue import CPU, Catalogue
from gridcost.fleet.models import Backend, Host, Pool
from gridcost.jobs.models import Attempt, Holding, State
from scheduler.backends import engine_of
from scheduler.backends.settings import PoolSettings
from scheduler.planner.heat import STEP_S, STEPS
from telemetry import selectors
from telemetry.heat import usual_limit_celsius
from telemetry.meters import Quantity
from telemetry.samples import Series

FRESH_MS = 300_000  # A reading older than this says nothing of now, and a longer gap breaks a spell of idleness.
HEARD = timedelta(days=1)  # A rented node that has been silent for this long has left its pool.
IDLE_PERCENT = 5
WATCHED_MARGIN = 25  # A chip further than this from its limit, in °C, is not followed for drift.
SATURATED, LOSSY = 0.9, 0.01


class ChipHeat(NamedTuple):
    celsius: tuple[float, ...]  # As `heat.zone_of` takes them.
    limit_celsius: float
    busy: bool


@dataclass(frozen=True)
class Conditions:
    heat: Mapping[str, Mapping[int | None, ChipHeat]] = field(default_factory=dict)  # By host and device.
    watts: Mapping[tuple[str, str], float] = field(default_factory=dict)  # By "rack" or "site", and name.
    idle_s: Mapping[int, float] = field(default_factory=dict)  # By attempt.
    congestion: dict[str, str] = field(default_factory=dict)  # By pool.


def conditions_load(now: datetime) -> Conditions:
    now_ms, pools = to_ms(now), dict(_open_pools())
    if not pools:
        return Conditions()
    hosts = list(Host.objects.filter(~Q(purchase_price=None) | Q(last_reading__gte=now - HEARD), pool__in=pools))
    busy = {key: value > IDLE_PERCENT for key, value in _latest(Quantity.UTILIZATION_PERCENT, now_ms).items()}
    return Conditions(
        heat=_heat([host for host in hosts if host.owned], busy, now_ms),
        watts={
            (kind, name): value
            for kind in ("rack", "site")
            for (name, _), value in _latest(Quantity.POWER_WATTS, now_ms, kind).items()
        },
        idle_s=dict(_idleness(pools, busy, now_ms)),
        congestion={
            pool.name: found
            for pool, settings in pools.items()
            if (found := congestion_of([host.name for host in hosts if host.pool_id == pool.pk], settings, now_ms))
        },
    )


def _open_pools() -> Iterator[tuple[Pool, PoolSettings]]:
    for pool in Pool.objects.exclude(backend=Backend.OBSERVE):
        try:
            yield pool, engine_of(pool).settings
        except Refused:
            continue


def _latest(quantity: Quantity, now_ms: int, kind: str = "host") -> dict[tuple[str, int | None], float]:
    readings = selectors.latest_readings(quantity, now_ms - FRESH_MS, kind)
    return {(reading.subject, reading.device): reading.value for reading in readings}


def _heat(
    hosts: list[Host], busy: Mapping[tuple[str, int | None], bool], now_ms: int
) -> dict[str, dict[int | None, ChipHeat]]:
    catalogue, own_limits = Catalogue(), _latest(Quantity.TEMPERATURE_LIMIT_CELSIUS, now_ms)
    devices = {host.name: catalogue[host.model] for host in hosts if host.model in catalogue}
    heat: dict[str, dict[int | None, ChipHeat]] = defaultdict(dict)
    for (host, index), celsius in _latest(Quantity.TEMPERATURE_CELSIUS, now_ms).items():
        # A host's own sensor is a chip's only where its chips are its processors.
        if (device := devices.get(host)) and (index is not None or device.kind == "cpu"):
            limit = own_limits.get((host, index)) or device.max_celsius or usual_limit_celsius(device.title)
            heat[host][index] = ChipHeat((celsius,), limit, busy.get((host, index), False))
    warm = [
        name
        for name, chips in heat.items()
        if any(c.limit_celsius - c.celsius[-1] < WATCHED_MARGIN for c in chips.values())
    ]
    since_ms = now_ms - FRESH_MS - STEPS * STEP_S * 1000
    for gauge in selectors.gauges_read(warm, Quantity.TEMPERATURE_CELSIUS, since_ms, now_ms + 1):
        chip = heat[gauge.subject].get(gauge.device)
        if chip and gauge.series.values[-1] == chip.celsius[-1]:  # Of several sensors, the hottest.
            heat[gauge.subject][gauge.device] = chip._replace(celsius=_steps(gauge.series))
    return heat


def _steps(series: Series) -> tuple[float, ...]:
    """The temperature at each step back from the last reading."""
    moments = series.times[-1] - np.arange(STEPS - 1, -1, -1) * STEP_S * 1000
    return tuple(np.interp(moments, series.times, series.values, left=nan).tolist())


def _idleness(
    pools: Mapping[Pool, PoolSettings], busy: Mapping[tuple[str, int | None], bool], now_ms: int
) -> Iterator[tuple[int, float]]:
    """For each running attempt all of whose devices are known to be idle: for how long they all have been."""
    heard: dict[str, list[int]] = defaultdict(list)
    for host, device in busy:
        heard[host] += [] if device is None else [device]
    holdings = Holding.objects.filter(attempt__launch__live=True, attempt__state=State.RUNNING, attempt__pool__in=pools)
    chips: dict[Attempt, list[tuple[str, int]]] = defaultdict(list)
    for holding in holdings.exclude(attempt__model=CPU).select_related("host", "attempt__pool"):
        host = holding.host.name if holding.host else ""
        chips[holding.attempt] += [(host, device) for device in holding.devices or heard[host] or [-1]]
    for attempt, held in chips.items():
        if attempt.pool and attempt.start and not any(busy.get(chip, True) for chip in held):
            since_ms = max(now_ms - round(pools[attempt.pool].reclaim_after * 1000) - FRESH_MS, to_ms(attempt.start))
            gauges = selectors.gauges_read({host for host, _ in held}, Quantity.UTILIZATION_PERCENT, since_ms, now_ms)
            spells = [(g.subject, g.device, _idle_ms(g.series)) for g in gauges if (g.subject, g.device) in held]
            if {spell[:2] for spell in spells} == set(held):
                yield attempt.pk, min(spell[2] for spell in spells) / 1000


def _idle_ms(series: Series) -> int:
    times, percent = series
    breaks = np.flatnonzero((percent[:-1] > IDLE_PERCENT) | (np.diff(times) > FRESH_MS))
    return int(times[-1] - times[breaks[-1] + 1 if len(breaks) else 0])


def congestion_of(hosts: list[str], settings: PoolSettings, now_ms: int) -> str:
    fabric = selectors.fabric_read((host, now_ms - FRESH_MS, now_ms) for host in hosts)
    if (fabric.packet_loss or 0) >= LOSSY:
        return "its fabric is losing packets"
    gbps = (fabric.sent_bytes_per_second or 0) * 8 / 1e9
    return "its fabric is saturated" if settings.fabric_gbps and gbps >= SATURATED * settings.fabric_gbps else ""
