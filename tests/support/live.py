"""The real `gridcost` command, as a user runs it: its own processes, its own servers, a fresh home."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from gridcost.site.embedded.home import Home
from gridcost.site.embedded.servers import Postgres

OURS = ("GRIDCOST_HOME", "GRIDCOST_SECRET_KEY", "DATABASE_URL", "REDIS_URL", "DJANGO_SETTINGS_MODULE")


def eventually(check, seconds=120, every_s=0.1):
    """The first true value that `check` returns. A slow check is made less often, to leave the cores to the work."""
    deadline = (asked := time.monotonic()) + seconds
    while not (result := check()):
        now = time.monotonic()
        assert now < deadline, f"still {result!r} after {seconds} s"
        time.sleep(max(every_s, min(5 * (now - asked), 1)))
        asked = time.monotonic()
    return result


class Installation:
    """A home and the commands run in it. `folder` takes their output, and is their working folder.

    The home begins with a copy of `database`, if given, which saves creating and migrating one.
    """

    def __init__(self, folder, *, home=None, database=None, program=None, env=None, **popen_options):
        self.folder, self.home = folder, home or folder / "home"
        self.program = program or [Path(sys.executable).with_name("gridcost")]
        self.env = {name: value for name, value in os.environ.items() if name not in OURS}
        self.env |= {"GRIDCOST_HOME": str(self.home), **(env or {})}
        self.popen_options = {"cwd": folder, "env": self.env, "text": True, **popen_options}
        self.process = self.url = self.sign_in_link = None
        self._clients, self._spawned = {}, []
        if database:
            shutil.copytree(database, Postgres(Home(self.home)).folder)

    def spawn(self, *args, stdout=subprocess.PIPE, stderr=subprocess.PIPE):
        command = [*self.program, *map(str, args)]
        self._spawned.append(subprocess.Popen(command, stdout=stdout, stderr=stderr, **self.popen_options))
        return self._spawned[-1]

    def run(self, *args, check=True):
        """Run a command to its end. The result has returncode, stdout and stderr."""
        process = self.spawn(*args)
        stdout, stderr = process.communicate(timeout=300)
        assert not (check and process.returncode), stderr
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def up(self, port=0, *, demo=False):
        """Start `gridcost up`, and wait for its sign-in link."""
        with (self.folder / "up.log").open("w") as log:
            self.process = self.spawn("up", "--port", port, *["--demo"] * demo, stdout=log, stderr=log)
        self.sign_in_link, self.url = eventually(self._announced, seconds=300).group(0, 1)
        return self

    @property
    def output(self):
        """All that `up` has printed."""
        return (self.folder / "up.log").read_text()

    def token(self, role, team=None):
        return self.client(role, team).headers["Authorization"].removeprefix("Bearer ")

    def client(self, role="admin", team=None):
        """An httpx client of the REST API, as in `.client().get("/costs")`."""
        if (role, team) not in self._clients:
            options = ["--role", role, *(["--team", team] if team else [])]
            token = self.run("token", "create", f"test-{role}-{team}", *options).stdout.strip()
            headers = {"Authorization": f"Bearer {token}"}
            self._clients[role, team] = httpx.Client(headers=headers, timeout=60, trust_env=False)
        self._clients[role, team].base_url = f"{self.url}/api/v1"
        return self._clients[role, team]

    def get(self, path):
        """As a stranger."""
        return httpx.get(self.url + path, timeout=60, trust_env=False)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(timeout=90)

    def pid(self, name):
        """Of a server (postgresql, valkey) or a service (web-server, worker, dispatcher...)."""
        (pid_file,) = (self.home / "run").glob(f"{name}.*")
        return int(pid_file.read_text() or 0)

    def processes(self):
        """The servers and services that are alive: each works in a folder inside the home.

        Any may end at any moment, so their names are read now, into `info`.
        """
        found = psutil.process_iter(["cwd", "name"])
        return [process for process in found if Path(process.info["cwd"] or "/").is_relative_to(self.home)]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for client in self._clients.values():
            client.close()
        if self.process:
            self.stop()
            print(self.output)  # pytest shows it if the test failed.
        for process in (*self._spawned, *self.processes()):
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def _announced(self):
        assert self.process.poll() is None, self.output
        return re.search(r"(http://[^/\s]+)/sign-in/\S+", self.output)
