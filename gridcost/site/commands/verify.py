from datetime import date, datetime

import click

from gridcost.site.commands import with_django
from gridcost.site.commands.export import DAY


@click.command()
@click.option("--start", type=DAY, metavar="YYYY-MM-DD", help="The first day to check.")
@click.option("--end", type=DAY, metavar="YYYY-MM-DD", help="The day after the last.")
@with_django
def command(start: datetime | None, end: datetime | None) -> None:
    """Check the ledger against itself and its inputs. Exits with 1 if anything differs."""
    from gridcost.ledger.verifying import verify

    discrepancies = verify(start.date() if start else date.min, end.date() if end else date.max)
    for discrepancy in discrepancies:
        click.echo(discrepancy)
    if discrepancies:
        raise click.ClickException(f"The ledger has discrepancies: {len(discrepancies):,}.")
    click.echo("The ledger agrees with itself and with its inputs.")
