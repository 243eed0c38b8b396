"""The servers' programs, from conda-forge. They are installed once per machine, and shared by every home."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import click
import platformdirs

from gridcost.errors import Refused
from gridcost.site.embedded.locks import locked

POSTGRES_MAJOR, VALKEY_MAJOR = 18, 9
SPECS = [f"postgresql {POSTGRES_MAJOR}.*", f"valkey-server {VALKEY_MAJOR}.*"]


@cache
def program(name: str) -> Path:
    prefix = _cache_folder() / f"postgresql{POSTGRES_MAJOR}-valkey{VALKEY_MAJOR}"
    advice = "set DATABASE_URL and REDIS_URL to use servers of your own"
    return _installed(prefix, SPECS, "PostgreSQL and Valkey", advice) / name


def postgres_program(name: str, major: int) -> Path:
    """For a server that need not be ours."""
    if major == POSTGRES_MAJOR:
        return program(name)
    prefix, advice = _cache_folder() / f"postgresql{major}", f"put PostgreSQL {major}'s {name} on the PATH"
    return _installed(prefix, [f"postgresql {major}.*"], f"PostgreSQL {major}", advice) / name


def _cache_folder() -> Path:
    if chosen := os.environ.get("GRIDCOST_CACHE"):
        return Path(chosen).absolute()
    # Root's servers run as another user, who cannot read root's own cache.
    return (platformdirs.site_cache_path if os.geteuid() == 0 else platformdirs.user_cache_path)("gridcost")


def _marker(prefix: Path) -> Path:
    """Written last, so that an interrupted installation is done again."""
    return prefix / "installed"


def _installed(prefix: Path, specs: list[str], title: str, advice: str) -> Path:
    """Returns the folder of the programs."""
    if not _marker(prefix).exists():
        cause = _install_once(prefix, specs, title)
        if not _marker(prefix).exists():
            raise Refused(f"{title} could not be installed from conda-forge: {cause}\nCheck the network, or {advice}.")
    return prefix / "bin"


def _install_once(prefix: Path, specs: list[str], title: str) -> str:
    """Returns the installer's last words."""
    if not prefix.parent.exists():
        prefix.parent.mkdir(parents=True, exist_ok=True)
        prefix.parent.chmod(0o755)
    with locked(prefix.parent / "install.lock"):
        if _marker(prefix).exists():
            return ""
        click.echo(f"Installing {title} from conda-forge into {prefix} (once, about 50 MB)", err=True)
        shutil.rmtree(prefix, ignore_errors=True)
        command = [sys.executable, "-P", "-m", "gridcost.site.embedded.conda", str(prefix), *specs]
        child = subprocess.run(command, capture_output=True, text=True, umask=0o022)
    return child.stderr.strip().rpartition("\n")[2]
