"""One real `gridcost up --demo`. It is slow to start, so the tests that use it belong in tests/demo/test_up.py."""

import pytest

from tests.support.live import Installation


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """It is started in its default folder, at which later commands are pointed."""
    folder = tmp_path_factory.mktemp("demo")
    home = folder / "gridcost-demo"
    env = {"XDG_DATA_HOME": str(folder)}
    with Installation(folder, home=home, env=env) as installation:
        del installation.env["GRIDCOST_HOME"]
        installation.up(demo=True)
        installation.env["GRIDCOST_HOME"] = str(home)
        yield installation
