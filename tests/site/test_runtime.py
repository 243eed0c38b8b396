"""Commands that find no `up` running, and bring their own servers."""

import signal

import pytest

from tests.support.live import Installation, eventually


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("idle")) as installation:
        yield installation


def dispatcher_started(installation):
    process = installation.spawn("dispatch")
    eventually(lambda: "valkey-server" in {each.info["name"] for each in installation.processes()})
    return process


def test_commands_started_at_once_in_a_new_home_all_succeed_and_leave_no_server(idle):
    processes = [idle.spawn("token", "create", f"racer-{n}", "--role", "ingest") for n in range(3)]
    outputs = [process.communicate() for process in processes]

    assert [process.returncode for process in processes] == [0, 0, 0], outputs
    assert [len(stdout.split()) for stdout, _ in outputs] == [1, 1, 1]
    assert sum("Migrating" in stderr for _, stderr in outputs) == 1
    assert idle.processes() == []


def test_the_servers_outlive_up_for_as_long_as_a_command_needs_them(idle):
    with dispatcher_started(idle) as command:
        idle.up().stop()
        names = {process.info["name"] for process in idle.processes()}
        command.terminate()

    assert names == {"postgres", "valkey-server"}
    assert idle.processes() == []


def test_the_next_command_stops_the_servers_that_a_killed_one_left(idle):
    with dispatcher_started(idle) as command:
        command.send_signal(signal.SIGKILL)
    assert idle.processes() != []

    idle.run("migrate")

    assert idle.processes() == []


def test_python_files_in_the_working_folder_are_not_imported(idle):
    for name in ("numpy", "pandas", "redis", "scheduler", "yaml"):
        (idle.folder / f"{name}.py").write_text("raise SystemExit('imported from the working folder')")

    assert idle.run("sync").stdout == "The ledger is up to date.\n"


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("DATABASE_URL", "sqlite:///costs.db", "DATABASE_URL must begin with one of postgresql://"),
        ("DATABASE_URL", "postgresql://me:hunter2/x@127.0.0.1/db", "DATABASE_URL is not a valid URL"),
        ("DATABASE_URL", "postgresql://me:hunter2@/db?host={folder}", "PostgreSQL failed: connection"),
        ("REDIS_URL", "127.0.0.1", "REDIS_URL must begin with one of redis://"),
        ("GRIDCOST_URL", "costs.example.org", "GRIDCOST_URL must begin with one of https://"),
        ("GRIDCOST_OIDC_ISSUER", "id.example.org", "GRIDCOST_OIDC_ISSUER must begin with one of https://"),
        ("GRIDCOST_OIDC_ISSUER", "https://id.example.org", "needs GRIDCOST_OIDC_CLIENT_ID"),
        ("GRIDCOST_HOME", "{folder}/a-file", "cannot be used as a folder"),
        ("GRIDCOST_CACHE", "{folder}/a-file/cache", "Not a directory"),
    ],
)
def test_a_bad_setting_is_named_without_its_password(installation, variable, value, message):
    (installation.folder / "a-file").touch()
    installation.env[variable] = value.format(folder=installation.folder)

    result = installation.run("migrate", check=False)

    assert result.returncode == 1
    assert message in result.stderr
    assert "hunter2" not in result.stderr
    assert "Traceback" not in result.stderr
    assert installation.processes() == []


def test_a_server_that_cannot_start_shows_the_end_of_its_log(idle):
    idle.run("migrate")
    version = idle.home / "data" / "postgresql" / "PG_VERSION"
    real = version.read_text()
    version.write_text("17\n")

    result = idle.run("migrate", check=False)
    version.write_text(real)

    assert result.returncode == 1
    assert "initialized by PostgreSQL version 17" in result.stderr
