"""How each server is started, reached and stopped. Both listen on a Unix socket in their own folder, and on no port."""

import logging
import os
import pwd
import re
import shutil
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import quote

import click
import psycopg

from gridcost.errors import Refused
from gridcost.site.embedded.daemon import POLL_S, Daemon
from gridcost.site.embedded.home import Home
from gridcost.site.embedded.programs import program

logger = logging.getLogger(__name__)

# A socket's path has about 100 bytes at most, and clients give meanings to commas, spaces and the like.
PLAIN_PATH = re.compile(r"[A-Za-z0-9_./-]{1,85}")
SLOW_START_S, START_LIMIT_S = 3, 600
LOG_BYTES = 8 << 20
MEMORY_MB = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20


class Server(ABC):
    title: ClassVar[str]
    variable: ClassVar[str]  # The environment variable that names it.

    def __init__(self, home: Home) -> None:
        name = self.title.lower()
        self.folder = home.folder("data") / name
        self.log = home.folder("logs") / f"{name}.log"
        self.daemon = Daemon(home.run_file(f"{name}.pid"))

    @property
    @abstractmethod
    def url(self) -> str: ...

    @abstractmethod
    def answers(self) -> bool: ...

    @abstractmethod
    def prepare(self) -> list[str | Path]:
        """Make the folder ready for a start, and return the command. None of the server's processes is alive."""

    def ensure_running(self) -> None:
        """Adopt the server if it runs, or start it; return once it answers."""
        self.log_trim()
        launched, announced, since = False, False, time.monotonic()
        while not (self.daemon.is_running() and self.answers()):
            waited_s = time.monotonic() - since
            if waited_s > START_LIMIT_S:
                raise self._failure()
            if not self.daemon.is_running():
                if launched:
                    raise self._failure()
                self._launch()
                launched, since = True, time.monotonic()
            elif waited_s > SLOW_START_S and not announced:
                logger.warning("Waiting for %s; its log is %s", self.title, self.log)
                announced = True
            time.sleep(POLL_S)

    def log_trim(self) -> None:
        """Move the end of a full log to a second file. The server appends, so it carries on in the emptied one."""
        if self.log.exists() and self.log.stat().st_size > LOG_BYTES:
            with self.log.open("r+b") as log:
                log.seek(-LOG_BYTES, os.SEEK_END)
                end = log.read()
                log.truncate(0)
            with suppress(OSError):  # A full disk is the likeliest cause of a full log.
                self.log.with_suffix(".log.1").write_bytes(end)

    @cached_property
    def socket_folder(self) -> str:
        """The folder, by a name that fits a socket's address. It is valid for as long as this process lives."""
        if PLAIN_PATH.fullmatch(str(self.folder)) or not Path("/proc/self/fd").exists():
            return str(self.folder)
        return f"/proc/{os.getpid()}/fd/{os.open(self.folder.parent, os.O_RDONLY)}/{self.folder.name}"

    def _launch(self) -> None:
        try:
            command = self.prepare()
            with self.log.open("a") as log:
                self.daemon.start(command, stdout=log, stderr=log, **_inside(self.folder))
        except OSError as error:
            raise Refused(f"{self.title} could not be started: {error}") from error

    def _failure(self) -> Refused:
        last_lines = "\n".join(self.log.read_text(errors="replace").splitlines()[-5:])
        return Refused(f"{self.title} did not start. {self.log} ends:\n{last_lines}")


class Postgres(Server):
    title, variable = "PostgreSQL", "DATABASE_URL"
    options: ClassVar[dict[str, str]] = {
        "listen_addresses": "",
        "unix_socket_directories": ".",
        "shared_buffers": f"{min(MEMORY_MB // 8, 2048)}MB",  # It is taken only as it is used.
        "work_mem": "32MB",
        "max_wal_size": "4GB",
        "timezone": "UTC",
        "log_checkpoints": "off",
        "log_min_error_statement": "panic",  # A statement that fails may hold a session's key.
    }
    initdb_options: ClassVar[list[str]] = [
        "--username=gridcost",
        "--auth=trust",  # Only the home's owner can reach the socket.
        "--encoding=UTF8",
        "--locale=C",
        "--locale-provider=builtin",  # Indexes then survive an upgrade of the system's C library.
        "--builtin-locale=C.UTF-8",
    ]

    @property
    def url(self) -> str:
        return f"postgresql://gridcost@{quote(self.socket_folder, safe='')}:5432/postgres"

    def answers(self) -> bool:
        return psycopg.pq.PGconn.ping(f"{self.url}?connect_timeout=2".encode()) == psycopg.pq.Ping.OK

    def prepare(self) -> list[str | Path]:
        if not self.folder.exists():
            self._create()
        # PostgreSQL would refuse to start if the pid in one of these had been given to another process.
        for stale in ("postmaster.pid", ".s.PGSQL.5432.lock"):
            (self.folder / stale).unlink(missing_ok=True)
        return [program("postgres"), "-D", _here(), *(f"--{name}={value}" for name, value in self.options.items())]

    def _create(self) -> None:
        """Made under another name, so that a half-made database is never taken for a whole one."""
        command: list[str | Path] = [program("initdb"), "-D", _here(), *self.initdb_options]
        click.echo(f"Creating the database in {self.folder}", err=True)
        draft = self.folder.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        with self.log.open("a") as log:
            if subprocess.run(command, stdout=log, stderr=log, **_inside(draft)).returncode:
                raise self._failure()
        draft.rename(self.folder)


class Valkey(Server):
    title, variable = "Valkey", "REDIS_URL"

    @property
    def url(self) -> str:
        return f"unix://{quote(self.socket_folder)}/valkey.sock"

    def answers(self) -> bool:
        with socket.socket(socket.AF_UNIX) as client:
            return client.connect_ex(f"{self.socket_folder}/valkey.sock") == 0

    def prepare(self) -> list[str | Path]:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        return [program("valkey-server"), "--port", "0", "--unixsocket", "valkey.sock", "--save", ""]


SERVERS = (Postgres, Valkey)


def _inside(folder: Path) -> dict[str, Any]:
    """Popen's options for a server that works in `folder`, and sees none of our environment's secrets.

    PostgreSQL refuses to run as root, so root's servers run as `nobody`. That user cannot walk down to the folder,
    and need not: Popen enters it before it gives up root.
    """
    options = {"cwd": folder, "env": {"PATH": os.defpath, "LC_ALL": "C"}}
    if os.geteuid() != 0:
        return options
    nobody = pwd.getpwnam("nobody")
    if folder.stat().st_uid != nobody.pw_uid:
        for path in (*folder.rglob("*"), folder):
            os.lchown(path, nobody.pw_uid, nobody.pw_gid)
    return options | {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _here() -> str:
    """The working folder. PostgreSQL makes "." absolute, which fails for a user who cannot walk down to it."""
    return "/proc/self/cwd" if os.geteuid() == 0 else "."
