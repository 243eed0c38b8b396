"""Placing by what a workload has been seen to do."""

from datetime import timedelta
from decimal import Decimal

import pytest

from gridcost.accounts.models import Team
from gridcost.jobs.models import Job
from gridcost.policy.models import Message
from scheduler.loading.history import History
from scheduler.loading.queue import queue_load
from scheduler.models import Launch, SimulatedRun
from tests.builders import egress_rate, epochs, job, one
from tests.policy.builders import budget
from tests.scheduler.driving import CHECKPOINTS, pool

RESNET = {"workload": "resnet", "hardware": ["h100", "a100"], "epochs": 10, "max_runtime": "20h"}


def history(model, minutes, pool, workload="resnet"):
    epochs(job(f"{workload}-{model}", hours=9, pool=pool, workload=workload), [1, 2, 3], hours=minutes / 60)


@pytest.fixture
def fleet(grid):
    """An epoch takes 30 minutes and $2 on the fast pool, and an hour and $1 on the slow one."""
    pool("fast", 4)
    pool("slow", 1, model="a100")
    history("h100", 30, "fast")
    history("a100", 60, "slow")


def figures(quotes, *names):
    return [tuple(row[name] for name in names) for row in quotes]


def test_a_quote_ranks_the_options_and_starts_nothing(grid, fleet):
    budget(50)
    quotes = grid.quote(**RESNET)
    assert figures(quotes, "pool", "basis", "seconds", "cost_per_epoch", "cost", "worst_case") == [
        ("slow", "history", 36_000, "1.000000", "10.000000", "20.000000"),
        ("fast", "history", 18_000, "2.000000", "20.000000", "80.000000"),
    ]
    assert "could take $80.00" in quotes[1]["note"]
    assert not Job.objects.filter(state="queued").exists()


def test_hardware_that_a_workload_has_not_run_on_is_scaled_by_the_catalogue(grid, fleet):
    pool("tpu", 1, model="v5p")
    [quote] = grid.quote(**RESNET | {"hardware": "v5p-8"})
    assert (quote["basis"], quote["seconds_per_epoch"]) == ("catalogue", pytest.approx(1800 * 989 / (4 * 459)))


def test_with_no_history_the_catalogue_ranks_by_throughput_and_gives_no_figure_for_an_epoch(grid, fleet):
    pool("fast", 2)
    quotes = grid.quote(**RESNET | {"workload": "new"})
    assert figures(quotes, "pool", "basis", "cost_per_epoch") == [
        ("fast", "catalogue", None),
        ("slow", "catalogue", None),
    ]


def test_one_teams_runs_tell_another_nothing_of_a_workloads_speed(grid, fleet):
    one(Team, "speech")
    assert {row["seconds_per_epoch"] for row in grid.quote(team="speech", **RESNET)} == {None}


def test_timings_are_kept_between_rounds_and_read_again_for_a_new_job_or_in_time(grid, fleet):
    kept = History()

    def models(**later):
        grid.now += timedelta(seconds=1, **later)
        return len(kept.timings_for(queue_load(), grid.now.timestamp())["vision", "resnet"])

    grid.submit(**RESNET)
    assert models() == 2
    grid.load("measurements", "workload,model,seconds_per_epoch\nresnet,l4,90")
    assert (models(), models(minutes=5)) == (2, 3)
    grid.load("measurements", "workload,model,seconds_per_epoch\nresnet,v100,90")
    grid.submit(**RESNET)
    assert models() == 4


def test_measurements_stand_in_for_history(grid, fleet):
    grid.load("measurements", "workload,model,seconds_per_epoch,power_limit_watts\nbert,h100,90,300\nbert,h100,60,700")
    assert figures(grid.quote(workload="bert"), "basis", "seconds_per_epoch") == [("measured", 60)]


def test_an_unpriced_pool_is_quoted_as_unpriced_and_not_as_free(grid):
    pool()
    assert figures(grid.quote(), "cost", "marginal_cost", "worst_case") == [(None, None, None)]


def test_a_job_goes_where_it_is_cheapest_and_ends_with_its_epochs(grid, fleet):
    name = grid.start(**RESNET)
    grid.turn(hours=3.5)
    assert grid.job(name)["epochs_completed"] == 3
    grid.turn(hours=20)
    done = grid.job(name)
    assert (done["state"], done["pool"], done["cost"], done["cost_per_epoch"]) == (
        "succeeded",
        "slow",
        "10.000000",
        "1.000000",
    )


def test_a_time_limit_that_the_cheap_hardware_cannot_meet_sends_the_job_to_the_fast(grid, fleet):
    assert grid.pools(grid.start(**RESNET | {"max_runtime": "6h"})) == ["fast"]
    doomed = grid.start(**RESNET | {"max_runtime": "2h"})
    grid.turn(hours=3)
    assert (grid.states(doomed), grid.reason(doomed)) == (
        ["failed"],
        "It reached its max_runtime before it had finished.",
    )


def test_a_tight_job_starts_fast_and_moves_to_cheap_once_it_has_gained_the_time(grid, fleet):
    name = grid.start(deadline="2026-01-10T22:00Z", **RESNET, **CHECKPOINTS)
    for _ in range(10):
        grid.turn(hours=1)
    done = grid.job(name)
    assert (done["state"], done["epochs_completed"], grid.pools(name)) == ("succeeded", 10, ["fast", "slow"])
    assert Decimal(done["cost"]) == 14


