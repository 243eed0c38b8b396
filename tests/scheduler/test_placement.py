"""Where jobs go, from what a user can supply: specs, tables and pools' settings."""

from datetime import timedelta

import pytest

from gridcost.accounts.models import Team
from gridcost.fleet.models import Host, Pool
from gridcost.fleet.services import rows_save
from gridcost.jobs.models import Source, State
from scheduler.models import Launch
from tests.builders import egress_rate, host, job, one, rate, site
from tests.scheduler.driving import CHECKPOINTS, pool


def owned(*racks, model="h100", chips=8, **settings):
    """A host in each of `racks`."""
    site(pue=1, electricity_per_kwh="0.1")
    for number, rack in enumerate(racks):
        host(f"host-{number}", rack=rack, model=model, chips=chips)
    pool("owned", **settings)


def test_three_chips_refuse_four_and_give_three_by_preempting_one_job(grid):
    pool(price=1, chips=3)
    exploring = grid.start(priority="exploratory", **CHECKPOINTS)
    assert "needs 4 chips, and the pool's limit is 3" in grid.refusal(hardware="h100:4", priority="production")
    production = grid.start(hardware="h100:3", priority="production")
    assert grid.states(production, exploring) == ["running", "queued"]
    assert [attempt.reason for attempt in grid.attempts(exploring)] == ["preempted"]


def test_two_half_used_slices_do_not_make_a_whole_one(grid):
    pool(price=1, model="v5e", fixed_slices="2 x v5litepod-16")
    first, second, third = (grid.start(hardware=size) for size in ("v5litepod-8", "v5litepod-4", "v5litepod-16"))
    assert grid.states(first, second, third) == ["running", "running", "queued"]
    assert "needs 16 v5e chips" in grid.reason(third)
    grid.turn(hours=1)
    assert (grid.cost(second), grid.states(third)) == (16, ["running"])


def test_a_job_takes_the_smallest_fixed_slice_that_fits_and_small_ones_share_a_host(grid):
    pool(price=1, model="v6e", fixed_slices="v6e-64, 2 x v6e-8, v6e-16")
    for size in ("v6e-4", "v6e-1", "v6e-8", "v6e:9", "v6e-4"):
        grid.start(hardware=size)
    places = [launch.places for launch in Launch.objects.order_by("pk")]
    assert places == [["v6e-8 #1"], ["v6e-8 #1"], ["v6e-8 #2"], ["v6e-16 #1"], ["v6e-64 #1"]]


@pytest.mark.parametrize(
    ("asked", "model", "chips"), [("v4-2048", "v4", 1024), ("v5p-8", "v5p", 4), ("v5p:6", "v5p", 8)]
)
def test_a_slice_is_charged_by_its_chips_and_not_its_cores(grid, asked, model, chips):
    pool(price=1, model=model)
    name = grid.start(hardware=asked)
    grid.turn(hours=1)
    assert grid.cost(name) == chips


def test_a_multislice_job_starts_whole_or_not_at_all(grid):
    pool(price=1, model="v5e", chips=48)
    small, multi = grid.start(hardware="v5litepod-4"), grid.start(hardware="v5litepod-16", slices=3)
    assert (grid.states(small, multi), grid.attempts(multi)) == (["running", "queued"], [])
    grid.turn(hours=1)
    order = Launch.objects.get(live=True).order
    assert (order.slice.topology, order.slices, order.chips) == ((4, 4), 3, 48)


def test_memory_and_precision_choose_the_hardware(grid):
    pool("old", "0.1", model="v100")
    pool("new", 3)
    pool("tpu", 1, model="v5e")
    assert {row["hardware"] for row in grid.quote(hardware=None, memory="200GB", precision="bf16")} == {
        "h100:4",
        "v5litepod-16",
    }


def test_small_jobs_fill_one_host_and_leave_the_others_whole(grid):
    owned("a", "a")
    names = [grid.start(hardware=f"h100:{chips}") for chips in (2, 4, 8, 2)]
    assert [grid.hosts(name) for name in names] == [
        {"host-0": [0, 1]},
        {"host-0": [2, 3, 4, 5]},
        {"host-1": list(range(8))},
        {"host-0": [6, 7]},
    ]


