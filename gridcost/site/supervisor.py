"""The processes that `up` runs, and keeping them running."""

import logging
import os
import runpy
import signal
import socket
import sys
import time
from collections.abc import Sequence
from http.client import HTTPConnection, HTTPException
from importlib import import_module
from typing import NoReturn

from django.db import connections

from gridcost.errors import Refused
from gridcost.site.embedded.home import Home
from gridcost.site.embedded.lease import servers_ensure, service_daemon
from gridcost.site.embedded.servers import Server
from gridcost.site.logs import process_named

logger = logging.getLogger(__name__)

CELERY = ["celery", "--quiet", "--app=gridcost.site.celery"]
WORKER = [*CELERY, "worker", "--without-gossip", "--without-mingle", "--without-heartbeat"]
BACKGROUND = {
    "telemetry-worker": [*WORKER, "--queues=telemetry", "--concurrency=2", "--hostname=telemetry@%h"],
    "collectors-worker": [
        *WORKER,
        "--queues=collectors",
        "--pool=threads",
        "--concurrency=16",
        "--hostname=collect@%h",
    ],
    "worker": [*WORKER, "--queues=default", "--concurrency=3"],
    "beat": [*CELERY, "beat"],
    "dispatcher": ["gridcost", "dispatch"],
}
# Imported once, before the services are forked. With the tasks, these bring in nearly all that any of them uses.
SHARED_MODULES = ("gridcost.site.urls", "scheduler.dispatcher", "celery.bin.celery", "celery.apps.worker")
WATCH_S, WEB_START_LIMIT_S, LONGEST_PAUSE_S = 0.25, 120, 30


class Service:
    """A Python module, run as by `python -m`, in a process of its own."""

    def __init__(self, home: Home, name: str, arguments: Sequence[str], pass_fds: Sequence[int] = ()) -> None:
        self.home, self.name, self.arguments, self.pass_fds = home, name, arguments, pass_fds
        self.daemon = service_daemon(home, name)
        self.started = self.pause_s = 0.0
        self.restart_at: float | None = None

    def start(self) -> None:
        self.daemon.fork(self._run, self.pass_fds)
        self.started, self.restart_at = time.monotonic(), None

    def restart_if_ended(self) -> None:
        """At once the first time; after a longer pause each time that it ends soon after starting."""
        now = time.monotonic()
        if self.restart_at is None and (code := self.daemon.exit_code()) is not None:
            self.daemon.send(signal.SIGKILL, to_group=True)
            if now - self.started > 2 * LONGEST_PAUSE_S:
                self.pause_s = 0
            logger.warning("The %s ended with code %s; restarting it in %.0f s", self.name, code, self.pause_s)
            self.restart_at = now + self.pause_s
            self.pause_s = min(2 * self.pause_s + 1, LONGEST_PAUSE_S)
        if self.restart_at is not None and now >= self.restart_at:
            self.start()

    def _run(self) -> None:
        process_named(self.name)
        os.chdir(self.home.folder("run"))  # Gunicorn and Celery import from the working folder.
        sys.argv = list(self.arguments)
        runpy.run_module(self.arguments[0], run_name="__main__", alter_sys=True)


def services_start(home: Home, listener: socket.socket) -> list[Service]:
    """The web server goes first, with the cores to itself: work for the others waits in PostgreSQL."""
    _shared_import()
    connections.close_all()
    gunicorn = ["gunicorn", "--config=python:gridcost.site.gunicorn", f"--bind=fd://{listener.fileno()}"]
    web = Service(home, "web-server", gunicorn, pass_fds=[listener.fileno()])
    web.start()
    while not _is_healthy(*listener.getsockname()):
        if web.daemon.exit_code() is not None or time.monotonic() - web.started > WEB_START_LIMIT_S:
            raise Refused("The web server did not start. What it said is above.")
        time.sleep(WATCH_S)
    others = [Service(home, name, arguments) for name, arguments in BACKGROUND.items()]
    for service in others:
        service.start()
    return [web, *others]


def watch(home: Home, servers: Sequence[Server], services: Sequence[Service]) -> NoReturn:
    process_named("up")
    while True:
        time.sleep(WATCH_S)
        for server in servers:
            server.log_trim()
            if not server.daemon.is_running():
                logger.warning("%s ended; restarting it. Its log is %s", server.title, server.log)
                servers_ensure(home, [server])
        for service in services:
            service.restart_if_ended()


def _shared_import() -> None:
    for name in SHARED_MODULES:
        import_module(name)
    import_module("gridcost.site.celery").app.loader.import_default_modules()


def _is_healthy(host: str, port: int) -> bool:
    connection = HTTPConnection(host, port, timeout=2)
    try:
        connection.request("GET", "/healthz")
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
