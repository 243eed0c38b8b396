"""A large grid with a long history, for benchmarks.pages. docs/benchmarks/pages.md says what it holds.

uv run python -m benchmarks.scale HOME [--hosts 1280] [--jobs 20000] [--days 396]
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import click

from benchmarks.ledger_timing import installed
from gridcost.clock import DAY, days, month_of


@click.command()
@click.argument("home", type=click.Path(path_type=Path))
@click.option("--hosts", default=1280, help="Each has eight devices.")
@click.option("--jobs", default=20_000, help="On each day.")
@click.option("--days", "day_count", default=396)
@click.option("--telemetry-days", default=8)
def main(home: Path, hosts: int, jobs: int, day_count: int, telemetry_days: int) -> None:
    """Price yesterday and today through the real services, and copy yesterday over the days before it."""
    if home.exists():
        raise click.ClickException(f"{home} exists already.")
    now = datetime.now(UTC).replace(microsecond=0)
    yesterday = now.date() - DAY
    first = now.date() - day_count * DAY
    with installed(home):
        from benchmarks import scale_copies, scale_grid, scale_plant

        with _step("The fleet and the budgets"):
            scale_grid.fleet_add(hosts, first)
            scale_grid.budgets_add(jobs)
        with _step("Telemetry"):
            scale_grid.telemetry_add(hosts, now.date() - telemetry_days * DAY, now)
        with _step("Jobs"):
            for day in (yesterday, now.date()):
                scale_grid.jobs_add(hosts, jobs, day, now)
        with _step("Pricing"):
            scale_grid.only_price(yesterday, now)
        with _step("The queue"):
            scale_grid.slices_add(hosts, now.date())
            scale_grid.queue_add(range(jobs * 11 // 20), now)
        with scale_copies.in_bulk():
            with _step("Copies"):
                scale_copies.day_copy(yesterday, list(days(first, yesterday)))
            click.echo("Indexes and statistics")
        with _step("Totals of jobs and runs"):
            scale_copies.totals_write(list(days(first, yesterday)))
        with _step("Power and heat"):
            scale_plant.plant_add(first, yesterday)
        scale_grid.months_close(first, last_month := month_of(month_of(now.date()) - DAY))
        scale_grid.paperwork_add(last_month)


@contextmanager
def _step(name: str) -> Iterator[None]:
    started = time.monotonic()
    yield
    click.echo(f"{name}: {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
