"""What it takes to keep today's figures fresh, late in a busy day. docs/benchmarks/ledger.md gives the method.

uv run python -m benchmarks.freshness [--help]
"""

import os
import time
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from unittest import mock

import click

from benchmarks.ledger import HOME
from benchmarks.ledger_timing import installed, peak_megabytes, server_cpu_seconds
from gridcost.clock import to_ms
from tests.support.live import Installation

DAY = date(2026, 3, 2)
LATE = datetime(2026, 3, 2, 23, 20, tzinfo=UTC)
STEP = timedelta(seconds=30)


@click.command()
@click.option("--hosts", default=1280)
@click.option("--jobs", default=20_000)
@click.option("--rounds", default=3)
@HOME
def main(hosts: int, jobs: int, rounds: int, home: Path | None) -> None:
    """With the clock set to 23:20, add half a minute of samples and of jobs at a time, and post them."""
    clock = [LATE]
    with (
        installed(home) as installation,
        mock.patch("django.utils.timezone.now", side_effect=lambda: clock[0]),
        mock.patch("telemetry.times.time", mock.Mock(time_ns=lambda: to_ms(clock[0]) * 10**6)),
    ):
        from benchmarks.ledger_grid import LiveDay
        from gridcost.ledger import posting, selectors, verifying
        from gridcost.plant.survey import survey

        before = selectors.priced_until()
        day, clock[0] = LiveDay(hosts, jobs, DAY, before), before or LATE
        if not before:
            day.advance(LATE)
            _timed(installation, "The first posting", posting.post)
            _timed(installation, "The first survey", survey)
        for _ in range(rounds):
            clock[0] += STEP
            day.advance(clock[0])
            _timed(installation, f"The posting at {clock[0]:%H:%M:%S}", posting.post)
        _timed(installation, "The survey", survey)
        if faults := verifying.verify():
            raise click.ClickException(f"This is no result: {faults[0]}")
        click.echo(
            f"{selectors.entries(DAY, date.max).count():,} entries; {peak_megabytes(os.getpid()):.0f} MB at most"
        )


def _timed(installation: Installation, name: str, work: Callable[[], object]) -> None:
    rows, servers_s, own_s, started = (
        _written(),
        server_cpu_seconds(installation),
        time.process_time(),
        time.monotonic(),
    )
    work()
    wall_s, own_s = time.monotonic() - started, time.process_time() - own_s
    servers_s = server_cpu_seconds(installation) - servers_s
    cpu = f"{own_s:.1f} CPU-seconds, and {servers_s:.1f} in the servers"
    click.echo(f"{name}: {wall_s:.1f} s ({cpu}), {_written() - rows:,} rows written")


def _written() -> int:
    from django.db import connection

    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_stat_force_next_flush()")
        cursor.execute("SELECT sum(n_tup_ins + n_tup_upd) FROM pg_stat_user_tables")
        return int(cursor.fetchone()[0])


if __name__ == "__main__":
    main()
