"""On servers that DATABASE_URL names. test_faults.py backs up an embedded one while it runs."""

import json
import stat
from contextlib import contextmanager
from datetime import datetime
from zipfile import ZipFile

import psycopg
import pytest
from click.testing import CliRunner
from django.conf import settings
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from gridcost.errors import Refused
from gridcost.ledger.verifying import verify
from gridcost.policy.models import Channel
from gridcost.policy.sealing import unseal
from gridcost.policy.services import sync
from gridcost.site import migrating
from gridcost.site.backups.archive import DATABASE, MANIFEST, SECRET_KEY
from gridcost.site.backups.pause import paused_since
from gridcost.site.cli import main
from gridcost.site.embedded.home import Home
from gridcost.site.migrating import migrate
from tests.formats.opening import database_new, django_on, known_of
from tests.web.clients import signed_in

KNOWN = known_of("1")
ONE_TABLE = "SELECT count(*), md5(string_agg(r::text, '' ORDER BY r::text)) FROM {} r"


def gridcost(*args):
    return CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)


def contents():
    """A digest of every table, and the state of every sequence and index."""
    queries = {table: ONE_TABLE.format(table) for table in connection.introspection.table_names()}
    queries["sequences"] = "SELECT sequencename, last_value FROM pg_sequences ORDER BY 1"
    queries["indexes"] = "SELECT indexname FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1"
    with connection.cursor() as cursor:
        return {name: cursor.execute(query).fetchall() for name, query in queries.items()}


@contextmanager
def installed(folder, key, number=None):
    """An installation whose home made its secret key."""
    with django_on(url := database_new(number)), pytest.MonkeyPatch.context() as patch:
        (Home(folder).folder("data") / "secret_key").write_text(key)
        patch.setenv("GRIDCOST_HOME", str(folder))
        patch.setattr("django.conf.settings.SECRET_KEY", key)
        patch.setattr("django.utils.timezone.now", lambda: datetime.fromisoformat(KNOWN["now"]))
        yield url


@pytest.fixture(scope="module")
def taken(servers, django_db_blocker, tmp_path_factory):
    """A folder with backups of one full database, `old` in its first format and `new` in today's, and its contents."""
    folder = tmp_path_factory.mktemp("backups")
    with django_db_blocker.unblock():
        with installed(folder / "home", KNOWN["secret_key"], "1"):
            assert gridcost("backup", folder / "old").exit_code == 0
            migrating.migrate()
            signed_in()
            assert "It holds the secret key" in gridcost("backup", folder / "new").stdout
            original = contents()
        yield folder, original


@pytest.fixture
def backup(taken):
    return taken[0] / "new"


@pytest.fixture
def empty(taken, tmp_path):
    with installed(tmp_path / "home", "another key") as url:
        yield url


@pytest.fixture
def full(taken, tmp_path):
    """It must be left as it was."""
    with installed(tmp_path / "home", KNOWN["secret_key"], "1") as url:
        before = contents()
        yield url
        assert contents() == before


def rewritten(backup, path, name, change):
    """A whole ZIP, with one member changed or, by None, left out."""
    with ZipFile(backup) as old, ZipFile(path, "w") as new:
        for member in old.namelist():
            if (data := change(old.read(member)) if member == name else old.read(member)) is not None:
                new.writestr(member, data)
    return path


def test_a_round_trip_keeps_every_table_and_the_sealed_credentials(taken, backup, empty, tmp_path):
    assert gridcost("restore", backup).exit_code == 0

    original, restored = taken[1], contents()
    assert len(original) > 70
    differing = {name for name in original | restored if original.get(name) != restored.get(name)}
    assert differing == {"django_session", "site_heartbeat", "accounts_auditevent", "sequences"}
    assert restored["django_session"][0][0] == 0
    assert restored["accounts_auditevent"][0][0] == original["accounts_auditevent"][0][0] + 1
    moved = {name for name, _ in set(restored["sequences"]) - set(original["sequences"])}
    assert moved <= {"accounts_auditevent_id_seq", "site_heartbeat_id_seq"}
    assert Home(tmp_path / "home").secret_key() == KNOWN["secret_key"]
    assert unseal(Channel.objects.get().sealed_url).endswith(KNOWN["secret"])
    assert paused_since() is None
    assert gridcost("verify").exit_code == 0


def test_a_backup_is_private_and_alone_in_its_folder(taken, backup):
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert {path.name for path in taken[0].iterdir()} == {"home", "old", "new"}


def test_an_older_backup_replaces_a_newer_database_and_is_migrated(taken, backup, empty):
    gridcost("restore", backup)
    assert "already holds data" in gridcost("restore", taken[0] / "old").stderr

    result = gridcost("restore", taken[0] / "old", "--replace")

    assert (result.exit_code, result.stderr) == (0, "Migrating the database\n")
    assert verify() == []