def test_a_job_that_has_nearly_finished_its_last_epoch_is_not_moved(grid, fleet):
    pool("slow", chips=1)
    grid.start(hardware="a100", max_runtime="25m")
    name = grid.start(**RESNET | {"epochs": 1}, **CHECKPOINTS)
    grid.turn(minutes=26)
    assert grid.pools(name) == ["fast"]


def test_a_job_with_time_waits_for_its_cheapest_option_until_its_deadline_says_otherwise(grid, fleet):
    pool("slow", chips=1)
    grid.start(hardware="a100", max_runtime="99h")
    name = grid.start(deadline="2026-01-11T12:00Z", **RESNET)
    assert "time to wait" in grid.reason(name)
    grid.turn(hours=10)
    assert grid.pools(name) == ["fast"]


def test_max_cost_per_epoch_holds_at_placement(grid, fleet):
    assert grid.pools(grid.start(max_cost_per_epoch="1.00", deadline="2026-01-10T19:00Z", **RESNET)) == ["slow"]
    assert "2.00 times max_cost_per_epoch" in grid.refusal(max_cost_per_epoch="0.5", **RESNET)


@pytest.mark.parametrize(("ability", "pools"), [({}, ["slow"]), (CHECKPOINTS, ["slow", "fast"])])
def test_a_running_job_that_passes_its_cost_per_epoch_is_flagged_and_moved_if_it_can_be(grid, fleet, ability, pools):
    name = grid.start(max_cost_per_epoch=2, **RESNET | {"max_runtime": "99h"}, **ability)
    run = SimulatedRun.objects.get()
    run.ordered = run.ordered.replace('"epoch_s":3600.0', '"epoch_s":10800.0')
    run.save()
    grid.turn(hours=6)
    assert grid.pools(name) == pools
    assert Message.objects.get().text == "An epoch is costing 1.5 times its max_cost_per_epoch."


@pytest.fixture
def tpus_come_free(grid):
    pool("gpu", 4)
    pool("tpu", 1, model="v5e", chips=1)
    history("h100", 60, "gpu")
    history("v5e", 60, "tpu")
    grid.start(hardware="v5litepod-1", max_runtime="2h")
    return RESNET | CHECKPOINTS | {"hardware": ["h100", "v5litepod-1"]}


@pytest.mark.parametrize(
    ("fields", "pools"),
    [
        ({}, ["gpu"]),
        ({"portable": True}, ["gpu", "tpu"]),
        ({"portable": True, "precision": "fp8"}, ["gpu"]),
        ({"portable": ["bf16"], "precision": "fp8"}, ["gpu", "tpu"]),
    ],
)
def test_a_job_changes_its_kind_of_accelerator_only_if_it_is_portable_at_an_acceptable_precision(
    grid, tpus_come_free, fields, pools
):
    name = grid.start(**tpus_come_free, **fields)
    grid.turn(hours=2)
    assert grid.pools(name) == pools
    grid.turn(hours=9)
    assert (grid.states(name), grid.job(name)["epochs_completed"]) == (["succeeded"], 10)


def test_a_checkpoint_that_does_not_match_its_hash_is_not_resumed(grid):
    pool(price=1, chips=1)
    name = grid.start(max_runtime="9h", **CHECKPOINTS)
    grid.start(priority="production")
    Launch.objects.filter(live=False).update(checkpoint_sha256="0" * 64)
    grid.turn(hours=1)
    assert grid.states(name) == ["failed"]
    assert "does not match the hash" in grid.reason(name)


STAGES = [
    {"name": "prepare", "hardware": "cpu:10"},
    {"name": "train", "hardware": "v5p-8", "max_runtime": "2h", "command": ["fit"]},
    {"name": "evaluate", "hardware": "l4"},
]


def test_each_stage_runs_in_turn_on_its_own_hardware_and_the_job_pays_for_all(grid):
    pool("cpus", "0.1", model="cpu")
    pool("tpus", 2, model="v5p")
    pool("gpus", 1, model="l4")
    name = grid.start(stages=STAGES)
    for hours in (1, 2, 1):
        assert grid.states(name) == ["running"]
        grid.turn(hours=hours)
    assert (grid.states(name), grid.pools(name), grid.cost(name)) == (["succeeded"], ["cpus", "tpus", "gpus"], 18)
    assert [launch.order.command for launch in Launch.objects.order_by("pk")] == [("train",), ("fit",), ("train",)]


@pytest.mark.parametrize(("gib", "pools"), [(1, ["far-cpus", "tpus", "far-gpus"]), (500, ["cpus", "tpus", "gpus"])])
def test_stages_that_hand_on_much_data_stay_at_one_site(grid, gib, pools):
    for place, prefix, price in (("region", "", 2), ("far", "far-", 1)):
        pool(f"{prefix}cpus", price / 10, model="cpu", site=place)
        pool(f"{prefix}gpus", price, model="l4", site=place)
        egress_rate("0.05", site=place)
    pool("tpus", 2, model="v5p")
    name = grid.start(stages=[stage | {"input_gib": gib} for stage in STAGES])
    for hours in (1, 2):
        grid.turn(hours=hours)
    assert grid.pools(name) == pools
