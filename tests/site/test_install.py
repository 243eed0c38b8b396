"""GridCost away from its checkout, with only the dependencies that it declares, run by an ordinary user."""

import csv
import os
import pwd
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from decimal import Decimal
from pathlib import Path

import pytest

from gridcost.site.embedded.programs import program
from tests.support.live import Installation

CHECKOUT = Path(__file__).parents[2]
EXAMPLE = "examples/h100-resnet"
IS_ROOT = os.geteuid() == 0
PYTHON = "/usr/bin/python3" if IS_ROOT else sys.executable  # Root's own may lie where no one else can read it.


def run(*command, cwd=CHECKOUT):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, umask=0o022)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run("uv", "build", "--out-dir", folder)  # By way of the source distribution, so that is tested too.
    return next(folder.glob("*.whl"))


def git_url(folder):
    """Of the working tree as it is now, whether or not that is committed."""
    run("git", "init", folder / "repository")
    git = ["git", f"--git-dir={folder}/repository/.git", f"--work-tree={CHECKOUT}"]
    run(*git, "add", "--all")
    run(*git, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "--no-gpg-sign", "-m", "All")
    return f"git+file://{folder}/repository"


def ordinary_user(folder):
    """Popen's options for someone who is not root, and owns `folder`."""
    if not IS_ROOT:
        return {}
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@pytest.fixture(scope="module")
def venv():
    if not all(map(shutil.which, ("uv", "git", PYTHON))):
        pytest.skip(f"needs uv, git and {PYTHON}")
    if subprocess.run([PYTHON, "-c", "import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))"]).returncode:
        pytest.skip(f"needs {PYTHON} to be a version that GridCost supports")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        run("uv", "venv", "--python", PYTHON, f"{folder}/venv")
        yield Path(folder, "venv")


def install(venv, source):
    """Returns each file that was installed, with its digest."""
    run("uv", "pip", "install", "--python", venv, "--no-compile-bytecode", "--reinstall-package", "gridcost", source)
    (record,) = venv.glob("lib/*/site-packages/gridcost-*.dist-info/RECORD")
    return sorted(line for line in record.read_text().splitlines() if "dist-info/" not in line)


@pytest.fixture
def installed(venv, wheel):
    install(venv, wheel)
    folder = Path(tempfile.mkdtemp(dir=venv.parent))
    env = {"HOME": str(folder), "GRIDCOST_CACHE": str(program("postgres").parents[2])}
    env["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")  # Most of what is installed is never imported.
    with Installation(folder, program=[venv / "bin" / "gridcost"], env=env, **ordinary_user(folder)) as installation:
        yield installation.up()


def test_an_installed_gridcost_serves_its_pages_and_prices_the_example(installed):
    page = installed.get("/sign-in")
    assets = re.findall(r'(?:src|href)="(/static/[^"]+)"', page.text)
    assert page.status_code == 200
    assert any(".css" in asset for asset in assets)
    for asset in [*assets, "/static/plotly/plotly.min.js"]:
        assert installed.get(asset).status_code == 200, asset

    shutil.copytree(CHECKOUT / EXAMPLE, installed.folder / EXAMPLE)
    first_block = (CHECKOUT / EXAMPLE / "README.md").read_text().split("```")[1]
    for command in re.findall(r"^uv run gridcost (.+)", first_block, re.MULTILINE):
        installed.run(*shlex.split(command))

    for recorded in csv.DictReader((CHECKOUT / EXAMPLE / "jobs.csv").read_text().splitlines()):
        job = installed.client().get(f"/jobs/{recorded['job']}").json()
        assert job["measured_kwh"] == pytest.approx(float(recorded["counter_joules"]) / 3.6e6, rel=0.005)
        assert Decimal(job["cost"]) > 0
    assert "Traceback" not in installed.output
    assert installed.stop() == 0
    assert installed.processes() == []


def test_a_git_url_installs_what_the_wheel_does(venv, wheel, tmp_path):
    assert install(venv, git_url(tmp_path)) == install(venv, wheel) != []
