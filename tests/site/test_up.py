"""The real `gridcost up`. The tests share one, in the most awkward of homes, and each leaves it running."""

import os
import re
import signal
import socket
import stat
from contextlib import suppress
from urllib.parse import urlsplit

import psutil
import psycopg
import pytest

from gridcost.site.celery import TIMERS_S
from gridcost.site.embedded.home import Home
from gridcost.site.embedded.servers import Postgres
from tests.support.live import Installation, eventually

QUICK_TIMERS = {task for task, seconds in TIMERS_S.items() if seconds <= 10}


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    private = tmp_path_factory.mktemp("private")
    home = private / ("a long name, 100% über?" * 6)
    with Installation(private, home=home, env={"GRIDCOST_LOG_LEVEL": "debug"}) as installation:
        yield installation.up()


def port_of(installation):
    return urlsplit(installation.url).port


def sql(installation, query):
    with psycopg.connect(Postgres(Home(installation.home)).url) as connection:
        return connection.execute(query).fetchone()[0]


def test_says_what_it_is_doing_and_is_healthy_once_it_prints_the_link(up):
    assert up.get("/healthz").status_code == 200
    for step in ("Starting GridCost", "Creating the database", "Migrating", f"GridCost is ready at {up.url}"):
        assert step in up.output


def test_listens_on_one_loopback_port_and_nowhere_else(up):
    sockets = []
    for process in up.processes():
        with suppress(psutil.NoSuchProcess):  # PostgreSQL's come and go.
            sockets += process.net_connections()
    assert {tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN} == {("127.0.0.1", port_of(up))}


def test_keeps_its_data_private_durable_and_inside_the_home(up):
    for folder in (up.folder, up.home, *up.home.iterdir()):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert (up.home / "data" / "postgresql" / "PG_VERSION").exists()
    assert len((up.home / "data" / "secret_key").read_text()) >= 50
    assert (sql(up, "SHOW fsync"), sql(up, "SHOW synchronous_commit")) == ("on", "on")


def test_pricing_gives_way_to_pages_and_telemetry_does_not(up):
    def niceness(name):
        return psutil.Process(up.pid(name)).nice() - psutil.Process(up.process.pid).nice()

    eventually(lambda: niceness("worker") > 0)
    assert [niceness(name) for name in ("web-server", "telemetry-worker", "dispatcher")] == [0, 0, 0]


def test_shows_no_debugging_page(up):
    assert "URLconf" not in up.get("/no-such-page").text


def test_a_second_up_in_the_same_home_says_where_the_first_is(up):
    second = up.run("up", "--port", 0, check=False)
    assert (second.returncode, second.stderr) == (
        1,
        f"Error: GridCost is already running from {up.home}, at {up.url}. Stop it first.\n",
    )
    assert up.get("/healthz").status_code == 200


def test_a_port_that_is_taken_is_refused_before_anything_starts(installation):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        result = installation.run("up", "--port", port, check=False)
    assert result.returncode == 1
    assert f"Port {port} cannot be used: address already in use" in result.stderr
    assert not (installation.home / "data").exists()


def test_a_command_uses_its_servers_and_leaves_them_running(up):
    postgres = up.pid("postgresql")
    assert up.run("sign-in-link").stdout.startswith(f"{up.url}/sign-in/")
    assert up.pid("postgresql") == postgres
    assert psutil.Process(postgres) in up.processes()


def test_restarts_whatever_dies_and_the_timers_run_again(up):
    assert "Traceback" not in up.output
    before = {name: up.pid(name) for name in ("postgresql", "valkey", "web-server", "worker", "dispatcher")}
    for pid in before.values():
        os.kill(pid, signal.SIGKILL)

    eventually(lambda: all(up.pid(name) not in (0, pid) for name, pid in before.items()))
    eventually(lambda: up.get("/healthz").status_code == 200)
    assert "PostgreSQL ended; restarting it" in up.output
    since = len(up.output)
    eventually(lambda: set(re.findall(r'"(\S+) took ', up.output[since:])) >= QUICK_TIMERS)


def test_recovers_from_kill_9_on_the_same_port_with_its_data(up):
    up.run("token", "create", "kept", "--role", "ingest")
    key = (up.home / "data" / "secret_key").read_text()
    up.stop(signal.SIGKILL)

    up.up(port_of(up))

    assert up.get("/healthz").status_code == 200
    assert "kept" in up.run("token", "list").stdout
    assert (up.home / "data" / "secret_key").read_text() == key


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_everything_even_if_it_is_repeated(up, number):
    up.process.send_signal(number)
    eventually(lambda: "Stopping GridCost" in up.output)

    assert up.stop(number) == 0
    assert up.processes() == []
    up.up(port_of(up))
