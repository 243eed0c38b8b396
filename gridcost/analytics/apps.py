"""Has the summaries follow the ledger. Receivers import late, as models cannot be imported before apps are ready."""

from collections.abc import Collection, Sequence
from datetime import date
from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models.signals import post_migrate

from gridcost.ledger.events import priced, readings_changed, synced


class AnalyticsConfig(AppConfig):
    name = "gridcost.analytics"

    def ready(self) -> None:
        priced.connect(pricing_heard)
        readings_changed.connect(readings_heard)
        synced.connect(sync_heard)
        post_migrate.connect(migration_heard, sender=self)


def pricing_heard(days: Collection[date], **details: object) -> None:
    from gridcost.analytics.summaries.staleness import days_mark

    days_mark(days)


def readings_heard(changes: Collection[Any], **details: object) -> None:
    from gridcost.analytics.summaries.staleness import transfers_mark

    transfers_mark(changes)


def migration_heard(plan: Sequence[object] = (), **details: object) -> None:
    """So that most installations open whole after an upgrade. A longer history is left to the worker."""
    from gridcost.analytics.summaries import summarise

    if plan and not _unapplied():
        summarise(wait=False, limit_s=20)


def sync_heard(**details: object) -> None:
    from gridcost.analytics.savings.reports import reports_expire
    from gridcost.analytics.summaries import summarise

    summarise()
    reports_expire()


def _unapplied() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
