from pathlib import Path

import click

from gridcost.site.commands import refusals_shown, unwinding_on_signals


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
def command(file: Path) -> None:
    """Write the whole installation to one file, while it runs.

    It does not migrate, so it can be run with a new release before the upgrade.
    """
    from gridcost.site.embedded.home import Home
    from gridcost.site.runtime import django_connected

    with refusals_shown(), unwinding_on_signals(), django_connected():
        from gridcost.site.backups.services import backup_take

        has_key = backup_take(file, Home.from_environment())
    key = "It holds the secret key, so keep it private." if has_key else "Restoring it needs your GRIDCOST_SECRET_KEY."
    click.echo(f"Backed up to {file} ({file.stat().st_size / 1e6:,.1f} MB). {key}")
