"""All of GridCost on one machine."""

import os
import socket
from contextlib import suppress
from functools import partial
from shlex import quote

import click
from django.conf import settings
from django.utils import timezone
from django.utils.module_loading import import_string

from gridcost.errors import Refused
from gridcost.site.address import listening, local_url
from gridcost.site.embedded.home import Home
from gridcost.site.embedded.lease import services_stop
from gridcost.site.runtime import django_ready
from gridcost.site.supervisor import Service, services_start, watch


def up(port: int, *, demo: bool = False) -> None:
    """Returns only by an exception, such as the one that a signal raises."""
    home = Home.from_environment("gridcost-demo" if demo else "gridcost")
    os.environ["GRIDCOST_HOME"] = str(home.path)
    variable = "DATABASE_URL" if os.environ.get("DATABASE_URL") else "GRIDCOST_HOME"
    with listening(home, port) as listener:
        click.echo(f"Starting GridCost, with its data in {home.path}", err=True)
        with django_ready(partial(_real_data_refuse, home, variable) if demo else lambda: None) as servers:
            try:
                if demo:
                    _demo_load()
                welcome = _welcome(listener) + _sample_note(home, demo)
                click.echo("Starting the web server, the workers and the dispatcher", err=True)
                services = services_start(home, listener) + ([_feed_start(home, listener)] if demo else [])
                click.echo(welcome)
                watch(home, servers, services)
            finally:
                with suppress(OSError):  # The terminal may be gone.
                    click.echo("Stopping GridCost", err=True)
                services_stop(home)


def _real_data_refuse(home: Home, variable: str) -> None:
    if import_string("gridcost.demo.claim.holds_real_data")():
        place = home.path if variable == "GRIDCOST_HOME" else "The database that DATABASE_URL names"
        raise Refused(
            f"{place} holds real data, which the demo will not mix with its own. Nothing was changed. "
            f"Unset {variable}, or point it at an empty one."
        )


def _demo_load() -> None:
    click.echo("Bringing the sample grid's history up to now", err=True)
    import_string("gridcost.demo.services.demo_load")(timezone.now())


def _feed_start(home: Home, listener: socket.socket) -> Service:
    """It is given the loopback address, whatever GRIDCOST_URL says."""
    feed = Service(home, "sample-feed", ["gridcost.demo.live", local_url(listener.getsockname()[1])])
    feed.start()
    return feed


def _welcome(listener: socket.socket) -> str:
    from gridcost.accounts.services import sign_in_link_create  # Models can be imported only once Django is set up.

    url = settings.PUBLIC_URL or local_url(listener.getsockname()[1])
    return f"\nGridCost is ready at {url}\nSign in with this link, which works once: {url}{sign_in_link_create()}\n"


def _sample_note(home: Home, demo: bool) -> str:
    from gridcost.accounts.models import Organisation

    if demo:
        return f"\nThis is sample data. To use other commands on it: export GRIDCOST_HOME={quote(str(home.path))}\n"
    if Organisation.current().sample_since:
        return "\nThis is the demo's sample data, which stands still without --demo. Keep your own data elsewhere.\n"
    return ""