def test_a_job_that_fits_one_host_waits_for_one(grid):
    owned("a", "a")
    *_, last = (grid.start(hardware=f"h100:{chips}") for chips in (5, 5, 4))
    assert "needs 4 chips of one host, and no host has that many free" in grid.reason(last)


def test_a_job_of_several_hosts_takes_the_smallest_rack_that_holds_it(grid):
    owned("a", "b", "b", "b", "c", "c")
    assert list(grid.hosts(grid.start(hardware="h100:16"))) == ["host-4", "host-5"]
    assert len(grid.hosts(grid.start(hardware="h100:32"))) == 4


def test_cores_are_packed_like_chips(grid):
    owned("a", model="cpu", chips=64)
    assert grid.states(*(grid.start(hardware="cpu:32") for _ in range(3))) == ["running", "running", "queued"]


def test_chips_that_another_scheduler_is_using_are_not_given_out(grid):
    owned("a")
    job("theirs", grid.now - timedelta(hours=1), host="host-0", chips=6, devices=range(6), state=State.RUNNING)
    first, second = grid.start(hardware="h100:2"), grid.start()
    assert (grid.hosts(first), grid.states(second)) == ({"host-0": [6, 7]}, ["queued"])


def test_a_pod_on_a_rented_node_counts_against_its_pools_limit(grid):
    pool(price=2, chips=8)
    rows_save([Host(name="node", pool=one(Pool, "cloud"))])
    job("theirs", grid.now - timedelta(hours=1), host="node", chips=6, state=State.RUNNING, source=Source.LABELS)
    assert grid.states(grid.start(hardware="h100:2"), grid.start()) == ["running", "queued"]


def test_a_running_jobs_chips_stay_claimed_when_its_host_changes_pool(grid):
    owned("a")
    grid.start(hardware="h100:8")
    host("host-0", pool="other")
    pool("other")
    pool("owned", backend="observe")
    assert grid.states(grid.start()) == ["queued"]


def test_what_is_already_paid_for_goes_first_and_the_rest_overflows(grid):
    owned("a")
    pool("promised", 3)
    rate(2, "promised", terms="committed", chips=8, start="2026-01-01", end="2027-01-01")
    pool("cheap", "0.5")
    assert [grid.pools(grid.start(hardware="h100:8")) for _ in range(3)] == [["promised"], ["owned"], ["cheap"]]
    assert grid.pools(grid.start(hardware="h100:8", priority="exploratory")) == []


def test_a_commitment_with_no_rate_beyond_it_is_all_that_its_pool_has(grid):
    pool()
    rate(2, terms="committed", chips=8, start="2026-01-01", end="2027-01-01")
    assert "needs 16 h100 chips" in grid.refusal(hardware="h100:16")
    assert grid.states(grid.start(hardware="h100:8"), grid.start()) == ["running", "queued"]


def test_a_job_moves_back_to_owned_hardware_when_there_is_room(grid):
    owned("a")
    pool(price=4)
    grid.start(hardware="h100:8")
    name = grid.start(max_runtime="9h", **CHECKPOINTS)
    grid.turn(hours=1)
    assert grid.pools(name) == ["cloud", "owned"]


def test_affinity_is_met_by_a_pools_tags_or_its_chips_interconnect(grid):
    pool("plain", 1, model="h100-pcie")
    pool("fast", 3)
    pool("sealed", 5, tags="Attested, eu")
    either = {"hardware": ["h100-pcie", "h100"]}
    assert grid.pools(grid.start(affinity="NVLink", **either)) == ["fast"]
    assert grid.pools(grid.start(affinity=["nvlink", "attested"], **either)) == ["sealed"]


def test_allowed_sites_bind_a_job_and_its_checkpoints(grid):
    pool("us", 1, site="iowa")
    pool("leaky", 2, site="berlin", checkpoint_site="iowa")
    pool("eu", 3, site="berlin")
    assert grid.pools(grid.start(sites=["berlin"])) == ["leaky"]
    assert grid.pools(grid.start(sites=["berlin"], **CHECKPOINTS)) == ["eu"]


def test_declared_egress_counts_towards_the_choice(grid):
    pool("far", 1, site="far")
    pool("near", 2, site="near")
    egress_rate("0.1", site="far")
    egress_rate(0, site="near")
    assert (grid.pools(grid.start()), grid.pools(grid.start(egress_gib=20))) == (["far"], ["near"])


