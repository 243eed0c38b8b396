"""PostgreSQL's own programs, run against the database that Django is using."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

from django.db import connection
from psycopg.conninfo import make_conninfo

from gridcost.errors import Refused
from gridcost.site.embedded.programs import postgres_program


def server_major() -> int:
    return int(connection.pg_version) // 10_000  # type: ignore[attr-defined]


def dump(into: IO[bytes], *options: str) -> None:
    """pg_dump reads one snapshot, and holds up no writer."""
    arguments = ["--format=custom", "--compress=1", *options, *_target()]
    with _running("pg_dump", *arguments, stdout=subprocess.PIPE) as process:
        shutil.copyfileobj(cast(IO[bytes], process.stdout), into)


def load(dump: IO[bytes], *, before: str, after: str) -> None:
    """All in one transaction. COMMIT is sent last, and by us: if anything ends early, PostgreSQL rolls back."""
    options = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", *_target()]
    with _running("psql", *options, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as psql:
        script = cast(IO[bytes], psql.stdin)
        script.write(f"BEGIN; {before}\n".encode())
        script.flush()
        options = ["--no-owner", "--no-privileges", "--no-comments", "--no-tablespaces", "--file=-"]
        with _running("pg_restore", *options, stdin=subprocess.PIPE, stdout=script) as pg_restore:
            shutil.copyfileobj(dump, cast(IO[bytes], pg_restore.stdin))
        script.write(f"RESET search_path; {after} COMMIT;\n".encode())


@contextmanager
def _running(name: str, *arguments: str, **pipes: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """A program that fails is refused in its own words. They come first, as it may be why the caller failed."""
    password = connection.settings_dict["PASSWORD"]  # Any user could read it on a command line.
    env = os.environ | ({"PGPASSWORD": password} if password else {})
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen([_program(name), *arguments], env=env, stderr=errors, **pipes)
        try:
            with suppress(BrokenPipeError), process:
                try:
                    yield process
                except BaseException as error:
                    if not isinstance(error, BrokenPipeError | Refused):
                        process.kill()
                    raise
        except Refused:
            if not process.wait():
                raise
        if process.wait():
            errors.seek(0)
            raise Refused(f"{name} failed: {errors.read(2000).strip() or 'it was stopped.'}")


def _target() -> list[str]:
    known = connection.settings_dict
    named = {"dbname": known["NAME"], "user": known["USER"], "host": known["HOST"], "port": known["PORT"]}
    given = {name: value for name, value in (named | known["OPTIONS"]).items() if value}
    return ["--no-password", f"--dbname={make_conninfo(**given)}"]


def _program(name: str) -> Path:
    """Of the server's own version: an older one cannot dump it, and a newer one writes SQL that it may not know."""
    major = server_major()
    for found in (shutil.which(name, path=f"/usr/lib/postgresql/{major}/bin"), shutil.which(name)):
        said = found and subprocess.run([found, "--version"], capture_output=True, text=True).stdout
        if found and re.search(rf"\(PostgreSQL\) {major}\b", said or ""):
            return Path(found)
    return postgres_program(name, major)
