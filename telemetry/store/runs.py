"""How many days of a shard's samples may be read at once."""

from collections import Counter
from collections.abc import Iterator

from telemetry import db
from telemetry.meters import SUBJECTS_PER_SHARD, Quantity
from telemetry.times import DAY_MS, days_of

_RUN_SAMPLES = 500_000
"""Hourly readings fit for months, and scrapes of a full shard for one day."""


def runs_of_days(shard: int, start_ms: int, end_ms: int) -> Iterator[list[int]]:
    """The days' starts, in order, gathered into runs."""
    days = days_of(start_ms, end_ms)
    sizes = _sizes(shard, start_ms, end_ms) if len(days) > 1 else Counter[int]()
    run: list[int] = []
    total = 0
    for day in days:
        if run and total + sizes[day] > _RUN_SAMPLES:
            yield run
            run, total = [], 0
        run.append(day)
        total += sizes[day]
    yield run


def _sizes(shard: int, start_ms: int, end_ms: int) -> Counter[int]:
    """Roughly each day's samples. A chunk takes about a byte for each."""
    first = shard * SUBJECTS_PER_SHARD
    rows = db.query(
        f"""SELECT first_ms / {DAY_MS} * {DAY_MS}, sum(size)::int8 FROM (
            SELECT first_ms, octet_length(data) AS size FROM telemetry_chunk
            WHERE subject_id = ANY(%s::int[]) AND quantity = ANY(%s::int2[]) AND first_ms BETWEEN %s::int8 AND %s::int8
            UNION ALL
            SELECT first_ms, samples FROM telemetry_fresh WHERE shard = %s::int AND period_end_ms > %s::int8
        ) stored GROUP BY 1""",
        *(list(range(first, first + SUBJECTS_PER_SHARD)), [int(quantity) for quantity in Quantity], start_ms, end_ms),
        *(shard, start_ms),
    )
    return Counter(dict(rows))
