import click

from gridcost.site.commands import with_django


@click.group()
def command() -> None:
    """Show or set for how long samples, logs and notifications are kept."""


@command.command()
@with_django
def show() -> None:
    """Print the days for which each kind is kept."""
    _print_days()


@command.command("set")
@click.argument("kind", metavar="samples|job-logs|notifications")
@click.argument("days", type=int)
@with_django
def set_(kind: str, days: int) -> None:
    """Keep one kind for DAYS. What is older is deleted within the hour."""
    from gridcost.site.retention import retention_set

    retention_set(kind, days)
    _print_days()


def _print_days() -> None:
    from gridcost.site.retention import days_kept

    for kind, days in days_kept().items():
        click.echo(f"{kind:<14} {days:,} days")
