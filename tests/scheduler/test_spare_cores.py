"""Jobs that need no accelerator, on hosts that have them."""

from decimal import Decimal

import pytest

from scheduler.backends.hosts import SpreadSettings, spread_of
from scheduler.models import Launch
from tests.builders import host, site
from tests.scheduler.driving import pool


@pytest.fixture
def gpu_host(grid):
    site(pue=1, electricity_per_kwh=0)
    host(per_hour=64, cores=64)
    pool("owned", chips=8)


def test_a_job_without_accelerators_takes_cores_and_pays_what_it_was_quoted(grid, gpu_host):
    [quote] = grid.quote(hardware="cpu:16")
    name = grid.start(hardware="cpu:16")
    grid.turn(hours=2)
    assert Decimal(quote["cost"]) == Decimal(quote["worst_case"]) == grid.cost(name) == 16


def test_it_leaves_each_accelerator_its_core_and_the_pool_its_chips(grid, gpu_host):
    names = [grid.start(hardware=hardware) for hardware in ("cpu:56", "h100:8", "cpu:1")]
    assert grid.states(*names) == ["running", "running", "queued"]
    assert "the pool's supply is 56" in grid.refusal(hardware="cpu:57")


def test_a_pool_of_processors_is_preferred_even_when_it_is_dearer_or_full(grid, gpu_host):
    pool("cpus", 9, model="cpu", chips=1)
    assert [grid.pools(grid.start(hardware="cpu:1")) for _ in range(2)] == [["cpus"], []]


def test_a_host_that_does_not_give_its_cores_is_asked_to(grid):
    host(cores=None)
    pool("owned")
    assert "if the hosts table gives them" in grid.refusal(hardware="cpu:1")


def test_an_engine_is_asked_for_the_cores_share_of_an_accelerators_memory(grid, gpu_host):
    grid.start(hardware="cpu:2")
    settings = SpreadSettings(cores_per_chip=4, memory_per_chip="100GB")
    assert spread_of(Launch.objects.get().order, settings) == (1, 2, ("gpu-1",), 50 * 1024)