def test_a_quota_holds_back_one_team_and_not_the_next(grid):
    pool(price=1)
    one(Team, "speech")
    assert (
        grid.api.put(
            "/api/v1/quotas", [{"team": "vision", "model": "H100", "chips": 8}], "application/json"
        ).status_code
        == 200
    )
    names = [grid.start(hardware="h100:8"), grid.start(), grid.start(team="speech")]
    assert grid.states(*names) == ["running", "queued", "running"]
    assert "vision's quota of 8" in grid.reason(names[1])
    assert "vision's quota is 8" in grid.refusal(hardware="h100:16")
    assert grid.api.get("/api/v1/quotas").json()["rows"] == [
        {"team": "vision", "model": "h100", "chips": 8, "in_use": 8}
    ]

    grid.api.put("/api/v1/quotas", [{"team": "vision", "model": "h100", "chips": None}], "application/json")
    grid.turn()
    assert grid.states(names[1]) == ["running"]


def test_a_reserved_pool_is_lent_only_to_jobs_that_its_own_team_can_take_it_back_from(grid):
    one(Team, "speech")
    pool(price=1, chips=1, reserved_for="vision")
    assert "reserved for other teams" in grid.refusal(team="speech", **CHECKPOINTS)
    pool(price=1, chips=1, reserved_for="vision", lend="yes")
    assert "only to jobs that can checkpoint" in grid.refusal(team="speech")
    guest = grid.start(team="speech", priority="production", **CHECKPOINTS)
    owner = grid.start(priority="exploratory", **CHECKPOINTS)
    grid.turn(minutes=10)
    assert (grid.states(guest, owner), len(grid.attempts(guest))) == (["queued", "running"], 1)


def test_spot_and_preemptible_pools_take_only_jobs_that_can_checkpoint(grid):
    pool(price=4)
    rate(1, terms="spot")
    pool("scavenger", 2, preemptible="yes")
    fixed, flexible = grid.start(), grid.start(**CHECKPOINTS)
    grid.turn(hours=1)
    assert (grid.cost(fixed), grid.cost(flexible)) == (4, 1)


def test_bandwidth_is_reserved_on_a_pools_fabric(grid):
    pool(price=1, fabric_gbps=400)
    names = [grid.start(bandwidth_gbps=gbps) for gbps in (300, 200, 0)]
    assert grid.states(*names) == ["running", "queued", "running"]
    assert "the fabric's bandwidth is 400" in grid.refusal(bandwidth_gbps=500)


def test_a_racks_power_limit_sends_a_job_to_another_rack_and_then_makes_it_wait(grid):
    owned("a", "a", "b")
    # Two hosts idle at 4.32 kW, and each at its peak adds 5.04.
    limits = [{"site": "dc", "rack": "a", "power_limit_kw": 10}]
    assert grid.api.put("/api/v1/racks", limits, "application/json").status_code == 200
    first, second, third = (grid.start(hardware="h100:8") for _ in range(3))
    assert {*grid.hosts(first), *grid.hosts(second)} == {"host-0", "host-2"}
    assert "racks too near their power limits" in grid.reason(third)
    assert "power limits cannot bear 24 chips" in grid.refusal(hardware="h100:24")


def test_a_sites_power_limit_counts_hosts_that_another_scheduler_fills_at_their_peak(grid):
    owned("a")
    host("theirs", pool="slurm")
    grid.load("sites", "site,timezone,pue,electricity_per_kwh,power_limit_kw\ndc,UTC,1,0.1,12")
    first, second = grid.start(hardware="h100:4"), grid.start()
    assert grid.states(first, second) == ["running", "queued"]
    assert "dc's power headroom" in grid.reason(second)


def test_starts_are_staggered_and_wait_rather_than_overflow(grid):
    owned("a", "a", "a", ramp_kw_per_minute=4)
    pool(price=9)
    names = [grid.start(hardware="h100:8") for _ in range(3)]
    assert "staggered" in grid.reason(names[1])
    for running in (1, 2, 3):
        assert grid.states(*names).count("running") == running
        grid.turn(seconds=61)
    assert [grid.pools(name) for name in names] == [["owned"]] * 3
