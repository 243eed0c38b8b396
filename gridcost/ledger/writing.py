"""Putting rows in the books, with the totals that pages read, in the caller's transaction."""

import json
from collections.abc import Collection, Iterable, Sequence
from datetime import date

from django.db import connection
from django.db.models import QuerySet
from psycopg import sql

from gridcost.clock import month_of, next_month
from gridcost.ledger.figures import FIGURES
from gridcost.ledger.models import Entry, EpochCost
from gridcost.ledger.rows import EntryKey, EntryRow, Rows
from gridcost.ledger.totals import day_totals_write, job_totals_write
from gridcost.storage import copy_rows

ENTRY_COLUMNS = (*EntryKey._fields, "rate", "overclaimed", "quantity", *FIGURES, "corrects")


def entries_replace(old: QuerySet[Entry], new: Sequence[EntryRow]) -> None:
    replaced = list(old.values_list("day", "job").distinct())
    days = {day for day, _ in replaced} | {row.key.day for row in new}
    jobs = ({job for _, job in replaced} | {row.key.job for row in new}) - {""}
    old.delete()
    partitions_create({month_of(row.key.day) for row in new})
    flat = ((*r.key, r.rate, r.overclaimed, r.quantity, r.amount, *r.measures, r.corrects) for r in new)
    copy_rows(Entry, ENTRY_COLUMNS, flat)
    day_totals_write(days)
    job_totals_write(jobs)


def epoch_costs_replace(days: Collection[date], rows: Rows) -> None:
    EpochCost.objects.filter(day__in=days).delete()
    columns = ("day", "attempt_id", "epoch_id", "after", "components", "measured_kwh", "estimated_kwh", "unpriced")
    flat = (
        (day, attempt, *part, json.dumps(row.components), row.measured_kwh, row.estimated_kwh, row.unpriced)
        for (day, attempt, part), row in rows.parts.items()
    )
    copy_rows(EpochCost, columns, flat)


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
