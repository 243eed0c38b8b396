"""Times every page, GET route, export, command and import. docs/benchmarks/pages.md gives the method.

uv run python -m benchmarks.pages [HOME] [--only REGEX]
"""

import gc
import os
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import click

from gridcost.site.commands import unwinding_on_signals
from gridcost.site.runtime import django_ready
from tests.support.live import Installation

MOST_REQUESTS = 20


class Timing(NamedTuple):
    p95_ms: float
    median_ms: float
    requests: int
    name: str


@click.command()
@click.argument("home", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--only", default="", help="A regular expression that what is timed must match, as the tables name it.")
@click.option("--seconds", default=2.0, help="How long an address is asked for, again and again.")
@click.option("--cap", default=5.0, help="The seconds after which a page or route is given up on.")
def main(home: Path | None, only: str, seconds: float, cap: float) -> None:
    """On the grid that benchmarks.scale made in HOME, or else on the demo."""
    with unwinding_on_signals(exit_code=1), ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        installation = Installation(folder, home=home and home.resolve())
        # Only its own `up` is stopped. The servers in HOME may have other users.
        stack.callback(lambda: installation.process and installation.stop())
        if not home:
            installation.up(demo=True)
        os.environ["GRIDCOST_HOME"] = str(installation.home)
        stack.enter_context(django_ready())
        from benchmarks import pages_addresses, pages_chores

        wanted = re.compile(only).search
        # Before the workers start, since these would wait for each other's pricing.
        commands = (pages_chores.command_timed(installation, *c) for c in pages_chores.commands(only) if wanted(c[0]))
        _table(("Seconds", "Peak MB", "Command"), commands)
        visitors = pages_addresses.Visitors(installation.up() if home else installation, cap)
        gc.disable()  # A pause of this process would be counted as the server's.
        timings = (_timed(name, call, seconds) for name, call in visitors.requests() if wanted(name))
        _table(("p95, ms", "Median", "Requests", "Address"), timings)
        transfers = pages_chores.transfers(visitors.api())
        _table(("Seconds", "MB", "Export or import"), (call(name) for name, call in transfers if wanted(name)))


def _timed(name: str, call: Callable[[], str], seconds: float) -> Timing:
    """The first request only warms the caches."""
    taken_ms: list[float] = []
    while len(taken_ms) <= MOST_REQUESTS and sum(taken_ms[1:]) <= 1000 * seconds:
        began, fault = time.perf_counter(), call()
        taken_ms.append(1000 * (time.perf_counter() - began))
        if fault:
            return Timing(round(taken_ms[-1]), round(taken_ms[-1]), 1, f"{name}: **{fault}**")
    warm = sorted(taken_ms[1:])
    return Timing(round(warm[-1 - len(warm) // 20]), round(statistics.median(warm)), len(warm), name)


def _table(headings: tuple[str, ...], rows: Iterable[tuple[object, ...]]) -> None:
    """The worst first. Meanwhile each row goes to standard error as it is measured."""
    measured = []
    for row in rows:
        click.echo(" ".join(map(str, row)), err=True)
        measured.append(row)
    if measured:
        for row in (headings, ("---",) * len(headings), *sorted(measured, reverse=True)):
            click.echo(f"| {' | '.join(map(str, row))} |")
        click.echo()


if __name__ == "__main__":
    main()