def test_a_damaged_file_changes_nothing(backup, full, tmp_path):
    whole, middle = backup.read_bytes(), backup.stat().st_size // 2
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    for data in (b"", b"team\nvision", whole[:middle], whole[:-1], flipped):
        (tmp_path / "bad").write_bytes(data)
        result = gridcost("restore", tmp_path / "bad", "--replace")
        assert (result.exit_code, "is not a whole backup" in result.stderr) == (1, True)
    assert "No such file" in gridcost("restore", tmp_path / "absent", "--replace").stderr


def test_a_restore_that_fails_part_of_the_way_changes_nothing(backup, full, tmp_path):
    short = rewritten(backup, tmp_path / "short", DATABASE, lambda dump: dump[:-3000])
    result = gridcost("restore", short, "--replace")
    assert (result.exit_code, "pg_restore failed" in result.stderr) == (1, True)


def test_a_backup_of_a_newer_release_is_refused(backup, full, tmp_path):
    def newer(text):
        return json.dumps(json.loads(text) | {"release": "9.0", "migrations": ["ledger.9999_later"], "more": 1})

    result = gridcost("restore", rewritten(backup, tmp_path / "newer", MANIFEST, newer), "--replace")
    assert "from GridCost 9.0, is in a newer format" in result.stderr


def test_a_database_of_a_newer_release_is_refused(empty):
    MigrationRecorder(connection).record_applied("ledger", "9999_later")
    with pytest.raises(Refused, match=r"The database is in a newer format than this release knows \(ledger.9999"):
        migrating.migrate()


def test_a_database_that_is_in_use_is_refused(backup, full):
    with psycopg.connect(full):
        assert "Stop all of GridCost's processes first" in gridcost("restore", backup, "--replace").stderr


def test_another_programs_database_is_never_replaced(backup, empty):
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE payroll (id int)")
    assert "another program's tables" in gridcost("restore", backup, "--replace").stderr


def test_a_key_from_the_environment_is_never_written_and_must_match(full, backup, tmp_path):
    settings.SECRET_KEY = "from the environment"  # `full` puts it back.

    assert "needs your GRIDCOST_SECRET_KEY" in gridcost("backup", tmp_path / "keyless").stdout
    assert b"from the environment" not in (tmp_path / "keyless").read_bytes()
    assert f"unzip -p {backup} {SECRET_KEY}" in gridcost("restore", backup, "--replace").stderr


def test_a_backup_whose_key_is_lost_can_be_restored_when_asked(backup, empty, tmp_path):
    keyless = rewritten(backup, tmp_path / "keyless", SECRET_KEY, lambda key: None)
    assert "Set GRIDCOST_SECRET_KEY to the key that it had" in gridcost("restore", keyless).stderr
    assert gridcost("restore", keyless, "--new-key").exit_code == 0
    assert Home(tmp_path / "home").secret_key() == "another key"


def test_a_backup_replaces_only_a_backup_and_only_with_a_whole_one(full, tmp_path, monkeypatch):
    (tmp_path / "hosts.csv").write_text("host")
    assert "is not a backup, so it is left alone" in gridcost("backup", tmp_path / "hosts.csv").stderr
    assert "No such file" in gridcost("backup", tmp_path / "absent" / "nightly").stderr
    assert [gridcost("backup", tmp_path / "nightly").exit_code for _ in range(2)] == [0, 0]
    good = (tmp_path / "nightly").read_bytes()

    monkeypatch.setattr("gridcost.site.backups.clients._target", lambda: [f"--dbname={full}_absent"])

    assert "pg_dump failed" in gridcost("backup", tmp_path / "nightly").stderr
    assert (tmp_path / "nightly").read_bytes() == good
    assert {path.name for path in tmp_path.iterdir()} == {"home", "hosts.csv", "nightly"}


def test_an_empty_database_is_taken_for_a_mistake(empty, tmp_path):
    assert "nothing to back up" in gridcost("backup", tmp_path / "nightly").stderr


def test_a_database_that_only_commands_have_touched_is_empty(backup, empty, tmp_path):
    migrate()
    sync()
    assert "nothing to back up" in gridcost("backup", tmp_path / "nightly").stderr
    assert gridcost("restore", backup).exit_code == 0


def test_another_installations_backup_is_never_replaced(full, tmp_path):
    gridcost("backup", tmp_path / "nightly")
    theirs = (tmp_path / "nightly").read_bytes()
    settings.SECRET_KEY = "of another installation"  # `full` puts it back.
    assert "with another secret key" in gridcost("backup", tmp_path / "nightly").stderr
    assert (tmp_path / "nightly").read_bytes() == theirs
