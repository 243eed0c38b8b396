import sys
from datetime import datetime

import click

from gridcost.site.commands import with_django

DAY = click.DateTime(["%Y-%m-%d"])
FORMAT = click.Choice(["csv", "json", "xlsx", "parquet"], case_sensitive=False)


@click.command()
@click.argument("kind")
@click.option("--start", type=DAY, metavar="YYYY-MM-DD", help="The first day.")
@click.option("--end", type=DAY, metavar="YYYY-MM-DD", help="The day after the last.")
@click.option("--format", type=FORMAT, default="csv", show_default=True)
@click.option("--spread", type=click.Choice(["idle"]), help="Share each pool's idle cost among those who used it.")
@with_django
def command(kind: str, start: datetime | None, end: datetime | None, format: str, spread: str | None) -> None:
    """Write chargeback, focus, scorecards, assets or scenarios to standard output. All but the last need a period."""
    from gridcost.accounts.models import Organisation
    from gridcost.exchange.exports import export

    if format in ("xlsx", "parquet") and sys.stdout.isatty():
        raise click.UsageError(f"A terminal cannot show {format}. Add: > {kind}.{format}")
    for piece in export(kind, start and start.date(), end and end.date(), format, spread_idle=bool(spread)):
        click.echo(piece, nl=False)
    if Organisation.current().sample_since:
        click.echo("These are the demo's sample figures.", err=True)
