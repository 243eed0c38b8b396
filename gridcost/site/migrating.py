"""Bringing a database to this release's format, and knowing one that is beyond it."""

import pkgutil
from collections.abc import Iterable
from importlib.util import find_spec

import click
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from gridcost.errors import Refused
from gridcost.storage import locked

LOCK = "migrate"


def migrate() -> None:
    """Of several commands that start at once, on any machines, one migrates and the others wait for it."""
    newer_check("The database", done := applied())
    if known() <= done:
        return
    with locked(LOCK):
        if not known() <= applied():
            click.echo("Migrating the database", err=True)
            call_command("migrate", verbosity=0, skip_checks=True)


def newer_check(what: str, migrations: Iterable[str]) -> None:
    """Older code would write rows that leave out what a newer format needs."""
    # Of our own apps alone: those of a library, such as single sign-on's, need not be installed.
    ours = {app.label for app in apps.get_app_configs() if app.name.startswith(("gridcost", "scheduler", "telemetry"))}
    if unknown := sorted(name for name in set(migrations) - known() if name.partition(".")[0] in ours):
        raise Refused(f"{what} is in a newer format than this release knows ({unknown[0]}). Upgrade GridCost first.")


def applied() -> set[str]:
    return {f"{app}.{name}" for app, name in MigrationRecorder(connection).applied_migrations()}


def known() -> set[str]:
    """By their files' names. Importing them, as Django's loader does, would slow the start of every command."""
    packages = {app.label: find_spec(f"{app.name}.migrations") for app in apps.get_app_configs()}
    return {
        f"{label}.{module.name}"
        for label, package in packages.items()
        for module in pkgutil.iter_modules((package and package.submodule_search_locations) or [])
        if not module.name.startswith("_")
    }
