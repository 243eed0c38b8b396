"""Drops raw samples some time after their arrival, once all that pricing needs of them is in their day's sheet."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping

import numpy as np

from telemetry import codec, db
from telemetry.meters import LAST_BILLED, SUBJECTS_PER_SHARD, Ints, meter_key
from telemetry.models import Day, Subject, Tally
from telemetry.samples import Samples, Series
from telemetry.store.compact import chunks_write, compact, day_write
from telemetry.store.days import stored_days
from telemetry.store.reader import Reader, context_end, context_start
from telemetry.times import DAY_MS

RAW_MS = 90 * DAY_MS
Keep = Callable[[Collection[str], int, int], Mapping[str, Ints]]


def raw_expire(now_ms: int, keep: Keep, raw_ms: int = RAW_MS) -> None:
    """`keep(hosts, start_ms, end_ms)` names the instants, besides quarter-hours, at which energy must stay exact."""
    compact(now_ms)
    due = Day.objects.filter(arrived_ms__lt=now_ms - raw_ms).exclude(frozen=True, stale=False)
    groups: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for subject, day_ms in due.order_by("start_ms").values_list("subject_id", "start_ms"):
        groups[subject // SUBJECTS_PER_SHARD, day_ms].append(subject)
    for (shard, day_ms), candidates in groups.items():
        with db.store_locked():
            days = due.filter(start_ms=day_ms, subject__in=candidates)
            subjects = list(Subject.objects.filter(pk__in=days.values("subject")))
            _freeze(Reader(shard), subjects, day_ms, keep)
    Tally.objects.filter(hour_ms__lt=now_ms - raw_ms).delete()


def _freeze(reader: Reader, subjects: list[Subject], day_ms: int, keep: Keep) -> None:
    hosts = [subject.name for subject in subjects if subject.kind == "host"]
    kept = keep(hosts, day_ms, day_ms + DAY_MS) if hosts else {}
    stored = stored_days(subjects, day_ms, day_ms + DAY_MS)
    for subject in subjects:
        instants = np.asarray(kept.get(subject.name, ()), np.int64)
        day_write(reader, subject, day_ms, instants, stored.get((subject.pk, day_ms)))
        chunks_write(_remnants(subject.pk, day_ms))
    Day.objects.filter(start_ms=day_ms, subject__in=subjects).update(frozen=True)


def _remnants(subject: int, day_ms: int) -> Iterator[tuple[int, int, Samples]]:
    """Delete a day's chunks, and return the few samples at either end that the days beside it need for context."""
    billed: defaultdict[int, list[Samples]] = defaultdict(list)
    for quantity, blob in db.query(
        f"""DELETE FROM telemetry_chunk WHERE subject_id = %s::int AND first_ms BETWEEN %s::int8 AND %s::int8
        RETURNING quantity, CASE WHEN quantity <= {LAST_BILLED} THEN data END""",
        *(subject, day_ms, day_ms + DAY_MS - 1),
    ):
        if blob:
            billed[quantity].append(Samples.of(codec.chunk_decode(blob, meter_key(subject, quantity))))
    for quantity, parts in billed.items():
        series = Samples.joined(parts).tidy().series()
        yield subject, quantity, Samples.of({key: _ends(one) for key, one in series.items()})


def _ends(series: Series) -> Series:
    times, values = series
    wanted = (times <= context_end(times, times[0])) | (times >= context_start(times, times[-1]))
    # One more on each side, which shows a reader that it has seen all that bears on the next day.
    wanted[1:] |= wanted[:-1].copy()
    wanted[:-1] |= wanted[1:].copy()
    return Series(times[wanted], values[wanted])
