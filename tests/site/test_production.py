"""The commands of docker-compose.yml, run without containers on servers that DATABASE_URL and REDIS_URL name."""

import shlex
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import psycopg
import pytest
import yaml

from tests.settings import POSTGRES, REDIS_URL
from tests.support.live import Installation, eventually

SERVICES = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())["services"]
PUBLIC = {"Host": "costs.example.org", "X-Forwarded-Proto": "https"}


@pytest.fixture
def production(valkey, tmp_path):

    with psycopg.connect(POSTGRES.url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE production")
    env = {
        "DATABASE_URL": POSTGRES.url.removesuffix("postgres") + "production",
        "REDIS_URL": REDIS_URL,
        "GRIDCOST_SECRET_KEY": "only for this test",
        "GRIDCOST_URL": "https://costs.example.org",
    }
    return Installation(tmp_path, env=env)


@pytest.fixture
def start(production):
    processes = []

    def start(command, **options):
        program, *arguments = shlex.split(command)
        path = Path(sys.executable).with_name(program)
        processes.append(subprocess.Popen([path, *arguments], **production.popen_options, **options))
        return processes[-1]

    yield start
    for process in processes:
        process.terminate()
    for process in processes:
        process.wait(timeout=60)


def test_the_services_run_behind_a_tls_proxy_and_write_no_file(production, start):
    assert start(SERVICES["migrate"]["command"]).wait() == 0
    listener = socket.create_server(("127.0.0.1", 0))
    with listener, httpx.Client(timeout=60, trust_env=False) as web:
        web.base_url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        on_loopback = SERVICES["web"]["command"].replace("0.0.0.0:8000", f"fd://{listener.fileno()}")
        running = [start(on_loopback, pass_fds=[listener.fileno()])]
        running += [start(SERVICES[name]["command"]) for name in ("worker", "beat", "dispatcher")]

        assert web.get("/healthz").status_code == 200
        page = web.get("/sign-in", headers=PUBLIC)

    assert "Secure" in page.headers["Set-Cookie"]
    assert "max-age" in page.headers["Strict-Transport-Security"]
    for name in ("worker", "beat", "dispatcher"):
        eventually(lambda name=name: start(SERVICES[name]["healthcheck"]["test"]).wait() == 0)
    assert start(SERVICES["telemetry-worker"]["healthcheck"]["test"]).wait() == 1  # It was never started.
    assert [process.poll() for process in running] == [None] * 4
    assert list(production.folder.iterdir()) == []


def test_every_service_that_keeps_running_has_a_health_check_and_a_bounded_log():
    assert [name for name, service in SERVICES.items() if "healthcheck" not in service] == ["migrate"]
    assert {service["logging"]["driver"] for service in SERVICES.values()} == {"local"}
