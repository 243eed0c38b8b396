"""Putting rows in the books, with the totals that pages read, in the caller's transaction."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import chain, tee
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from psycopg import sql

from gridcost.clock import month_of, next_month
from gridcost.jobs.models import Job
from gridcost.ledger.figures import FIGURES
from gridcost.ledger.models import Entry, UnknownJob
from gridcost.ledger.rows import EntryKey, EntryRow
from gridcost.ledger.totals import day_totals_write, job_totals_write
from gridcost.storage import copy_rows, plain_rows

ENTRY_COLUMNS = (*EntryKey._fields, "rate", "overclaimed", "quantity", *FIGURES, "corrects")
_DAY, _JOB = map(ENTRY_COLUMNS.index, ("day", "job"))

Row = tuple[Any, ...]


def entries_replace(old: QuerySet[Entry], new: Sequence[EntryRow]) -> None:
    """Rows that are already as they should be are left alone, and so are their totals."""
    partitions_create(set(map(month_of, {row.key.day for row in new})))
    wanted = ((*r.key, r.rate, r.overclaimed, r.quantity, r.amount, *r.measures, r.corrects) for r in new)
    changed = rows_replace(old, ENTRY_COLUMNS, wanted)
    days, jobs = {row[_DAY] for row in changed}, {row[_JOB] for row in changed} - {""}
    if days:
        day_totals_write(days)
    # A job that has only now been imported needs its total, though its egress may read just as it did.
    if jobs := jobs.union(
        UnknownJob.objects.filter(name__in=Job.objects.values("name")).values_list("name", flat=True)
    ):
        job_totals_write(jobs)


def rows_replace(old: QuerySet[Any], columns: Sequence[str], new: Iterable[Row]) -> list[Row]:
    """Write only the difference, and return its rows: those that went, and those that came."""
    stored = plain_rows(old.values_list(*columns, "pk"))
    if (first := next(stored, None)) is None:  # PostgreSQL can then take in each row while the next is being made.
        new, kept = tee(new)
        copy_rows(old.model, columns, new)
        return list(kept)
    gone, added = _differences(chain([first], stored), new)
    if gone:
        # Not `among`: PostgreSQL takes a day that it has yet to analyse for empty, and would try each id on each row.
        old.filter(pk__in=list(gone)).delete()
    if added:
        copy_rows(old.model, columns, added)
    return [*gone.values(), *added]


def partitions_create(months: Iterable[date]) -> None:
    # A table that is attached afterwards leaves the ledger readable, which one created as a partition would not.
    create = sql.SQL(
        "CREATE TABLE {name} (LIKE ledger_entry INCLUDING DEFAULTS); "
        "ALTER TABLE ledger_entry ATTACH PARTITION {name} FOR VALUES FROM ({start}) TO ({end})"
    )
    with connection.cursor() as cursor:
        for month in months:
            name = f"ledger_entry_{month:%Y_%m}"
            cursor.execute("SELECT to_regclass(%s)", [name])
            if cursor.fetchone()[0] is None:
                cursor.execute(create.format(name=sql.Identifier(name), start=month, end=next_month(month)).as_string())


def _differences(stored: Iterable[Row], wanted: Iterable[Row]) -> tuple[dict[int, Row], list[Row]]:
    """The stored rows that are not wanted, by the id that ends each, and the wanted ones that are not stored.

    Two may be alike.
    """
    missing, gone = Counter(wanted), {}
    for with_id in stored:
        if (count := missing.pop(row := with_id[:-1], 0)) > 1:
            missing[row] = count - 1
        elif not count:
            gone[with_id[-1]] = row
    return gone, list(missing.elements())
