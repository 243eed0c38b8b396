"""The databases that earlier releases wrote, and a way to work on a database other than the tests' own."""

import json
import lzma
import subprocess
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import dj_database_url
import psycopg
from django.db import connection

from gridcost.site.embedded.programs import program
from tests.settings import POSTGRES

HERE = Path(__file__).parent
FORMATS = sorted(path.name.partition(".")[0] for path in HERE.glob("*.sql.xz"))


def known_of(number):
    """What the release said of its database, and the secrets that open it."""
    return json.loads(lzma.decompress((HERE / f"{number}.json.xz").read_bytes()))


def database_new(number=None):
    """The URL of a new database on the tests' server: empty, or as the release of that format left it."""
    name = f"other_{uuid4().hex}"
    with psycopg.connect(POSTGRES.url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
    url = POSTGRES.url.removesuffix("postgres") + name
    if number:
        script = lzma.decompress((HERE / f"{number}.sql.xz").read_bytes())
        subprocess.check_output([program("psql"), "-X", "-v", "ON_ERROR_STOP=1", url], input=script)
    return url


@contextmanager
def django_on(url):
    """This process's Django uses that database."""
    usual, other = connection.settings_dict.copy(), dj_database_url.parse(url)
    connection.close()
    connection.settings_dict.update(NAME=other["NAME"], HOST=other["HOST"])
    try:
        yield
    finally:
        connection.close()
        connection.settings_dict.update(usual)
