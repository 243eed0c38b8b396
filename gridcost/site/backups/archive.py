"""The file: a ZIP of a manifest, pg_dump's archive and perhaps the secret key. Its checksums show any damage."""

import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

from gridcost.errors import Refused

MANIFEST, DATABASE, SECRET_KEY = "gridcost.json", "database.dump", "secret_key"
_DAMAGE = (BadZipFile, EOFError, KeyError, RuntimeError, TypeError, ValueError, zlib.error)


@dataclass(frozen=True)
class Manifest:
    release: str
    taken: datetime
    postgresql: int  # The server's major version.
    migrations: list[str]
    key_digest: str


@dataclass(frozen=True)
class Backup:
    path: Path
    manifest: Manifest
    secret_key: str | None

    @contextmanager
    def database(self) -> Iterator[IO[bytes]]:
        with ZipFile(self.path) as archive, archive.open(DATABASE) as dump:
            yield dump


def backup_open(path: Path) -> Backup:
    """Reads all of it, so that damage is found before anything is touched."""
    try:
        with ZipFile(path) as archive:
            manifest = _manifest_of(archive)
            if DATABASE not in archive.namelist() or archive.testzip():
                raise BadZipFile
            key = archive.read(SECRET_KEY).decode() if SECRET_KEY in archive.namelist() else None
    except OSError as error:
        raise Refused(f"{path} cannot be read: {error.strerror}.") from error
    except _DAMAGE:
        raise Refused(f"{path} is not a whole backup: it is cut short, damaged, or another kind of file.") from None
    return Backup(path, manifest, key)


@contextmanager
def backup_writing(path: Path, manifest: Manifest, secret_key: str | None) -> Iterator[IO[bytes]]:
    """Yields where the dump goes. The file appears, or replaces an earlier one, only once it is whole on disk."""
    try:
        _replaceable_check(path, manifest)
        with _atomically(path.resolve()) as file, ZipFile(file, "w") as archive:
            archive.writestr(MANIFEST, json.dumps(asdict(manifest), default=datetime.isoformat, indent=1))
            if secret_key:
                archive.writestr(SECRET_KEY, secret_key)
            with archive.open(DATABASE, "w", force_zip64=True) as dump:
                yield dump
    except OSError as error:
        raise Refused(f"{path} cannot be written: {error.strerror}.") from error


def _manifest_of(archive: ZipFile) -> Manifest:
    """A later release may add fields."""
    fields = json.loads(archive.read(MANIFEST))
    taken, migrations = datetime.fromisoformat(fields["taken"]), [str(name) for name in fields["migrations"]]
    return Manifest(str(fields["release"]), taken, int(fields["postgresql"]), migrations, str(fields["key_digest"]))


def _replaceable_check(path: Path, manifest: Manifest) -> None:
    refusal = Refused(f"{path} exists and is not a backup, so it is left alone. Choose another name.")
    if path.exists() and not path.is_file():
        raise refusal
    if path.exists() and path.stat().st_size:
        try:
            with ZipFile(path) as archive:
                earlier = _manifest_of(archive)
        except _DAMAGE:
            raise refusal from None
        if earlier.key_digest != manifest.key_digest:
            raise Refused(f"{path} is the backup of an installation with another secret key, so it is left alone.")


@contextmanager
def _atomically(path: Path) -> Iterator[IO[bytes]]:
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".gridcost-", suffix=".partial")  # Mode 0600.
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
