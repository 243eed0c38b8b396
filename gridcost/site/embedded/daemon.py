"""A background process that any later command can find and stop, even after its launcher was killed."""

import fcntl
import os
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gridcost.site.embedded.locks import try_lock

POLL_S = 0.01


class Daemon:
    """The process and all that it forks inherit a lock on its pid file.

    So the lock is held exactly while one of them lives: a zombie or a reused pid cannot pass for it.
    """

    def __init__(self, pid_file: Path) -> None:
        self.pid_file = pid_file
        self.process: subprocess.Popen[bytes] | None = None

    def start(self, command: Sequence[str | Path], **options: Any) -> None:
        with self.claimed() as pid_fd:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                pass_fds=[pid_fd],
                start_new_session=True,  # Out of Ctrl-C's reach: the launcher decides what stops, and in what order.
                preexec_fn=lambda: os.write(pid_fd, b"%d" % os.getpid()),
                **options,
            )

    @contextmanager
    def claimed(self) -> Iterator[int]:
        """The pid file, locked and empty. The child writes its own pid, so that it never runs unrecorded."""
        with self.pid_file.open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.truncate(0)
            yield file.fileno()

    def exit_code(self) -> int | None:
        """Known only to the launcher, once the process has ended."""
        return self.process.poll() if self.process else None

    def is_running(self) -> bool:
        self.exit_code()  # Reaps it.
        with self.pid_file.open("a+") as file:
            return not try_lock(file, fcntl.LOCK_SH)

    def send(self, number: signal.Signals, *, to_group: bool = False) -> None:
        if self.is_running() and (pid := self.pid_file.read_text()):
            with suppress(ProcessLookupError):
                (os.killpg if to_group else os.kill)(int(pid), number)


def stop_all(daemons: Sequence[Daemon], number: signal.Signals, *, grace_s: float) -> None:
    """Ask them to stop, all at once, and kill what is left after the grace."""
    for daemon in daemons:
        daemon.send(number)
    _wait(daemons, grace_s)
    for daemon in daemons:
        daemon.send(signal.SIGKILL, to_group=True)
    _wait(daemons, grace_s)


def _wait(daemons: Sequence[Daemon], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(daemon.is_running() for daemon in daemons) and time.monotonic() < deadline:
        time.sleep(POLL_S)
