"""How hosts, racks and sites are doing: power, heat and traffic, now and by the hour."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from telemetry import heat
from telemetry.draw import ThermalEvent
from telemetry.meters import SLOT_MASK, Floats, Ints, Quantity, quantity_of
from telemetry.models import Subject
from telemetry.sheets import Sheet
from telemetry.store.days import ENERGY, StoredDay, by_shard, day_episodes, day_sheet, stretches
from telemetry.store.latest import Latest
from telemetry.store.measure import Window, channel
from telemetry.times import SECOND_MS


@dataclass(slots=True)
class Pulse:
    """A subject's latest readings. None is "not measured"."""

    whole_watts: float | None = None
    parts_watts: float | None = None
    """Its devices' and its processors'. The whole includes them."""
    celsius: float | None = None
    """Its hottest device's or, if none tells, its own sensor's."""
    margin_celsius: float | None = None
    """The least that any of them lies below its limit."""
    inlet_celsius: float | None = None
    throttled_devices: int = 0


@dataclass(frozen=True)
class Vitals:
    """The same between consecutive instants: mean watts, and the worst temperatures. NaN is "not measured"."""

    whole_joules: Floats
    whole_seconds: Floats
    """For which the joules were measured."""
    parts_joules: Floats
    parts_seconds: Floats
    celsius: Floats
    margin_celsius: Floats
    sent_bytes: Floats
    """By its physical interfaces, wherever they went."""
    events: list[ThermalEvent] = field(default_factory=list)
    """In pieces, which `events_merged` joins."""


def pulses_read(since_ms: int) -> dict[tuple[str, str], Pulse]:
    """By kind and name, for the subjects whose power or heat has been heard of since then."""
    latest, pulses = Latest(), defaultdict[int, Pulse](Pulse)
    subjects = {pk: rest for pk, *rest in Subject.objects.values_list("pk", "kind", "name", "model_name")}
    watts = latest.rates(Quantity.ENERGY_JOULES, since_ms) | latest.values(Quantity.POWER_WATTS, since_ms)
    processors = {(pk, -1): rate for (pk, _), rate in latest.rates(Quantity.CPU_ENERGY_JOULES, since_ms).items()}
    for (subject, slot), drawn in (watts | processors).items():
        if slot:
            pulses[subject].parts_watts = (pulses[subject].parts_watts or 0) + drawn
        else:
            pulses[subject].whole_watts = drawn
    limits = latest.values(Quantity.TEMPERATURE_LIMIT_CELSIUS, since_ms)
    sensors: dict[int, dict[int, float]] = defaultdict(dict)
    for (subject, slot), celsius in latest.values(Quantity.TEMPERATURE_CELSIUS, since_ms).items():
        sensors[subject][slot] = celsius
    for subject, by_slot in sensors.items():
        telling, usual = by_slot.keys() - {0} or {0}, heat.usual_limit_celsius(subjects[subject][2])
        pulses[subject].celsius = max(by_slot[slot] for slot in telling)
        pulses[subject].margin_celsius = min(limits.get((subject, slot), usual) - by_slot[slot] for slot in telling)
    for (subject, _), celsius in latest.values(Quantity.INLET_TEMPERATURE_CELSIUS, since_ms).items():
        pulses[subject].inlet_celsius = celsius
    for (subject, _), reasons in latest.values(Quantity.THROTTLE_REASONS, since_ms).items():
        pulses[subject].throttled_devices += bool(int(reasons) & heat.THERMAL_REASONS)
    return {(subjects[pk][0], subjects[pk][1]): pulse for pk, pulse in pulses.items()}


def vitals_read(kind: str, instants_ms: Ints) -> Iterator[tuple[str, Vitals]]:
    """For each subject that lived then. Where samples have expired, only energy and events are still known."""
    for reader, subjects in by_shard(None, kind):
        found: dict[str, Vitals] = {}
        for subject, edges, day in stretches(reader, dict.fromkeys(subjects, instants_ms), afresh=True):
            vitals = found.get(subject.name) or Vitals(*np.full((7, len(instants_ms) - 1), np.nan))
            found[subject.name], window = vitals, Window(reader, subject, edges)
            _energy_add(vitals, instants_ms, day_sheet(ENERGY, window, edges, day))
            traffic = window.traffic()
            _add(vitals.sent_bytes, instants_ms, traffic.edges, traffic.amounts)
            _temperatures_add(vitals, instants_ms, window, subject)
            vitals.events.extend(_events(subject, window, edges, day))
        yield from found.items()


def _energy_add(vitals: Vitals, instants: Ints, sheet: Sheet) -> None:
    whole = channel(Quantity.ENERGY_JOULES)
    devices = [key for key in sheet.channels if quantity_of(key) == Quantity.ENERGY_JOULES and key & SLOT_MASK]
    for joules, seconds, amounts in (
        (vitals.whole_joules, vitals.whole_seconds, sheet.rows([whole])),
        (vitals.parts_joules, vitals.parts_seconds, sheet.rows([*devices, channel(Quantity.CPU_ENERGY_JOULES)])),
    ):
        _add(joules, instants, sheet.edges, amounts)
        lengths = np.where(np.isnan(amounts).all(axis=0), np.nan, np.diff(sheet.edges) / SECOND_MS)
        _add(seconds, instants, sheet.edges, lengths[None])


def _add(totals: Floats, instants: Ints, edges: Ints, amounts: Floats) -> None:
    """Add what some channels measured between finer edges."""
    measured = ~np.isnan(amounts).all(axis=0)
    at = instants.searchsorted(edges[:-1][measured], "right") - 1
    totals[at] = np.nan_to_num(totals[at])
    np.add.at(totals, at, np.nansum(amounts[:, measured], axis=0))


def _temperatures_add(vitals: Vitals, instants: Ints, window: Window, subject: Subject) -> None:
    usual = heat.usual_limit_celsius(subject.model_name)
    sensors = {device: each for device, each in window.heats.items() if each.temperature}
    for each in (sensors[device] for device in sensors.keys() - {None} or sensors):
        assert each.temperature
        times, celsius = each.temperature
        bounds = times.searchsorted(instants)
        filled = np.flatnonzero(bounds[1:] > bounds[:-1])
        hottest = np.maximum.reduceat(celsius[: bounds[-1]], bounds[filled])
        nearest = np.minimum.reduceat((heat.limits_celsius(each, times, usual) - celsius)[: bounds[-1]], bounds[filled])
        vitals.celsius[filled] = np.fmax(vitals.celsius[filled], hottest)
        vitals.margin_celsius[filled] = np.fmin(vitals.margin_celsius[filled], nearest)


def _events(subject: Subject, window: Window, edges: Ints, day: StoredDay | None) -> Iterator[ThermalEvent]:
    """A stored day's events are those of the whole day, so they are cut to the edges."""
    low, high = int(edges[0]), int(edges[-1])
    for device, (kind, start, end, peak) in day_episodes(window, day):
        if start < high and (end > low or start >= low):
            yield ThermalEvent(subject.name, device, max(start, low), min(end, high), kind, peak)
