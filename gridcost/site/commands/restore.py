from contextlib import nullcontext
from pathlib import Path

import click

from gridcost.site.commands import refusals_shown, unwinding_on_signals


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--replace", is_flag=True, help="Lose the data that the database holds now.")
@click.option("--new-key", is_flag=True, help="Keep this installation's secret key, and lose the sealed credentials.")
def command(file: Path, replace: bool, new_key: bool) -> None:
    """Put a backup back, all or nothing. Stop GridCost first."""
    from gridcost.site.address import claimed
    from gridcost.site.backups.archive import backup_open
    from gridcost.site.embedded.home import Home
    from gridcost.site.runtime import django_connected

    home = Home.from_environment()
    with refusals_shown(), unwinding_on_signals():
        backup = backup_open(file)
        with django_connected() as servers, claimed(home) if servers else nullcontext():
            from gridcost.site.backups.pause import paused_since
            from gridcost.site.backups.services import backup_restore

            backup_restore(backup, home, replace=replace, new_key=new_key)
            click.echo(f"Restored the backup of {backup.manifest.taken:%Y-%m-%d %H:%M} UTC.")
            if paused_since():
                click.echo("The dispatcher will start and stop nothing until you run `gridcost resume`.")
