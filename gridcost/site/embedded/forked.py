"""A daemon that is a copy of this process, so that what this one has imported costs it no time and little memory."""

import ctypes
import gc
import logging
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Collection
from multiprocessing.process import BaseProcess

from gridcost.site.embedded.daemon import POLL_S, Daemon

logger = logging.getLogger(__name__)

PR_SET_PDEATHSIG, PR_SET_NAME = 1, 15
STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Forked(Daemon):
    """It ends with its launcher, which must have no connection open that the copy would use."""

    copy: BaseProcess | None = None

    def fork(self, work: Callable[[], object], keep_fds: Collection[int] = ()) -> None:
        gc.freeze()  # The collector writes to every object that it visits, which would end the sharing of its page.
        with self.claimed() as pid_fd:
            # multiprocessing's hooks are the ones by which Celery drops the launcher's connections.
            self.copy = multiprocessing.get_context("fork").Process(target=self._run, args=(work, pid_fd, keep_fds))
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)  # The launcher's handlers must not run there.
            try:
                self.copy.start()
                while not os.fstat(pid_fd).st_size and self.copy.is_alive():
                    time.sleep(POLL_S)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def exit_code(self) -> int | None:
        return self.copy.exitcode if self.copy else None

    def _run(self, work: Callable[[], object], pid_fd: int, keep_fds: Collection[int]) -> None:
        os.setsid()
        if sys.platform == "linux":  # Elsewhere, the home's next command stops it.
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
            ctypes.CDLL(None).prctl(PR_SET_NAME, self.pid_file.stem.encode())
        _files_drop({2, pid_fd, *keep_fds})
        os.write(pid_fd, b"%d" % os.getpid())
        for number in STOPS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)
        try:
            work()
        except Exception:
            logger.exception("The %s failed", self.pid_file.stem)
            sys.exit(1)


def _files_drop(kept: Collection[int]) -> None:
    """Give up the launcher's locks, sockets and output. Their numbers stay taken, as objects may yet close them."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for fd in {*map(int, os.listdir("/dev/fd"))} - {nothing, *kept}:  # noqa: PTH208
        os.dup2(nothing, fd, inheritable=fd < 2)
