"""Sample data goes in as anyone's does, through the import services."""

from collections.abc import Mapping

from gridcost.accounts.models import Role
from gridcost.accounts.roles import Actor
from gridcost.exchange.files import File
from gridcost.exchange.services import import_save

DEMO = Actor("demo", Role.ADMIN)


def tables_import(tables: Mapping[str, str]) -> None:
    """Import CSV, by kind and in order. The ledger shows it after the next posting."""
    for kind, text in tables.items():
        if text:
            import_save(kind, [File(f"sample-{kind}.csv", text.encode())], actor=DEMO)
