"""Importing files: the one service behind the command, the API and the upload page."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.db import transaction

from gridcost.accounts.models import Organisation
from gridcost.accounts.roles import COMMAND_LINE, Actor, Permission
from gridcost.errors import Refused
from gridcost.exchange.files import File, Options
from gridcost.exchange.kinds import Counts, Kind, kind_named
from gridcost.exchange.surroundings import InformedReader
from gridcost.exchange.tables.table import Table
from gridcost.exchange.writer import plain
from gridcost.ledger.months import corrected_by_month
from gridcost.money import to_decimal
from gridcost.policy.services import sync
from gridcost.storage import lock_until_commit

SAMPLE_ROWS = 5


@dataclass
class Outcome:
    """What an import did, or would do. `sample` has the first rows as they were understood."""

    added: int = 0
    changed: int = 0
    unchanged: int = 0
    ignored: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    sample: list[dict[str, str]] = field(default_factory=list)

    def include(self, table: Table, counts: Counts) -> None:
        self.added += counts.added
        self.changed += counts.changed
        self.unchanged += counts.unchanged
        self.ignored = list(dict.fromkeys(self.ignored + table.ignored))
        self.notes = list(dict.fromkeys(self.notes + table.notes))
        self.sample = self.sample or _sample(table)


def import_run(
    kind: str,
    files: Sequence[File],
    options: Options | None = None,
    *,
    actor: Actor = COMMAND_LINE,
    dry_run: bool = False,
) -> Outcome:
    """Import all the files or none, and return once the ledger shows them. A dry run does the same and undoes it."""
    corrected = corrected_by_month()
    outcome = import_save(kind, files, options, actor=actor, dry_run=dry_run)
    if Organisation.current().sample_since:
        outcome.notes.append("This is the demo, where imports join sample data. Keep your own books elsewhere.")
    if not dry_run:
        sync()
        outcome.notes += _corrections_since(corrected, Organisation.current().currency)
    return outcome


def import_save(
    kind: str,
    files: Sequence[File],
    options: Options | None = None,
    *,
    actor: Actor = COMMAND_LINE,
    dry_run: bool = False,
) -> Outcome:
    """The same, without waiting for the ledger: several kinds can then share one transaction, and be priced once."""
    actor.require(Permission.IMPORT)
    declared, organisation = kind_named(kind), Organisation.current()
    if not files:
        raise Refused("There is no file to import.")
    reader = InformedReader(options or Options(), organisation.currency, organisation.timezone)
    return _save(declared, declared.tables(reader, files), actor, dry_run)


def _corrections_since(before: dict[date, int], currency: str) -> Iterator[str]:
    """Without this, whoever imports a late job would look for its cost in the month that it ran."""
    after = corrected_by_month()
    for month in sorted(before.keys() | after.keys()):
        if change := after.get(month, 0) - before.get(month, 0):
            yield (
                f"{month:%Y-%m} is closed, so its change of {to_decimal(change):+,} {currency} "
                "is posted as a correction in the next open month."
            )


@transaction.atomic
def _save(kind: Kind, tables: Iterable[Table], actor: Actor, dry_run: bool) -> Outcome:
    lock_until_commit("import")  # Two imports would take the tables' locks in different orders.
    outcome = Outcome()
    for table in tables:
        if table.frame.empty:
            table.notes.append(f"{table.place} has no rows to import.")
        outcome.include(table, Counts() if table.frame.empty else kind.save(table, actor))
    transaction.set_rollback(dry_run)
    return outcome


def _sample(table: Table) -> list[dict[str, str]]:
    rows = list(table.rows(SAMPLE_ROWS))
    filled = [name for name in table.frame.columns if any(row[name] not in (None, "", ()) for row in rows)]
    return [{name: _shown(row[name]) for name in filled} for row in rows]


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return " ".join(map(_shown, value))
    return "" if value is None else str(plain(value)).removesuffix(".0" if isinstance(value, float) else "")
