"""Copying one day's rows over other days, in SQL. Import it once Django is set up."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import groupby, product
from typing import NamedTuple

from django.db import connection, models

from benchmarks.scale_grid import STAMP
from gridcost.analytics.models import Cohort, RunSummary
from gridcost.analytics.summaries import totals
from gridcost.clock import month_of
from gridcost.jobs.models import Attempt, Egress, Epoch, Holding, Job
from gridcost.ledger.models import DayTotal, Entry, EpochCost, JobTotal
from gridcost.ledger.totals import job_groups_write, rollups_write
from gridcost.ledger.writing import partitions_create

ID_STRIDE = 1_000_000  # Each copy's ids are the original's plus a multiple of this.


class Copy(NamedTuple):
    """A table's rows of the day. Every date and time in them moves, and so does their primary key."""

    model: type[models.Model]
    of_the_day: str  # A condition, in which %(day)s is the day.
    ids: Sequence[str] = ()  # The columns that refer to other copied rows.
    job_names: Sequence[str] = ()

    @property
    def table(self) -> str:
        return self.model._meta.db_table


_JOBS = "(SELECT id FROM jobs_job WHERE start::date = %(day)s)"
COPIES = [
    Copy(Job, "start::date = %(day)s", job_names=["name"]),
    Copy(Attempt, f"job_id IN {_JOBS}", ["job_id"], ["engine_id"]),
    Copy(Holding, f"attempt_id IN (SELECT id FROM jobs_attempt WHERE job_id IN {_JOBS})", ["attempt_id"]),
    Copy(Epoch, f"job_id IN {_JOBS}", ["job_id"]),
    Copy(Egress, "time::date = %(day)s", job_names=["job"]),
    Copy(Entry, "day = %(day)s", ["attempt_id"], ["job"]),
    Copy(DayTotal, "day = %(day)s"),
    Copy(JobTotal, f"job_id IN {_JOBS}"),
    Copy(EpochCost, "day = %(day)s", ["epoch_id", "attempt_id"]),
    Copy(RunSummary, "day = %(day)s"),
]


def day_copy(original: date, onto: Sequence[date]) -> None:
    partitions_create(set(map(month_of, onto)))
    with connection.cursor() as cursor:
        for copy in COPIES:
            cursor.execute(
                f"CREATE TEMP TABLE original_{copy.table} AS SELECT * FROM {copy.table} WHERE {copy.of_the_day}",
                {"day": original},
            )
        for copy in COPIES:
            for number, day in enumerate(onto, 1):
                cursor.execute(_insert(copy, original, day, number))
            highest = (len(onto) + 1) * ID_STRIDE
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [copy.table, _key(copy), highest])
    rollups_write(onto)


def totals_write(onto: Sequence[date]) -> None:
    """Call it once the indexes are back."""
    cohorts = list(Cohort.objects.values_list("pk", flat=True))
    for _, month in groupby(onto, month_of):
        job_groups_write(own := list(month))
        totals.totals_write(list(product(cohorts, own)))
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE analytics_runtotal, ledger_jobgroup, ledger_jobgroupmembers")


@contextmanager
def in_bulk() -> Iterator[None]:
    """Leave the copied tables without their indexes, their foreign keys' checks and any safety from a crash."""
    hasty = {"fsync": "off", "full_page_writes": "off", "autovacuum": "off"}
    with connection.cursor() as cursor:
        for name, value in hasty.items():
            cursor.execute(f"ALTER SYSTEM SET {name} = {value}")
        cursor.execute("SELECT pg_reload_conf()")
        cursor.execute("SET session_replication_role = replica; SET maintenance_work_mem = '1GB'")
        cursor.execute(
            """SELECT indexrelid::regclass::text, replace(pg_get_indexdef(indexrelid), ' ONLY ', ' ')
            FROM pg_index WHERE indrelid = ANY(%s::regclass[]) AND NOT indisunique""",
            [[copy.table for copy in COPIES]],
        )
        indexes = dict(cursor.fetchall())
        cursor.execute(f"DROP INDEX {', '.join(indexes)}")
        yield
        # Indexes are built sooner from pages that a vacuum has marked as visible.
        for statement in ("VACUUM (FREEZE)", *indexes.values(), "ANALYZE", "ALTER SYSTEM RESET ALL"):
            cursor.execute(statement)
        cursor.execute("SELECT pg_reload_conf(); RESET ALL")


def _insert(copy: Copy, original: date, day: date, number: int) -> str:
    def value(field: models.Field) -> str:
        column = connection.ops.quote_name(field.column)
        if field.column in (_key(copy), *copy.ids):
            return f"{column} + {number * ID_STRIDE}"
        if field.column in copy.job_names:
            return f"replace({column}, '{original:{STAMP}}', '{day:{STAMP}}')"
        if isinstance(field, models.DateTimeField):
            return f"{column} + interval '{(day - original).days * 24} hours'"
        return f"{column} + {(day - original).days}" if isinstance(field, models.DateField) else column

    fields = copy.model._meta.concrete_fields
    columns = ", ".join(connection.ops.quote_name(field.column) for field in fields)
    return f"INSERT INTO {copy.table} ({columns}) SELECT {', '.join(map(value, fields))} FROM original_{copy.table}"


def _key(copy: Copy) -> str:
    return copy.model._meta.pk.column
