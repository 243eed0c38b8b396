"""Fixtures for every test. `db` and `transactional_db`, from pytest-django, run on the embedded PostgreSQL."""

import gc
import os
from pathlib import Path

import hypothesis
import pytest
import redis
from click.testing import CliRunner

from gridcost.site.cli import main
from gridcost.site.embedded.home import Home
from gridcost.site.embedded.lease import lease
from gridcost.site.embedded.locks import locked
from gridcost.site.embedded.servers import Postgres
from tests import settings as test_settings
from tests.support.live import Installation

pytest_plugins = ["tests.support.browser", "tests.support.demo"]
pytest.register_assert_rewrite("tests.web.sweep")

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[hypothesis.HealthCheck.too_slow]
)
hypothesis.settings.load_profile("seeded")


# These take minutes. Begun last, one would leave the other processes with nothing to do.
LONGEST = ["demo/test_up.py", "backends/test_contract.py", "site/test_install.py", "site/test_faults.py"]
LONGEST += ["scheduler/test_racing.py", "backends/test_training.py", "web/test_browser.py", "test_live_telemetry.py"]


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not str(item.path).endswith(tuple(LONGEST)))


def pytest_collection_finish():
    gc.freeze()  # All that was imported stays, so no later collection need walk it.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return failed_if_skipped((yield))


def failed_if_skipped(report):
    """CI installs all that the tests need, so there a skip is a test that silently stopped running."""
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("GRIDCOST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"GRIDCOST_NO_SKIPS is set. {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def servers():
    with lease(test_settings.home, test_settings.SERVERS):
        yield


@pytest.fixture(scope="session")
def django_db_modify_db_settings(servers):
    """pytest-django asks for this before it creates the test database."""


@pytest.fixture
def valkey(servers, settings):
    """A client of the tests' Valkey, emptied."""
    with redis.Redis.from_url(settings.REDIS_URL) as client:
        client.flushall()
        yield client


@pytest.fixture(scope="session")
def shared():
    """The folder of real files, which are third parties' and so lie beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the real files in ../shared/data")
    return SHARED


@pytest.fixture
def cli(db):
    """Runs `gridcost` in this process, on the test database. Returns click's result: exit_code, stdout, stderr."""
    return lambda *args: CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)


@pytest.fixture
def installation(tmp_path):
    """A fresh home in which nothing runs yet."""
    with Installation(tmp_path) as installation:
        yield installation


@pytest.fixture(scope="session")
def migrated(tmp_path_factory, worker_id):
    """PostgreSQL's folder as `gridcost migrate` leaves it, made once for all of pytest's processes."""
    own = tmp_path_factory.getbasetemp()
    first = Installation(folder := (own if worker_id == "master" else own.parent) / "migrated")
    folder.mkdir(exist_ok=True)
    with locked(folder / "lock"):
        if not (folder / "whole").exists():
            first.run("migrate")
            (folder / "whole").touch()
    return Postgres(Home(first.home)).folder


@pytest.fixture(scope="module")
def live(tmp_path_factory, migrated):
    """The real `gridcost up` on a free port, shared by the tests of one file."""
    with Installation(tmp_path_factory.mktemp("live"), database=migrated) as installation:
        yield installation.up()
