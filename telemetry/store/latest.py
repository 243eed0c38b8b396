"""Every shard's running table at once: which meters there are, and what each last read. It reads no stored samples."""

from collections import defaultdict

import numpy as np

from telemetry import codec, db
from telemetry.meters import (
    MAX_DEVICES,
    SLOT_MASK,
    Floats,
    Ints,
    Mask,
    Quantity,
    device_slot,
    part_slot,
    quantity_of,
    subject_of,
)
from telemetry.running import DEPTH
from telemetry.samples import NO_SAMPLES, Samples, run_bounds
from telemetry.store.reader import Details, details_read
from telemetry.times import SECOND_MS, Interval

Spot = tuple[int, int]
"""A subject, and the slot of one of its devices or, with 0, of the whole."""


class Latest:
    def __init__(self) -> None:
        blobs = db.query("SELECT data FROM telemetry_running ORDER BY shard")
        ends = [_ends(codec.samples_unpack(blob)) for (blob,) in blobs] or [_ends(NO_SAMPLES)]
        self._first, self._earlier, self._last = (Samples.joined(parts) for parts in zip(*ends, strict=True))
        keys = self._last.keys
        self._subjects, self._quantities, self._slots = subject_of(keys), quantity_of(keys), keys & SLOT_MASK

    def lives(self) -> dict[int, Interval]:
        """Each subject's first and last time."""
        starts = run_bounds(self._subjects)[:-1]
        firsts, lasts = np.minimum.reduceat(self._first.times, starts), np.maximum.reduceat(self._last.times, starts)
        return dict(
            zip(self._subjects[starts].tolist(), zip(firsts.tolist(), lasts.tolist(), strict=True), strict=True)
        )

    def devices(self) -> set[Spot]:
        """Those that have any meter."""
        # A core has a meter of its own, and is no device.
        spots = self._highest(self._quantities != Quantity.CPU_IDLE_SECONDS, self._last.values)
        return {spot for spot in spots if spot[1]}

    def values(self, quantity: Quantity, since_ms: int) -> dict[Spot, float]:
        """Of the meters heard from since then."""
        return self._highest(self._heard(quantity, since_ms), self._last.values)

    def times(self, quantity: Quantity, since_ms: int) -> dict[Spot, float]:
        return self._highest(self._heard(quantity, since_ms), self._last.times.astype(float), adding=False)

    def rates(self, quantity: Quantity, since_ms: int) -> dict[Spot, float]:
        """A counter's rise per second, over its last few samples. One that has just fallen has none."""
        rises, lengths_ms = self._last.values - self._earlier.values, self._last.times - self._earlier.times
        known = self._heard(quantity, since_ms) & (lengths_ms > 0) & (rises >= 0)
        return self._highest(known & ~self._are_deltas(known), rises * SECOND_MS / np.maximum(lengths_ms, 1))

    def _heard(self, quantity: Quantity, since_ms: int) -> Mask:
        heard: Mask = (self._quantities == quantity) & (self._last.times >= since_ms)
        return heard

    def _highest(self, which: Mask, values: Floats, *, adding: bool = True) -> dict[Spot, float]:
        """Meters of one family add up. Where there are several ways to tell, the highest is given."""
        plain, labelled = which & (self._slots <= MAX_DEVICES), which & (self._slots > MAX_DEVICES)
        spots = zip(self._subjects[plain].tolist(), self._slots[plain].tolist(), strict=True)
        found = dict(zip(spots, values[plain].tolist(), strict=True))
        for (spot, _), family in self._families(self._last.keys[labelled], values[labelled]).items():
            value = sum(family) if adding else max(family)
            found[spot] = max(value, found.get(spot, value))
        return found

    def _are_deltas(self, which: Mask) -> Mask:
        details = _details(self._last.keys[which & (self._slots > MAX_DEVICES)])
        return np.isin(self._last.keys, [key for key, each in details.items() if "temporality" in each.labels])

    @staticmethod
    def _families(keys: Ints, values: Floats) -> dict[tuple[Spot, str], list[float]]:
        details, families = _details(keys), defaultdict(list)
        for key, value in zip(keys.tolist(), values.tolist(), strict=True):
            device, labels, _ = details[key]
            families[(subject_of(key), device_slot(device)), labels.get("family", "")].append(value)
        return families


def _details(keys: Ints) -> dict[int, Details]:
    return dict(details_read("id = ANY(%s::int8[])", (keys & SLOT_MASK) - part_slot(0))) if len(keys) else {}


def _ends(running: Samples) -> tuple[Samples, Samples, Samples]:
    """Each meter's first sample, the earliest of its latest few, and its last."""
    bounds = run_bounds(running.keys)
    starts, stops = bounds[:-1], bounds[1:]
    return running[starts], running[np.maximum(starts, stops - DEPTH)], running[stops - 1]
