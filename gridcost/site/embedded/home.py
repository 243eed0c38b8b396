"""The folder that holds one installation's data."""

import os
import secrets
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

from gridcost.errors import Refused
from gridcost.site.embedded.locks import locked


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def from_environment(cls, default_name: str = "gridcost") -> Self:
        chosen = os.environ.get("GRIDCOST_HOME")
        return cls(Path(chosen).expanduser().absolute() if chosen else platformdirs.user_data_path(default_name))

    def folder(self, name: str) -> Path:
        """A folder that only this user may enter. The home itself keeps whatever permissions it was given."""
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.path / name).mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise Refused(f"GRIDCOST_HOME ({self.path}) cannot be used as a folder: {error.strerror}.") from error
        if (self.path / name).stat().st_uid != os.geteuid():  # Root would leave files that the owner cannot open.
            raise Refused(f"GRIDCOST_HOME ({self.path}) belongs to another user. Run gridcost as that user.")
        return self.path / name

    def run_file(self, name: str) -> Path:
        return self.folder("run") / name

    @property
    def secret_key_file(self) -> Path:
        return self.path / "data" / "secret_key"

    def secret_key_replace(self, key: str) -> None:
        """The former key is kept beside it, for whatever else it sealed."""
        self.secret_key_file.replace(self.secret_key_file.with_suffix(f".until-{int(time.time())}"))
        self.secret_key_file.touch(mode=0o600)
        self.secret_key_file.write_text(key)

    def secret_key(self) -> str:
        path = self.folder("data") / self.secret_key_file.name
        with locked(self.run_file("secret_key.lock")):
            path.touch(mode=0o600)
            if not path.read_text():
                path.write_text(secrets.token_urlsafe(48))
            return path.read_text()
