"""A price that is missing is never taken for nothing, and is named wherever it holds a job up."""

from decimal import Decimal

import pytest

from tests.builders import egress_rate, epochs, host, job, site
from tests.policy.builders import budget
from tests.scheduler.driving import pool

GAPS = {
    "No electricity price for site dc": ({}, "h100"),
    "The catalogue has no watts for its hosts' model": ({"electricity_per_kwh": "0.1"}, "homemade"),
}


@pytest.fixture(params=GAPS)
def gap(request, grid):
    """An owned pool whose energy has no price. Gives the missing price, and the pool's model."""
    terms, model = GAPS[request.param]
    site(**terms)
    host(model=model)
    pool("owned")
    return request.param, model


def test_an_owned_pool_whose_energy_has_no_price_comes_after_one_that_is_priced(grid, gap):
    missing, model = gap
    pool(price=50, model=model, chips=1)
    quotes = grid.quote(hardware=model)
    assert [(row["pool"], row["marginal_cost"]) for row in quotes] == [("cloud", "50.000000"), ("owned", None)]
    assert missing in quotes[1]["note"]
    assert [grid.pools(grid.start(hardware=model)) for _ in range(2)] == [["cloud"], ["owned"]]


def test_a_cap_on_an_epochs_cost_and_an_enforced_budget_both_name_the_price_that_they_lack(grid, gap):
    missing, model = gap
    assert f"cannot be kept without a price. {missing}." in grid.refusal(hardware=model, max_cost_per_epoch=9)
    budget(1000)
    assert f"has no price. {missing}." in grid.reason(grid.start(hardware=model))


def test_a_job_with_a_cap_waits_for_its_priced_pool_and_never_takes_an_unpriced_one(grid):
    pool("unpriced")
    assert "No rate for h100 in pool unpriced" in grid.refusal(max_cost_per_epoch=9)
    pool(price=1, chips=1)
    grid.start()
    capped = grid.start(max_cost_per_epoch=9)
    pool(backend="observe")
    grid.turn()
    assert grid.states(capped) == ["queued"]


def test_a_site_does_not_win_by_having_no_egress_rate(grid):
    pool("rated", 1)
    pool("unrated", 2, site="far")
    egress_rate("0.10")
    assert [(row["pool"], row["cost"]) for row in grid.quote(egress_gib=100)] == [
        ("rated", "11.000000"),
        ("unrated", None),
    ]


def test_a_hand_over_between_sites_with_no_egress_rate_is_quoted_as_unknown(grid):
    pool("cpus", 1, model="cpu", site="far")
    pool(price=1)
    first, second = grid.quote(stages=[{"name": "a", "hardware": "cpu:1"}, {"name": "b", "input_gib": 10}])
    assert (first["cost"], second["cost"]) == (None, "1.000000")
    assert "Site far has no egress rate" in first["note"]


@pytest.mark.parametrize(
    "fields",
    [
        {"stages": [{"name": "a", "hardware": "cpu:1"}, {"name": "b", "input_gib": 4000}]},
        {"workload": "resnet", "epochs": 10},
    ],
    ids=["a slow hand-over", "more epochs than its time allows"],
)
def test_a_quote_is_never_more_than_its_worst_case(grid, fields):
    pool("cpus", 3, model="cpu")
    pool(price=3)
    epochs(job(hours=9, workload="resnet"), [1, 2, 3], hours=1)
    quote = grid.quote(**fields)[0]
    assert [Decimal(quote[name]) for name in ("cost", "marginal_cost", "worst_case")] == [3, 3, 3]
