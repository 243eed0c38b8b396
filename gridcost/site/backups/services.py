"""Taking a backup, and restoring one."""

from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.module_loading import import_string

from gridcost.accounts.audit import audit_record
from gridcost.accounts.roles import COMMAND_LINE
from gridcost.errors import Refused
from gridcost.site import migrating
from gridcost.site.backups import clients
from gridcost.site.backups.archive import SECRET_KEY, Backup, Manifest, backup_writing
from gridcost.site.backups.pause import pause_statement
from gridcost.site.embedded.home import Home
from gridcost.site.embedded.servers import Postgres
from gridcost.site.heartbeats import heartbeat
from gridcost.site.models import Heartbeat
from gridcost.storage import locked

# A session's key would sign in whoever read the file, and heartbeats are of processes that a restore does not have.
LEFT_OUT = ("django_session", "site_heartbeat")
# Migrating and timers fill these, so their rows are nobody's data.
_BOOKKEEPING = {"auth_permission", "django_content_type", "django_migrations", "telemetry_generation", *LEFT_OUT}
_BOOKKEEPING |= {"analytics_savingsreport", "analytics_synccount", "ledger_books", "plant_survey", "plant_unsurveyed"}
_OTHERS = """SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND usename = current_user
    AND backend_type = 'client backend' AND pid <> pg_backend_pid()"""


def backup_take(path: Path, home: Home) -> bool:
    """Returns whether the file holds the secret key: only if GridCost made it, so that nobody else has a copy."""
    key = settings.SECRET_KEY if _key_is_in(home) else None
    with locked(migrating.LOCK):
        if not (migrations := sorted(migrating.applied())) or not _holds_data():
            raise Refused("There is nothing to back up. Is GRIDCOST_HOME or DATABASE_URL the one that you meant?")
        manifest = Manifest(version("gridcost"), timezone.now(), clients.server_major(), migrations, _key_digest())
        with backup_writing(path, manifest, key) as dump:
            clients.dump(dump, *(f"--exclude-table-data={table}" for table in LEFT_OUT))
    if Heartbeat._meta.db_table in _tables():  # An older format has none.
        heartbeat("backup")
    return key is not None


def backup_restore(backup: Backup, home: Home, *, replace: bool, new_key: bool) -> None:
    """Whatever is refused, and whatever fails before the migration, leaves the database as it was."""
    with locked(migrating.LOCK):
        _versions_check(backup)
        key = None if new_key else _key_to_adopt(backup, home)
        _target_check(replace)
        drop = "".join(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)} CASCADE;" for table in _tables())
        with backup.database() as dump:
            clients.load(dump, before=drop, after=pause_statement(backup.manifest.taken))
        if key:
            home.secret_key_replace(key)
            settings.SECRET_KEY = key
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
        migrating.migrate()
    audit_record(COMMAND_LINE, "backup restored", backup.path.name, after={"taken": backup.manifest.taken})
    import_string("scheduler.restoring.resume_if_no_engine")()


def _versions_check(backup: Backup) -> None:
    manifest, major = backup.manifest, clients.server_major()
    migrating.newer_check(f"{backup.path}, from GridCost {manifest.release},", manifest.migrations)
    if manifest.postgresql > major:
        raise Refused(f"{backup.path} is from PostgreSQL {manifest.postgresql}, and this server is only {major}.")


def _key_to_adopt(backup: Backup, home: Home) -> str | None:
    if backup.manifest.key_digest == _key_digest():
        return None
    embedded = Postgres(home) if _key_is_in(home) else None
    # The home's key stays if it seals the home's own database, and the restore is into another.
    is_free = embedded and (not embedded.folder.exists() or _is_database_in(embedded.folder))
    if backup.secret_key and is_free:
        return backup.secret_key
    which = f"what `unzip -p {backup.path} {SECRET_KEY}` prints" if backup.secret_key else "the key that it had"
    raise Refused(
        f"{backup.path} was taken under another secret key. Set GRIDCOST_SECRET_KEY to {which}. "
        "Or add --new-key, and then enter the secrets of channels and collectors again."
    )


def _is_database_in(folder: Path) -> bool:
    """A long path is given to sockets by a short alias."""
    return Path(connection.settings_dict["HOST"]).resolve() == folder.resolve()


def _target_check(replace: bool) -> None:
    with connection.cursor() as cursor:
        cursor.execute(_OTHERS)
        if others := cursor.fetchone()[0]:
            raise Refused(f"The database is in use (connections: {others}). Stop all of GridCost's processes first.")
    tables = _tables()
    if tables and "accounts_auditevent" not in tables:
        raise Refused("The database holds another program's tables. GridCost needs a database of its own.")
    if not replace and _holds_data():
        raise Refused("The database already holds data. To lose it, add --replace. To keep it, back it up first.")


def _tables() -> set[str]:
    return set(connection.introspection.table_names())


def _holds_data() -> bool:
    return any(map(_has_rows, _tables() - _BOOKKEEPING))


def _has_rows(table: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT FROM {connection.ops.quote_name(table)} LIMIT 1")
        return bool(cursor.rowcount)


def _key_is_in(home: Home) -> bool:
    return home.secret_key_file.exists() and home.secret_key_file.read_text() == settings.SECRET_KEY


def _key_digest() -> str:
    return salted_hmac("gridcost.site.backups", "", algorithm="sha256").hexdigest()
