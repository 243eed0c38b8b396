import click

from gridcost.site.commands import refusals_shown, unwinding_on_signals


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port.")
@click.option("--demo", is_flag=True, help="Show a live sample grid, in a folder of its own.")
def command(port: int, demo: bool) -> None:
    """Run all of GridCost on this machine, until Ctrl-C.

    It listens on loopback only, and keeps its data in GRIDCOST_HOME.
    """
    from gridcost.site.up import up

    with refusals_shown(), unwinding_on_signals(exit_code=0):
        up(port, demo=demo)
