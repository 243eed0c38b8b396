"""The intervals that changed, for the days that sum them up and for the ledger."""

from collections import defaultdict
from collections.abc import Iterable

from telemetry import db
from telemetry.draw import Change
from telemetry.meters import quantity_of, shard_of, subject_of
from telemetry.models import Subject
from telemetry.store.reader import Reader
from telemetry.times import DAY_MS, Interval, now_ms, united


def changes_record(changes: Iterable[tuple[int, int, int]]) -> None:
    """Note subjects' half-open intervals, and stop trusting the sheets of the days that they touch."""
    columns = list(map(list, zip(*changes, strict=True)))
    if not columns:
        return
    db.query(
        f"""WITH noted AS (
            INSERT INTO telemetry_changeset (subjects, starts_ms, ends_ms) VALUES (%b::int[], %b::int8[], %b::int8[])
            RETURNING *
        )
        UPDATE telemetry_day SET stale = true, arrived_ms = greatest(arrived_ms, %s::int8)
        FROM noted, unnest(subjects, starts_ms, ends_ms) change (subject, first_ms, end_ms)
        WHERE subject_id = subject AND start_ms > first_ms - {DAY_MS} AND start_ms < end_ms AND NOT stale""",
        *columns,
        now_ms(),
    )


def meter_changed(key: int) -> None:
    """All that a meter has measured is now read differently."""
    subject = subject_of(key)
    if life := Reader(shard_of(subject)).lives(subject, quantity_of(key)).get(key):
        changes_record([(subject, life[0], life[1] + 1)])


def changes_take() -> list[Change]:
    """Return the intervals that changed, and forget them if the caller's transaction commits."""
    intervals: defaultdict[int, list[Interval]] = defaultdict(list)
    for subjects, starts, ends in db.query(
        """DELETE FROM telemetry_changeset WHERE id IN (SELECT id FROM telemetry_changeset FOR UPDATE SKIP LOCKED)
        RETURNING subjects, starts_ms, ends_ms"""
    ):
        for subject, start, end in zip(subjects, starts, ends, strict=True):
            intervals[subject].append((start, end))
    changed = Subject.objects.filter(pk__in=intervals).order_by("name").values_list("pk", "name", "kind")
    return [Change(name, *interval, kind) for pk, name, kind in changed for interval in united(intervals[pk])]
