"""The map of TPU slices."""

from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from gridcost.accounts.models import Team
from gridcost.jobs.models import State
from scheduler.planner.snapshot import Host, Pool, Stock
from scheduler.slices.layout import Claim, Status, tiles_of
from tests.builders import host, job, one, rate
from tests.scheduler.driving import pool
from tests.web.clients import signed_in
from tests.web.reading import table_of, text_of


def mapped(*columns, role="admin"):
    return [tuple(row[name] for name in columns) for row in table_of(signed_in(role).get("/slices"), "slices")]


def test_fixed_slices_are_shared_free_or_drained_for_a_larger_job(grid):
    pool(price=1, model="v5e", fixed_slices="v5litepod-8")
    pool("other", 1, model="v6e", fixed_slices="v6e-16")
    small = grid.start(hardware="v5litepod-4")
    assert mapped("Slice or host", "Topology", "Chips", "State", "Job") == [
        ("v5litepod-8 #1", "2×4", "4", "In use", small),
        ("v5litepod-8 #1", "2×4", "4", "Free", "—"),
        ("v6e-16 #1", "4×4", "16", "Free", "—"),
    ]
    large = grid.start(hardware="v5litepod-8")
    assert mapped("State", "Next job")[:2] == [("Draining", large), ("Kept", large)]
    grid.cancel(large)
    assert mapped("State")[:2] == [("In use",), ("Free",)]


def test_where_slices_are_shaped_on_demand_those_that_end_first_are_drained(grid):
    pool(price=1, model="v5p", chips=28)
    late, soon = grid.start(hardware="v5p-16", max_runtime="9h"), grid.start(hardware="v5p-8", slices=2)
    large = grid.start(hardware="v5p-32")
    assert mapped("Slice or host", "Topology", "Chips", "State", "Job", "Next job") == [
        ("v5p-16", "2×2×2", "8", "In use", late, "—"),
        *[("v5p-8", "2×2×1", "4", "Draining", soon, large)] * 2,
        ("Any shape", "—", "12", "Kept", "—", large),
    ]


def test_owned_hosts_and_another_schedulers_jobs_are_mapped_too(grid):
    for n in range(3):
        host(f"tpu-{n}", model="v5p", chips=4)
    pool("owned")
    rate(1, "watched", "v6e", chips=16)
    job("theirs", "2026-01-10T11:00", chips=8, pool="watched", state=State.RUNNING)
    ours = grid.start(hardware="v5p-16")
    assert mapped("Pool", "Slice or host", "Chips", "Job") == [
        ("owned", "v5p-16", "8", ours),
        ("owned", "tpu-2", "4", "—"),
        ("watched", "Another scheduler’s job", "8", "theirs"),
        ("watched", "Any shape", "8", "—"),
    ]


def test_an_engineer_sees_other_teams_slices_only_as_in_use(grid):
    pool(price=1, model="v5e", fixed_slices="v5litepod-8")
    pool("large", 1, model="v6e", fixed_slices="60 x v6e-8")
    one(Team, "speech")
    for hardware in ("v5litepod-4", "v5litepod-8", "v6e-8"):
        grid.submit(name="secret", team="speech", hardware=hardware)
    ours = grid.start(hardware="v6e-8")
    assert mapped("State", "Job", "Team", "Ends by", role="engineer")[:2] == [
        ("In use", ours, "vision", "10 Jan 2026, 13:00"),
        ("Draining", "—", "—", "—"),
    ]
    engineer = signed_in("engineer")
    seen = engineer.get("/slices").text + b"".join(engineer.get("/slices?download=slices").streaming_content).decode()
    assert "secret" not in seen
    assert "speech" not in seen


def test_without_tpus_it_says_how_to_get_some(grid):
    pool(price=1)
    assert "No pool has TPUs" in text_of(signed_in().get("/slices"))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(1, 4), max_size=2), min_size=1, max_size=150), st.integers(0, 9), st.data())
def test_every_chip_is_drawn_once(held, unplaced, data):
    hosts = tuple(Host(f"slice-{n}", 8) for n in range(len(held)))
    stock = Stock(name="s", pool=Pool("p"), model="v5e", hosts=hosts, slice=(2, 4))
    now = datetime(2026, 1, 1, tzinfo=UTC)
    holders = [Claim("j", "t", chips, [h.name], at=now) for h, each in zip(hosts, held, strict=True) for chips in each]
    holders += [Claim("outside", "t", unplaced)] * bool(unplaced)
    heir = Claim("next", "t", 8, [data.draw(st.sampled_from(hosts)).name], at=now + timedelta(hours=1))
    in_use = sum(claim.chips for claim in holders)
    parts = [part for tile in tiles_of(stock, holders, [heir], max(8 * len(hosts) - in_use, 0)) for part in tile.parts]
    assert sum(part.chips for part in parts if part.status in (Status.IN_USE, Status.DRAINING)) == in_use
    assert sum(part.chips for part in parts) == max(8 * len(hosts), in_use)
