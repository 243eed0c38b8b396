from datetime import datetime
from pathlib import Path
from typing import Any

import click

from gridcost.site.commands import with_django

DAY = click.DateTime(["%Y-%m-%d"])


@click.command()
@click.argument("trace", required=False, type=click.Path(path_type=Path))
@click.option("--start", type=DAY, metavar="YYYY-MM-DD", help="The first day of history. By default, a week is taken.")
@click.option("--end", type=DAY, metavar="YYYY-MM-DD", help="The day after the last.")
@click.option("--timezone", "zone", metavar="ZONE", help="The zone of a trace's times that have no offset.")
@click.option(
    "--slack", type=click.FloatRange(1, 1000), help="Give jobs with no deadline this many times their runtime."
)
@click.option("--checkpoints", is_flag=True, help="Take every job to be able to checkpoint, unless a trace says not.")
@click.option("--limits/--no-limits", default=True, help="Keep to enforced budgets, quotas and power limits.")
@click.option("--every", "every_s", type=click.IntRange(0, 86_400), default=60, help="The least seconds between plans.")
@with_django
def command(trace: Path | None, start: datetime | None, end: datetime | None, **options: Any) -> None:
    """Replay a trace, or your own jobs, and compare what the planner and simpler policies would cost."""
    from django.utils.module_loading import import_string

    from gridcost.exchange.files import File

    if trace and (start or end):
        raise click.UsageError("--start and --end choose days of history. A trace is replayed whole.")
    simulate = import_string("scheduler.simulation.report.simulate")
    for line in simulate(trace and File.open(trace), start=start and start.date(), end=end and end.date(), **options):
        click.echo(line)
