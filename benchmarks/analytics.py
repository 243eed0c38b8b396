"""What it costs to keep the summaries and the savings. docs/benchmarks/analytics.md gives the method.

uv run python -m benchmarks.analytics HOME
"""

import os
import time
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks.ledger_timing import installed, peak_megabytes, server_cpu_seconds
from gridcost.clock import DAY


@click.command()
@click.argument("home", type=click.Path(exists=True, path_type=Path))
def main(home: Path) -> None:
    """On the grid that benchmarks.scale made in HOME."""
    with installed(home) as installation:
        from django.db.models import Max
        from django.utils import timezone

        from gridcost.analytics import summaries
        from gridcost.analytics.models import RunSummary, SavingsReport
        from gridcost.analytics.savings.reports import reports_refresh
        from gridcost.analytics.summaries.staleness import days_mark

        def timed(name: str, work: Callable[[], object]) -> None:
            servers_s, own_s, began = server_cpu_seconds(installation), time.process_time(), time.monotonic()
            work()
            wall_s, own_s = time.monotonic() - began, time.process_time() - own_s
            servers_s, peak = server_cpu_seconds(installation) - servers_s, peak_megabytes(os.getpid())
            click.echo(f"{name}: {wall_s:.1f} s ({own_s:.1f} CPU-s, and {servers_s:.1f} in the servers), {peak:.0f} MB")

        summaries.summarise()
        day = RunSummary.objects.aggregate(last=Max("day"))["last"] - DAY
        runs = RunSummary.objects.filter(day=day).update(fingerprint=0)
        for name in (f"Summarising {runs:,} runs", "Finding them unchanged"):
            days_mark([day])
            timed(name, summaries.summarise)
        SavingsReport.objects.all().delete()
        timed("30 days' savings, for everyone and for each team", lambda: reports_refresh(timezone.now()))


if __name__ == "__main__":
    main()
