"""Reads a shard's samples, wherever they lie."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from telemetry import codec, db
from telemetry.curves import CONTEXT_SAMPLES, STALL_MS
from telemetry.meters import (
    LAST_BILLED,
    LAST_WATCHED,
    SLOT_MASK,
    SUBJECTS_PER_SHARD,
    Ints,
    Quantity,
    device_slot,
    meter_key,
    part_slot,
    quantity_of,
    slot_device,
    subject_of,
)
from telemetry.samples import NO_SAMPLES, Samples, Series, run_bounds
from telemetry.store.retired import retired_lives
from telemetry.store.unsealed import Unsealed
from telemetry.times import DAY_MS, HOUR_MS, MINUTE_MS, Interval

_MARGIN_MS = 10 * MINUTE_MS
_SPARSE_MARGIN_MS = 4 * HOUR_MS
_WIDENING = 8


class Details(NamedTuple):
    device: int | None
    labels: Mapping[str, str]
    wraps_at: float | None


def running_read(shard: int) -> Samples:
    rows = db.query("SELECT data FROM telemetry_running WHERE shard = %s::int", shard)
    return codec.samples_unpack(rows[0][0]) if rows else NO_SAMPLES


class Reader:
    """Holds the shard's running table and its last load of fresh samples, so it serves one pass and is then dropped."""

    def __init__(self, shard: int) -> None:
        self.shard = shard
        self.running = running_read(shard)
        self._unsealed = Unsealed(())
        self._unsealed_span = (0, -1)
        self._margins_ms: dict[tuple[int, int], int] = {}

    def lives(self, subject: int, quantity: int) -> dict[int, Interval]:
        """The first and last time of each meter in the running table."""
        return self._lives.get((subject, quantity), {})

    def lives_within(self, subject: int, quantity: int, start_ms: int, end_ms: int) -> dict[int, Interval]:
        """The same of each meter that lived in a window, retired or not."""
        lives = self.lives(subject, quantity)
        if lives and quantity == Quantity.EGRESS_BYTES:
            lives = retired_lives(subject, start_ms, end_ms) | lives
        return {key: life for key, life in lives.items() if life[0] <= end_ms and life[1] >= start_ms}

    def details_load(self, keys: Iterable[int]) -> None:
        """Meters that come and go with pods are too many to know in advance."""
        if new := set(keys) - self._details.keys():
            self._details.update(details_read("id = ANY(%s)", [(key & SLOT_MASK) - part_slot(0) for key in new]))

    def details(self, key: int) -> Details:
        """Of a meter in the running table, or of one that `series` has returned or `details_load` was given."""
        return self._details.get(key) or Details(slot_device(key & SLOT_MASK), {}, None)

    def series(self, subject: int, quantity: Quantity, start_ms: int, end_ms: int) -> dict[int, Series]:
        """The samples in and around a window. A billed quantity's come with all the context that their curves need."""
        if quantity > LAST_BILLED:
            near = self._load(subject, quantity, start_ms - _MARGIN_MS, end_ms + _MARGIN_MS)
            if any(_is_sparse(series.times) for series in near.values()):
                near = self._load(subject, quantity, start_ms - _SPARSE_MARGIN_MS, end_ms + _SPARSE_MARGIN_MS)
            if quantity > LAST_WATCHED:
                self.details_load(near)
            return near
        wanted = self.lives_within(subject, quantity, start_ms, end_ms)
        if quantity == Quantity.EGRESS_BYTES:
            self.details_load(wanted)
        before = after = self._margin_ms(subject, quantity) if wanted else 0
        found: dict[int, Series] = {}
        while wanted:
            low, high = start_ms - before, end_ms + after
            loaded = self._load(subject, quantity, low, high)
            times = {key: loaded[key].times if key in loaded else NO_SAMPLES.times for key in wanted}
            early = {key for key in wanted if wanted[key][0] < low and context_start(times[key], start_ms) < low}
            late = {key for key in wanted if wanted[key][1] > high and context_end(times[key], end_ms) > high}
            found |= {key: loaded[key] for key in wanted.keys() - early - late if key in loaded}
            wanted = {key: wanted[key] for key in early | late}
            before, after = before * (_WIDENING if early else 1), after * (_WIDENING if late else 1)
            if early and late and before < DAY_MS:  # Its history is sparser than its latest samples suggest.
                self._margins_ms[subject, quantity] = min(before, after)
        return dict(sorted(found.items()))

    @cached_property
    def _lives(self) -> dict[tuple[int, int], dict[int, Interval]]:
        keys, times, bounds = self.running.keys, self.running.times, run_bounds(self.running.keys)
        columns = keys[bounds[:-1]].tolist(), times[bounds[:-1]].tolist(), times[bounds[1:] - 1].tolist()
        lives: dict[tuple[int, int], dict[int, Interval]] = {}
        for key, first, last in zip(*columns, strict=True):
            lives.setdefault((subject_of(key), quantity_of(key)), {})[key] = first, last
        return lives

    @cached_property
    def _details(self) -> dict[int, Details]:
        first = self.shard * SUBJECTS_PER_SHARD
        egress = np.unique(self.running.keys[quantity_of(self.running.keys) == Quantity.EGRESS_BYTES])
        running = f"""subject_id BETWEEN %s::int AND %s::int AND quantity <= {LAST_WATCHED}
            AND quantity <> {Quantity.EGRESS_BYTES:d} OR id = ANY(%s::int8[])"""
        return dict(details_read(running, first, first + SUBJECTS_PER_SHARD - 1, (egress & SLOT_MASK) - part_slot(0)))

    def _margin_ms(self, subject: int, quantity: int) -> int:
        """A guess at how far the context lies, which saves a meter that is read seldom from loading several times."""
        if found_ms := self._margins_ms.get((subject, quantity)):
            return found_ms
        times = self.running.select(subject, quantity).times[-3:]
        return _MARGIN_MS + (CONTEXT_SAMPLES + 1) * int(np.abs(times[1:] - times[:-1]).min(initial=DAY_MS))

    def _load(self, subject: int, quantity: int, low: int, high: int) -> dict[int, Series]:
        # Fresh rows first: one that is sealed meanwhile is then met twice, which is harmless, rather than missed.
        if low < self._unsealed_span[0] or high > self._unsealed_span[1]:
            self._unsealed_span = (low - _MARGIN_MS, high + _MARGIN_MS)
            self._unsealed = self._unsealed_read(*self._unsealed_span)
        rows = db.query(
            """SELECT data FROM telemetry_chunk WHERE subject_id = %s::int AND quantity = %s::int2
            AND first_ms BETWEEN %s::int8 AND %s::int8 AND last_ms >= %s::int8 ORDER BY first_ms""",
            *(subject, int(quantity), low - low % DAY_MS, high, low),
        )
        chunks = codec.chunks_decode((blob for (blob,) in rows), meter_key(subject, quantity))
        found = self._unsealed.added_to(chunks, subject, quantity)
        return {key: inside for key, series in found.items() if len((inside := series.within(low, high)).times)}

    def _unsealed_read(self, low: int, high: int) -> Unsealed:
        return Unsealed(
            db.query(
                """SELECT replaces, data FROM telemetry_fresh WHERE shard = %s::int
                AND period_end_ms BETWEEN %s::int8 AND %s::int8 AND last_ms >= %s::int8 AND first_ms <= %s::int8
                ORDER BY id""",
                *(self.shard, low, high + DAY_MS, low, high),
            )
        )


