"""The mark that a restore leaves, which keeps the dispatcher still until someone has compared it with the engines.

It is a table of its own, outside the migrations, so that it is made in the restore's transaction whatever the
backup's format.
"""

from datetime import datetime

from django.db import connection

TABLE = "gridcost_restored"


def pause_statement(backup_taken: datetime) -> str:
    """A backup that was taken during a pause keeps that pause's earlier time."""
    return f"CREATE TABLE IF NOT EXISTS {TABLE} AS SELECT timestamptz '{backup_taken.isoformat()}' AS backup_taken;"


def paused_since() -> datetime | None:
    """When the restored backup was taken: from then on, the database does not know what the engines did."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT to_regclass(%s)", [TABLE])
        if cursor.fetchone()[0] is None:
            return None
        cursor.execute(f"SELECT backup_taken FROM {TABLE}")
        taken: datetime = cursor.fetchone()[0]
    return taken


def pause_end() -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TABLE IF EXISTS {TABLE}")
