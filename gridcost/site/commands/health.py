import os
import socket

import click

PROCESSES = ("worker", "telemetry-worker", "collectors-worker", "beat", "dispatcher")
_SILENCE = "SELECT extract(epoch FROM now() - max(at)) FROM site_heartbeat WHERE process = %s AND machine = %s"


@click.command()
@click.argument("process", type=click.Choice(PROCESSES))
@click.option("--within", type=click.IntRange(1), default=300, show_default=True, metavar="SECONDS")
def command(process: str, within: int) -> None:
    """Exit with 1 unless a process on this machine has worked lately.

    It is a container's health check, so it starts no server and does not load Django.
    """
    import psycopg

    from gridcost.site.commands import refusals_shown
    from gridcost.site.embedded.home import Home
    from gridcost.site.embedded.servers import Postgres

    with refusals_shown():
        url = os.environ.get("DATABASE_URL") or Postgres(Home.from_environment()).url
    try:
        with psycopg.connect(url, connect_timeout=10) as connection:
            [(silent_s,)] = connection.execute(_SILENCE, [process, socket.gethostname()])
    except psycopg.Error:  # Its message may quote the URL, password and all.
        raise click.ClickException("PostgreSQL cannot be reached, or is not migrated.") from None
    if silent_s is None:
        raise click.ClickException(f"The {process} has done no work on this machine.")
    if silent_s > within:
        raise click.ClickException(f"The {process} has done no work for {silent_s:,.0f} s.")
    click.echo(f"The {process} worked {silent_s:,.0f} s ago.")
