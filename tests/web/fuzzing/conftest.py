import socket
import subprocess

import pytest

from tests.web import world


@pytest.fixture
def sealed(db, monkeypatch):
    """A grid from which nothing gets out, and nothing tries to. No worker or dispatcher runs.

    libpq opens its own connections, and Redis is woken only by a commit, which a test never reaches.
    """
    grid, tried = world.ours(monkeypatch), []
    world.theirs(grid)

    def refuse(*args, **options):
        tried.append(args)
        raise OSError("This test lets nothing out.")

    for owner, name in [(socket.socket, "connect"), (socket, "getaddrinfo"), (subprocess.Popen, "__init__")]:
        monkeypatch.setattr(owner, name, refuse)
    yield grid
    assert tried == []
