"""Where `up` listens, and the claim that lets only one run in a home."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from gridcost.errors import Refused
from gridcost.site.embedded.home import Home
from gridcost.site.embedded.lease import services_stop
from gridcost.site.embedded.locks import try_lock

LOOPBACK, DEFAULT_PORT = "127.0.0.1", 8000


def local_url(port: int) -> str:
    return f"http://{LOOPBACK}:{port}"


def last_url(home: Home) -> str:
    """Where `up` runs, or last ran."""
    path = home.path / "run" / "up.lock"
    return (path.exists() and path.read_text()) or local_url(DEFAULT_PORT)


@contextmanager
def claimed(home: Home) -> Iterator[IO[str]]:
    with home.run_file("up.lock").open("a") as claim:
        if not try_lock(claim):
            raise Refused(f"GridCost is already running from {home.path}, at {last_url(home)}. Stop it first.")
        services_stop(home)  # What a killed `up` left behind may still hold the port, or use the database.
        yield claim


@contextmanager
def listening(home: Home, port: int) -> Iterator[socket.socket]:
    """The port is taken before anything starts, and kept while gunicorn restarts, so that requests only wait."""
    with claimed(home) as claim, _bound(port) as listener:
        claim.truncate(0)
        claim.write(local_url(listener.getsockname()[1]))
        claim.flush()
        yield listener


def _bound(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise Refused(f"Port {port} cannot be used: {cause}. Choose another with --port.") from error
