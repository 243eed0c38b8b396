"""Making sure that sample data never joins real data."""

from django.apps import apps
from django.db import ProgrammingError, connection, transaction
from django.db.models import Manager, QuerySet

from gridcost.accounts.models import Organisation, Team

# People, tokens and settings are not among these: an installation that has only those is empty.
_OF_A_GRID = (
    *("fleet.Site", "fleet.Pool", "fleet.Host", "fleet.DeviceModel", "fleet.ExchangeRate"),
    *("jobs.Job", "jobs.Measurement", "ledger.BillPart", "analytics.Contract", "analytics.Scenario"),
    *("policy.Budget", "policy.Channel", "telemetry.Subject", "telemetry.Mapping", "collectors.Collector"),
)


def holds_real_data() -> bool:
    """It only reads, and works on a database of any earlier version, or of none."""
    tables = connection.introspection.table_names()
    if tables and Organisation._meta.db_table not in tables and "django_migrations" not in tables:
        return True  # Another program's.
    if _has_rows(Organisation.objects.exclude(sample_since=None)):
        return False
    kept = (apps.get_model(label)._default_manager for label in _OF_A_GRID)
    return _has_rows(Team.objects.exclude(cost_centre="")) or any(map(_has_rows, kept))


def _has_rows(rows: QuerySet | Manager) -> bool:  # type: ignore[type-arg]
    try:
        with transaction.atomic():
            return rows.exists()
    except ProgrammingError:  # The table, or the column, is yet to be made.
        return False
