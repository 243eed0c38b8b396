"""Reads long windows day by day: from a day's sheet where that is exact, and from its samples where it is not."""

import json
from collections.abc import Callable, Collection, Container, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

import numpy as np

from telemetry import db
from telemetry.heat import Episode
from telemetry.meters import Ints, Quantity, quantity_of, shard_of
from telemetry.models import Subject
from telemetry.sheets import Sheet
from telemetry.store.measure import Window
from telemetry.store.reader import Reader
from telemetry.store.runs import runs_of_days
from telemetry.times import DAY_MS, QUARTER_HOUR_MS, days_of


class StoredDay(NamedTuple):
    stale: bool
    frozen: bool
    sheet: bytes
    events: str


class Topic(NamedTuple):
    """Some of a sheet's channels, and the way to measure them afresh."""

    measure: Callable[[Window], Sheet]
    quantities: tuple[Quantity, ...]


ENERGY = Topic(Window.energy, (Quantity.ENERGY_JOULES, Quantity.UTILIZATION_PERCENT, Quantity.CPU_ENERGY_JOULES))
EGRESS = Topic(Window.egress, (Quantity.EGRESS_BYTES,))


def by_shard(names: Collection[str] | None, kind: str = "host") -> Iterator[tuple[Reader, list[Subject]]]:
    """The subjects with these names, or all of the kind, with a reader for each group."""
    subjects = Subject.objects.filter(kind=kind).order_by("pk")
    if names is not None:
        subjects = subjects.filter(name__in=list(names))
    for shard, group in groupby(subjects, lambda subject: shard_of(subject.pk)):
        yield Reader(shard), list(group)


def sheets_read(topic: Topic, instants_ms: Mapping[str, Ints]) -> Iterator[tuple[Reader, Subject, Sheet]]:
    """Each host's sheet from its first instant to its last. One with nothing measured there is left out."""
    for reader, subjects in by_shard(instants_ms):
        instants = {subject: np.unique(np.asarray(instants_ms[subject.name], np.int64)) for subject in subjects}
        instants = {subject: edges for subject, edges in instants.items() if len(edges) > 1}
        parts: dict[Subject, list[Sheet]] = {subject: [] for subject in instants}
        for subject, edges, day in stretches(reader, instants):
            parts[subject].append(day_sheet(topic, Window(reader, subject, edges), edges, day).simplified(edges))
        for subject, sheets in parts.items():
            if sheets and not np.isnan((sheet := _padded(sheets, instants[subject])).amounts).all():
                yield reader, subject, sheet.simplified(instants[subject])


def day_sheet(topic: Topic, window: Window, edges: Ints, day: StoredDay | None) -> Sheet:
    if day is None or (day.stale and not day.frozen):
        return topic.measure(window)
    kept = Sheet.unpack(day.sheet)
    kept = kept.only([channel for channel in kept.channels if quantity_of(channel) in topic.quantities])
    if day.stale:
        return kept.over(topic.measure(window))
    return kept.refined(edges) if day.frozen or kept.has_edges(edges) else topic.measure(window)


def day_episodes(window: Window, day: StoredDay | None) -> set[tuple[int, Episode]]:
    """A stored day's events are those of the whole day, whatever the window."""
    kept = {(device, Episode(*fields)) for device, *fields in json.loads(day.events)} if day else set()
    if day and not day.stale:
        return kept
    return set(window.episodes()) | (kept if day and day.frozen else set())


def episodes_read(names: Collection[str] | None, start_ms: int, end_ms: int) -> Iterator[tuple[Subject, int, Episode]]:
    """The events of every day that the window touches, which may be cut at any midnight."""
    whole_days = np.array([start_ms - start_ms % DAY_MS, end_ms - end_ms % -DAY_MS])
    for reader, subjects in by_shard(names):
        for subject, edges, day in stretches(reader, dict.fromkeys(subjects, whole_days)):
            yield from ((subject, *found) for found in day_episodes(Window(reader, subject, edges), day))


def stored_days(subjects: Collection[Subject], start_ms: int, end_ms: int) -> dict[tuple[int, int], StoredDay]:
    rows = db.query(
        """SELECT subject_id, start_ms, stale, frozen, sheet, events::text FROM telemetry_day
        WHERE subject_id = ANY(%b::int[]) AND start_ms > %s::int8 AND start_ms < %s::int8 AND sheet IS NOT NULL""",
        *([subject.pk for subject in subjects], start_ms - DAY_MS, end_ms),
    )
    return {(subject, day): StoredDay(*fields) for subject, day, *fields in rows}


def stretches(
    reader: Reader, instants: dict[Subject, Ints], *, afresh: bool = False
) -> Iterator[tuple[Subject, Ints, StoredDay | None]]:
    """Each subject's instants within each day of its life or, where samples are few, within many days at once.

    `afresh` says that sheets will not do. Time is the outer loop, as fresh rows are read by shard.
    """
    lives = {subject: days for subject, edges in instants.items() if (days := _days_lived(reader, subject, edges))}
    if not lives:
        return
    start, end = min(days[0] for days in lives.values()), max(days[-1] for days in lives.values()) + DAY_MS
    stored = stored_days(lives, start, end)
    # The days that are cut where no sheet is.
    odd = {
        subject: set((edges - edges % DAY_MS)[edges % QUARTER_HOUR_MS > 0].tolist())
        for subject, edges in instants.items()
    }
    for run in runs_of_days(reader.shard, start, end):
        for subject, days in lives.items():
            edges, lived = instants[subject], [(day, stored.get((subject.pk, day))) for day in run if day in days]
            for first, stop, day in _parts(lived, days if afresh else odd[subject]):
                low, high = max(first, edges[0]), min(stop, edges[-1])
                if low < high:
                    inner = edges[edges.searchsorted(low, "right") : edges.searchsorted(high)]
                    yield subject, np.concatenate(([low], inner, [high])), day


def _days_lived(reader: Reader, subject: Subject, edges: Ints) -> range:
    """The running table knows nothing of a subject that has only the fabric's meters."""
    times = known.times if (known := reader.running.of_subject(subject.pk)) else edges
    return days_of(max(int(edges[0]), int(times.min())), min(int(edges[-1]), int(times.max()) + 1))


def _parts(
    days: list[tuple[int, StoredDay | None]], afresh: Container[int]
) -> Iterator[tuple[int, int, StoredDay | None]]:
    """Consecutive days that must be read from their samples are read as one."""

    def from_sheet(day_ms: int, day: StoredDay | None) -> bool:
        return day is not None and (day.frozen or not (day.stale or day_ms in afresh))

    for singly, group in groupby(days, lambda pair: from_sheet(*pair)):
        if len(alike := list(group)) == 1 or singly:
            yield from ((day, day + DAY_MS, stored) for day, stored in alike)
        else:
            yield alike[0][0], alike[-1][0] + DAY_MS, None


def _padded(sheets: list[Sheet], instants: Ints) -> Sheet:
    """The days as one sheet, with unmeasured segments for the instants before and after the subject's life."""
    first, last = sheets[0].edges[0], sheets[-1].edges[-1]
    before, after = np.append(instants[instants < first], first), np.append(last, instants[instants > last])
    blank = [[Sheet(edges, (), np.empty((0, len(edges) - 1)))] if len(edges) > 1 else [] for edges in (before, after)]
    return Sheet.joined([*blank[0], *sheets, *blank[1]])
