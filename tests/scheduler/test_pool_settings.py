"""The pools table's settings are checked as they are imported."""

import pytest

from gridcost.errors import Refused
from gridcost.fleet.models import Pool


@pytest.mark.parametrize(
    ("backend", "column", "value", "cause"),
    [
        ("simulated", "fixed_slices", "2 x v5litepod-17", "fixed_slices: there is no TPU slice v5litepod-17"),
        ("simulated", "Start up", "5", "start_up: write a length of time with its unit"),
        ("cloud-tpu", "tags", "fast", "project: it is required"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_row_and_nothing_is_imported(grid, backend, column, value, cause):
    with pytest.raises(Refused, match=f"row 3: .*{cause}"):
        grid.load("pools", f"pool,backend,{column}\ngood,simulated,\nbad,{backend},{value}")
    assert not Pool.objects.exists()


def test_a_setting_that_no_back_end_takes_is_listed_as_ignored(grid):
    report = grid.load("pools", "pool,backend,reserved_fro,tags\nsim,simulated,vision,fast")
    assert "reserved_fro" in report.ignored
    assert Pool.objects.get().settings == {"tags": "fast"}


def test_the_import_says_what_will_keep_jobs_off_a_pool(grid, monkeypatch):
    monkeypatch.delenv("GRIDCOST_KUBECONFIG", raising=False)
    notes = grid.load("pools", "pool,backend,reserved_for\nsim,simulated,vison\nk8s,kubernetes,").notes
    assert "Pool sim is reserved for 'vison', and there is no such team yet." in notes[0]
    assert "Pool k8s takes no jobs until the server is set up for it." in notes[1]


def test_a_pool_is_reserved_for_a_team_however_its_name_is_capitalised(grid):
    assert not grid.load("pools", "pool,backend,reserved_for\nsim,simulated,Vision").notes
    assert grid.states(grid.start()) == ["running"]
