"""Writing what the ledger prices from. Every write also records the time that must be priced again."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from django.db import transaction

from gridcost.accounts.models.teams import Team
from gridcost.fleet.models import Change, Host, Pool, PriceInput, Site
from gridcost.fleet.models.changes import Interval
from gridcost.fleet.reaches import reaching
from gridcost.storage import copy_in, lock_until_commit, update_all

Row = TypeVar("Row", bound=PriceInput)
Named = TypeVar("Named", Team, Site, Pool, Host)


@dataclass
class Saved(Generic[Row]):
    added: list[Row] = field(default_factory=list)
    changed: list[tuple[Row, Row]] = field(default_factory=list)  # Before and after.
    unchanged: int = 0


def named(model: type[Named], names: Iterable[str]) -> dict[str, Named]:
    """The teams, sites, pools or hosts of these names. Each comes into being when it is first named."""
    wanted = set(names)
    found = model.objects.in_bulk(wanted, field_name="name")
    if missing := wanted - found.keys():
        model.objects.bulk_create([model(name=name) for name in sorted(missing)], ignore_conflicts=True)
        found |= model.objects.in_bulk(missing, field_name="name")
    return found


@transaction.atomic
def rows_save(rows: Sequence[Row]) -> Saved[Row]:
    """Save unsaved rows of one model. Each replaces the stored row with its `KEY`, and of two alike the last stands."""
    saved: Saved[Row] = Saved()
    if not rows:
        return saved
    model = type(rows[0])
    fields = [f.attname for f in model._meta.concrete_fields if not f.primary_key and f.name not in model.KEPT]
    lock_until_commit(model._meta.db_table)
    stored = {_key(row): row for row in _like(rows)}
    for key, row in {_key(row): row for row in rows}.items():
        if (before := stored.get(key)) is None:
            saved.added.append(row)
            continue
        for name in ("pk", *model.KEPT):
            setattr(row, name, getattr(before, name))
        if all(getattr(row, name) == getattr(before, name) for name in fields):
            saved.unchanged += 1
        else:
            saved.changed.append((before, row))
    reaches = reaching(model)
    copy_in(saved.added)
    update_all([row for _, row in saved.changed], fields)
    changes_record(filter(None, reaches([*((None, row) for row in saved.added), *saved.changed])))
    return saved


def changes_record(intervals: Iterable[Interval]) -> None:
    """Have the ledger price these intervals again. Call it in the transaction that makes the change."""
    # The ledger prices whole days, so of the intervals that start on one day it needs only their hull.
    hulls: dict[Hashable, Interval] = {}
    for start, end in intervals:
        day = start and start.date()
        first, last = hulls.get(day, (start, end))
        hulls[day] = (start and first and min(start, first), end and last and max(end, last))
    Change.objects.bulk_create(Change(start=start, end=end) for start, end in hulls.values())


def _key(row: PriceInput) -> tuple[Any, ...]:
    values = (getattr(row, name) for name in row.KEY)
    return tuple(tuple(value) if isinstance(value, list) else value for value in values)


def _like(rows: Sequence[Row]) -> Iterable[Row]:
    """The stored rows that may share a key with one of `rows`."""
    first = rows[0].KEY[0]
    like = type(rows[0])._default_manager.filter(**{f"{first}__in": {getattr(row, first) for row in rows}})
    # A job reports its epochs one at a time, and each would otherwise read all those before it.
    starts: list[Any] = [getattr(row, "start", None) for row in rows]
    return like.filter(start__gte=min(starts)) if "start" in rows[0].KEY and all(starts) else like