def _is_sparse(times: Ints) -> bool:
    """Whether a meter is read so seldom, as in a file of hourly readings, that the usual margin may hold no sample."""
    return len(times) < 2 or times[-1] - times[0] > (len(times) - 1) * _MARGIN_MS


def context_start(times: Ints, instant_ms: int) -> float:
    """The earliest time that bears on an instant, or minus infinity if the samples do not reach that far."""
    index = int(times.searchsorted(instant_ms)) - CONTEXT_SAMPLES
    return int(times[index]) - STALL_MS if index >= 0 else -np.inf


def context_end(times: Ints, instant_ms: int) -> float:
    index = int(times.searchsorted(instant_ms, "right")) + CONTEXT_SAMPLES - 1
    return int(times[index]) + STALL_MS if index < len(times) else np.inf


def details_read(condition: str, *params: object) -> Iterator[tuple[int, Details]]:
    sql = f"SELECT id, subject_id, quantity, device, part, wraps_at FROM telemetry_meter WHERE {condition}"
    for meter, subject, quantity, device, part, wraps_at in db.query(sql, *params):
        slot = part_slot(meter) if part else device_slot(device)
        yield meter_key(subject, quantity, slot), Details(device, _labels(part), wraps_at)


@lru_cache(4096)
def _labels(part: str) -> Mapping[str, str]:
    return dict(json.loads(part or "{}"))
