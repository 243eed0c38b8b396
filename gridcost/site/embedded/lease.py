"""Sharing a home's servers between commands: the first in starts them, and the last out stops them."""

import fcntl
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gridcost.site.embedded.daemon import Daemon, stop_all
from gridcost.site.embedded.forked import Forked
from gridcost.site.embedded.home import Home
from gridcost.site.embedded.locks import locked, try_lock
from gridcost.site.embedded.servers import SERVERS, Server

SERVICE_GRACE_S, SERVER_GRACE_S = 5, 60


@contextmanager
def lease(home: Home, servers: Sequence[Server]) -> Iterator[None]:
    """Keep the servers running. Servers that a killed command left behind are adopted."""
    with home.run_file("users.lock").open("a+") as users:
        try:
            with locked(home.run_file("gate.lock")):
                fcntl.flock(users, fcntl.LOCK_SH)
            servers_ensure(home, servers)
            yield
        finally:
            with locked(home.run_file("gate.lock")):
                if try_lock(users):
                    services_stop(home)
                    stop_all([kind(home).daemon for kind in SERVERS], signal.SIGINT, grace_s=SERVER_GRACE_S)
                fcntl.flock(users, fcntl.LOCK_UN)


def servers_ensure(home: Home, servers: Sequence[Server]) -> None:
    """Starts and stops pass one gate, so nobody adopts a server that is on its way down."""
    with locked(home.run_file("gate.lock")):
        for server in servers:
            server.ensure_running()


def service_daemon(home: Home, name: str) -> Forked:
    """One of the processes that `up` runs on top of the servers."""
    return Forked(home.run_file(f"{name}.service"))


def services_stop(home: Home) -> None:
    services = [Daemon(pid_file) for pid_file in home.folder("run").glob("*.service")]
    stop_all(services, signal.SIGTERM, grace_s=SERVICE_GRACE_S)
