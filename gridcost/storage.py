"""The few things that GridCost asks of PostgreSQL beyond the ORM."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.core.exceptions import EmptyResultSet
from django.db import connection, models, transaction
from django.db.models.expressions import RawSQL
from psycopg import Cursor

from gridcost.adapters import JsonDumper, JsonLoader


@models.TextField.register_lookup
class Among(models.Lookup):
    """`name__among=names` is `name__in=names` as one parameter, which is far quicker for thousands of names."""

    lookup_name = "among"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, params = self.process_lhs(compiler, connection)
        return f"{column} IN (SELECT json_array_elements_text(%s))", (*params, json.dumps(list(self.rhs)))


def as_stored(model: type[models.Model], names: Iterable[str]) -> list[str]:
    """Each name as the model's table spells it: `Vision` is the team `vision`, rather than a second one."""
    stored = set(model._default_manager.values_list("name", flat=True))
    spelled = {name.casefold(): name for name in sorted(stored)}
    return [name if not name or name in stored else spelled.setdefault(name.casefold(), name) for name in names]


def copy_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert plain rows with COPY, over ten times as fast as `bulk_create`. Values have their columns' types."""
    quote, fields = connection.ops.quote_name, {field.column: field for field in model._meta.concrete_fields}
    statement = f"COPY {quote(model._meta.db_table)} ({', '.join(map(quote, columns))}) FROM STDIN (FORMAT BINARY)"
    with connection.wrap_database_errors, connection.cursor() as cursor:
        cursor.adapters.register_dumper(None, JsonDumper)
        with cursor.copy(statement) as copy:
            copy.set_types([re.sub(r"\(.*\)", "", str(fields[column].db_type(connection))) for column in columns])
            for row in rows:
                copy.write_row(row)


def plain_rows(values: models.QuerySet[Any, Any]) -> Iterator[tuple[Any, ...]]:
    """A `values_list`, read in binary, which halves the time for wide rows of numbers. JSON is left as text."""
    try:
        return binary_rows(*values.query.sql_with_params())
    except EmptyResultSet:  # Django gives no SQL for a query that can match nothing.
        return iter(())


def binary_rows(statement: str, parameters: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    query = connection.ops.compose_sql(statement, parameters)  # type: ignore[attr-defined]
    with connection.wrap_database_errors, Cursor(connection.connection) as cursor:
        cursor.adapters.register_loader("jsonb", JsonLoader)
        cursor.execute(query.encode(), binary=True)
        while batch := cursor.fetchmany(2000):
            yield from batch


def ids_reserve(model: type[models.Model], count: int) -> list[int]:
    """Ids for rows that are about to be copied in."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT nextval((SELECT pg_get_serial_sequence(%s, 'id')::regclass)) FROM generate_series(1, %s)",
            [model._meta.db_table, count],
        )
        return [pk for (pk,) in cursor.fetchall()]


def copy_in(rows: Sequence[models.Model]) -> None:
    """Insert new instances of one model with COPY, and give them their ids."""
    if not rows:
        return
    model = type(rows[0])
    for row, pk in zip(rows, ids_reserve(model, len(rows)), strict=True):
        row.pk, row._state.adding = pk, False
    fields = model._meta.concrete_fields
    adapt = [(f.attname, f if isinstance(f, models.JSONField) else None) for f in fields]
    values = (
        [f.get_db_prep_save(getattr(row, name), connection) if f else getattr(row, name) for name, f in adapt]
        for row in rows
    )
    copy_rows(model, [str(f.column) for f in fields], values)


def update_all(rows: Sequence[models.Model], fields: Sequence[str]) -> None:
    """Write these fields of stored instances of one model. `bulk_update` would take quadratic time."""
    if rows:
        type(rows[0])._default_manager.bulk_create(
            rows, update_conflicts=True, update_fields=fields, unique_fields=["pk"], batch_size=1000
        )


@contextmanager
def snapshot() -> Iterator[None]:
    """A transaction all of whose reads see one moment. Inside another transaction, it keeps to that one's rules."""
    outermost = not connection.in_atomic_block
    with transaction.atomic():
        if outermost:
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield


def lock_until_commit(name: str) -> None:
    """Wait for the lock of this name, and keep it until the transaction ends."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [name])


@contextmanager
def locked(name: str, *, wait: bool = True) -> Iterator[bool]:
    """Hold the lock of this name over several transactions. Yields whether it was had, which only `wait` makes sure."""
    function = "pg_advisory_lock" if wait else "pg_try_advisory_lock"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(hashtext(%s))", [name])
        held = wait or cursor.fetchone()[0]
    try:
        yield held
    finally:
        if held:
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(hashtext(%s))", [name])


def among(ids: Iterable[int]) -> RawSQL:
    """`pk__in=among(ids)` sends them as one parameter, as `Among` does names.

    The inner SELECT hides their number, so PostgreSQL looks each one up, and never reads millions of rows for them.
    """
    return RawSQL("SELECT unnest((SELECT %s::bigint[]))", ["{" + ",".join(map(str, ids)) + "}"])


def rows_of(query: str, parameters: Mapping[str, Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return list(cursor.fetchall())


def batches(ids: Sequence[int], size: int) -> Iterator[Sequence[int]]:
    return (ids[start : start + size] for start in range(0, len(ids), size))


def is_among(field: str, ids: models.QuerySet[Any, Any]) -> models.Func:
    """`field__in=ids`, with the ids read first. So an index is always tried, even for each part of an OR."""
    return models.Func(
        field, ArraySubquery(ids), template="%(expressions)s)", arg_joiner=" = ANY(", output_field=models.BooleanField()
    )
