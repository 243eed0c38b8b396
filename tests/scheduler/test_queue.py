"""The queue's page, and the summary that others take from it."""

from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.module_loading import import_string

from gridcost.accounts.models import Team
from gridcost.policy.services import sync
from scheduler.models import Submission
from tests.builders import epochs, host, job, one, site
from tests.policy.builders import budget
from tests.scheduler.driving import pool
from tests.web.clients import signed_in
from tests.web.reading import table_of, text_of


def test_jobs_are_listed_as_they_will_be_considered_with_what_decides_their_turn(grid):
    pool(price=1, chips=1)
    grid.start()
    exploring, usual = grid.submit(priority="exploratory"), grid.submit()
    due = grid.submit(deadline="2026-01-10T20:00:00+01:00")
    first = grid.start(priority="production")
    rows = table_of(signed_in().get("/queue"), "waiting")
    assert [(row["Turn"], row["Job"]) for row in rows] == list(zip("1234", [first, due, usual, exploring], strict=True))
    assert "due 10 Jan 2026, 19:00" in rows[1]["Priority"]
    assert "the job needs 1 chip, and the pool's limit of 1 has too little free" in rows[0]["Why"]
    assert "It is next for h100:1, which comes free by 10 Jan 2026, 13:00." in rows[0]["Why"]


def test_an_engineer_sees_only_their_teams_jobs_and_turns(grid):
    pool(price=1, chips=1)
    one(Team, "speech")
    grid.start(team="speech"), grid.start(team="speech")
    name = grid.start(name="<b>bold</b>")
    page = signed_in("engineer").get("/queue")
    assert [(row["Turn"], row["Job"]) for row in table_of(page, "waiting")] == [("1", name)]
    assert "No submitted job is running" in text_of(page)
    assert "<b>bold" not in page.text


def test_a_wait_for_fixed_slices_counts_only_those_of_its_size_and_says_so(grid):
    pool(price=1, model="v6e", fixed_slices="v6e-16, v6e-8")
    grid.start(hardware="v6e-16"), grid.start(hardware="v6e-16")
    [row] = table_of(signed_in().get("/queue"), "waiting")
    assert "supply of 16 chips in 4x4 slices has too little free" in row["Why"]


def test_reasons_are_summed_up_by_kind_and_each_kind_can_be_listed(grid):
    pool(price=1, chips=4)
    pool("lab", model="l4")
    budget(100)
    grid.load("quotas", "team,model,chips\nvision,h100,2")
    grid.start(hardware="h100:2")
    began = grid.now
    grid.submit(max_runtime="200h")
    grid.turn(minutes=10)
    over_quota = [grid.submit() for _ in range(2)]
    grid.start(hardware="l4")
    backlog = import_string(settings.BACKLOG)(None)
    assert [(each.obstacle.label, each.jobs) for each in backlog.held_up] == [
        ("quota", 2),
        ("budget", 1),
        ("a price", 1),
    ]
    assert (backlog.jobs, backlog.since) == (4, began)
    assert import_string(settings.BACKLOG)(one(Team, "speech")).jobs == 0
    page = signed_in().get("/queue?for=quota")
    assert [(row["Turn"], row["Job"]) for row in table_of(page, "waiting")] == list(zip("23", over_quota, strict=True))


def test_a_job_that_was_queued_before_ranks_were_stored_is_listed_and_then_ranked(grid):
    pool(price=1, chips=1)
    grid.start(), grid.start()
    Submission.objects.update(rank=None, obstacle="")
    assert len(table_of(signed_in().get("/queue"), "waiting")) == 1
    grid.turn()
    assert Submission.objects.get(obstacle="room").rank[2] == (grid.now + timedelta(days=1)).timestamp()


def test_a_running_job_shows_its_progress_and_what_it_has_spent_of_its_hold(grid):
    pool(price=2)
    pool("lab", model="l4")
    epochs(job(hours=9, workload="resnet"), [1, 2, 3], hours=1)
    grid.start(workload="resnet", epochs=4, max_runtime="10h"), grid.start(hardware="l4", max_runtime="12h")
    grid.turn(hours=3)
    sync()
    rows = table_of(signed_in().get("/queue"), "running")
    assert [(row["Spent"], row["Hold"]) for row in rows] == [("$6.00", "$20.00"), ("Unpriced", "—")]
    assert [row["Progress"].replace(" ", "") for row in rows] == ["75%3of4epochs", "25%ofits12hlimit"]


QUERIES = {
    "/queue": 9,
    "/slices": 13,
    "/capacity": 25,
    "/queue/submit": 5,
    "/queue/logs/{job}": 5,
    "/api/v1/quotas": 4,
    "/api/v1/racks": 3,
}


def queries(ask, *arguments):
    with CaptureQueriesContext(connection) as made:
        assert ask(*arguments).status_code == 200
    return len(made)


def test_query_counts_are_pinned_and_a_quotes_does_not_grow(grid):
    site(electricity_per_kwh="0.1")
    pool("owned")
    pool("tpus", 1, model="v5e", fixed_slices="3 x v5litepod-8")
    budget(10**6)
    pages, quoting = signed_in(), set()
    for n in (1, 2):
        host(f"gpu-{n}", rack=f"r{n}")
        name, *_ = [grid.submit(hardware=hardware) for hardware in ["h100:8", "v5litepod-8"] * 2]
        grid.turn()
        made = {url: queries((grid.api if "api" in url else pages).get, url.format(job=name)) for url in QUERIES}
        assert made == QUERIES
        quoting.add(queries(grid.post, "quotes"))
    assert len(quoting) == 1
