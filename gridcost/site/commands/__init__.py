"""One module per subcommand. `--help` imports them all, so each imports Django and the services inside its function."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec

import click

from gridcost.errors import Refused

P = ParamSpec("P")


@contextmanager
def refusals_shown() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        raise click.ClickException(str(refusal)) from refusal


@contextmanager
def unwinding_on_signals(exit_code: int = 1) -> Iterator[None]:
    """Let a signal to stop unwind the stack, so that no server is left behind. A second one does not cut that short."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        numbers.append(signal.SIGHUP)
    earlier = {number: signal.getsignal(number) for number in numbers}

    def unwind(received: int, frame: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        earlier.clear()  # They stay ignored until the process has ended.
        sys.exit(exit_code)

    for number in numbers:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def with_django(function: Callable[P, None]) -> Callable[P, None]:
    """Run a command with the servers up and the database migrated. A refusal becomes its message, and exit code 1."""

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        from gridcost.site.runtime import django_ready

        with refusals_shown(), unwinding_on_signals(), django_ready():
            function(*args, **kwargs)

    return run
