"""What a command needs before it can work: the servers running, Django set up and the database migrated."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from operator import attrgetter
from urllib.parse import urlsplit

import django
from django.apps import apps
from django.db import OperationalError, connections

from gridcost.errors import Refused
from gridcost.site.embedded.home import Home
from gridcost.site.embedded.lease import lease
from gridcost.site.embedded.servers import SERVERS, Server
from gridcost.site.migrating import migrate


@contextmanager
def django_ready(before_migrating: Callable[[], None] = lambda: None) -> Iterator[list[Server]]:
    """Yields the embedded servers in use: those that DATABASE_URL and REDIS_URL do not replace."""
    is_set_up = apps.ready
    with django_connected() as servers:
        if not is_set_up:
            before_migrating()
            migrate()
        yield servers


@contextmanager
def django_connected() -> Iterator[list[Server]]:
    """As `django_ready`, but the database is left in whatever format it has."""
    if apps.ready:  # Whoever set Django up has chosen its servers.
        yield []
        return
    with _environment(Home.from_environment()) as servers:
        os.environ["DJANGO_SETTINGS_MODULE"] = "gridcost.site.settings"
        django.setup()
        try:
            yield servers
        except OperationalError as error:
            raise Refused(f"PostgreSQL failed: {error}") from error
        finally:
            connections.close_all()


@contextmanager
def _environment(home: Home) -> Iterator[list[Server]]:
    """Fill in the variables that are not set, for this process and its children."""
    _check_url("DATABASE_URL", "postgresql", "postgres")
    _check_url("REDIS_URL", "redis", "rediss", "unix")
    _check_url("GRIDCOST_URL", "https", "http")
    _check_url("GRIDCOST_OIDC_ISSUER", "https", "http")
    if os.environ.get("GRIDCOST_OIDC_ISSUER") and not os.environ.get("GRIDCOST_OIDC_CLIENT_ID"):
        raise Refused("GRIDCOST_OIDC_ISSUER needs GRIDCOST_OIDC_CLIENT_ID beside it.")
    if not os.environ.get("GRIDCOST_SECRET_KEY"):
        os.environ["GRIDCOST_SECRET_KEY"] = home.secret_key()
    servers: list[Server] = [kind(home) for kind in SERVERS if not os.environ.get(kind.variable)]
    os.environ.update({server.variable: server.url for server in servers})
    with lease(home, servers) if servers else nullcontext():
        yield servers


def _check_url(variable: str, *schemes: str) -> None:
    """The messages leave the URL out, as it may hold a password."""
    if not (url := os.environ.get(variable)):
        return
    try:
        scheme, _port = attrgetter("scheme", "port")(urlsplit(url))
    except ValueError:
        raise Refused(f"{variable} is not a valid URL. Percent-encode any / ? # [ ] in its password.") from None
    if scheme not in schemes:
        raise Refused(f"{variable} must begin with one of {', '.join(f'{name}://' for name in schemes)}.")
