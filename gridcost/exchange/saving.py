"""From a table's rows to the models that the ledger prices from, and into the audit trail."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, TypeVar

from django.db import models

from gridcost.accounts.audit import Change, audit_record_many
from gridcost.accounts.roles import Actor
from gridcost.exchange.kinds import Counts
from gridcost.exchange.tables.table import Table
from gridcost.exchange.writer import plain
from gridcost.fleet.models import PriceInput
from gridcost.fleet.services import Saved, named, rows_save

Input = TypeVar("Input", bound=PriceInput)

# A price series adds thousands of rows, which would bury the trail. Changed rows are always listed one by one.
MOST_ADDITIONS_LISTED = 500


def instances(table: Table, model: type[Input], **renamed: str) -> list[Input]:
    """A column fills the field of its name, or the field that `renamed` gives it to. Blank is the field's default."""
    fields = {renamed.get(field.name, field.name): field for field in model._meta.concrete_fields}
    fields = {column: field for column, field in fields.items() if column in table.frame}
    related: dict[str, Any] = {column: field.related_model for column, field in fields.items() if field.is_relation}
    found = {column: named(other, table.frame[column].dropna()) for column, other in related.items()}

    def value(column: str, cell: Any) -> Any:
        return found[column][cell] if column in found else list(cell) if isinstance(cell, tuple) else cell

    return [
        model(**{field.name: value(column, row[column]) for column, field in fields.items() if row[column] is not None})
        for row in table.rows()
    ]


def counted(saved: Saved[Any]) -> Counts:
    return Counts(len(saved.added), len(saved.changed), saved.unchanged)


def save_audited(table: Table, actor: Actor, model: type[Input], noun: str, **renamed: str) -> Counts:
    saved = rows_save(instances(table, model, **renamed))
    saved.added += [after for before, after in saved.changed if before.is_only_named]
    saved.changed = [(before, after) for before, after in saved.changed if not before.is_only_named]
    return counted(audited(saved, actor, noun, table.place))


def saver(model: type[Input], noun: str) -> Callable[[Table, Actor], Counts]:
    """The `save` of a kind whose columns are the model's fields."""
    return lambda table, actor: save_audited(table, actor, model, noun)


def audited(saved: Saved[Input], actor: Actor, noun: str, place: str) -> Saved[Input]:
    added = [Change(_subject(row), None, _fields(row)) for row in saved.added[: MOST_ADDITIONS_LISTED + 1]]
    if len(added) > MOST_ADDITIONS_LISTED:
        span = {"first": _subject(saved.added[0]), "last": _subject(saved.added[-1])}
        added = [Change(place, None, {"rows": len(saved.added), **span})]
    audit_record_many(actor, f"{noun} added", added)
    audit_record_many(actor, f"{noun} changed", _changes(saved))
    return saved


def _changes(saved: Saved[Input]) -> Iterator[Change]:
    for before, after in saved.changed:
        # The stored row has ids where the new one has names; reading each name back would take a query a row.
        for field in after._meta.concrete_fields:
            if field.is_relation and getattr(before, field.attname) == getattr(after, field.attname):
                setattr(before, field.name, getattr(after, field.name))
        yield Change(_subject(after), _fields(before), _fields(after))


def _fields(row: PriceInput) -> dict[str, Any]:
    # A pool's settings may hold secrets.
    names = [field.name for field in row._meta.concrete_fields if field.name not in ("id", "settings", *row.KEPT)]
    return {name: _recorded(getattr(row, name)) for name in names}


def _recorded(value: Any) -> Any:
    if isinstance(value, models.Model):
        return getattr(value, "name")  # noqa: B009
    return plain(value.normalize() if isinstance(value, Decimal) else value)


def _subject(row: PriceInput) -> str:
    key = (_recorded(getattr(row, name.removesuffix("_id"))) for name in row.KEY)
    return " ".join(str(value) for value in key if value)
