import json

import pytest

from gridcost.accounts.models import Team
from gridcost.jobs.models import Job
from scheduler.models import Launch
from scheduler.spec import MOST_BYTES
from tests.builders import host, job, one
from tests.policy.builders import budget
from tests.scheduler.driving import SPEC, pool
from tests.web.clients import with_token

YAML = """\
name: resnet50-sweep-7
team: vision
command: [python, train.py, --lr, 0.10, --seed, 007, --amp, no, 12:30]
hardware: [v5p-16, "h100:8"]      # any one of these
max_runtime: 1h30m
image: example.org/vision/train:7
workload: resnet50-imagenet
project:
precision: BF16
epochs: 90
max_cost_per_epoch: "4.00"
deadline: 2027-03-01T09:00:00Z
priority: standard
preemption: {notice: 2m, min_run: 20m}
"""


@pytest.fixture(autouse=True)
def cloud(grid):
    pool(price=2, chips=16)


def sent(grid, body, content_type="application/yaml"):
    return grid.api.post("/api/v1/jobs", body, content_type)


@pytest.mark.parametrize("text", [YAML, "\ufeff" + YAML.replace("\n", "\r\n")], ids=["plain", "from Notepad"])
def test_a_spec_in_yaml_reaches_the_engine_as_it_was_typed(grid, text):
    response = sent(grid, text.encode())
    assert (response.status_code, response.json()["state"]) == (201, "queued")
    grid.turn()
    order = Launch.objects.get().order
    assert order.command[2:] == ("--lr", "0.10", "--seed", "007", "--amp", "no", "12:30")
    assert (order.chips, order.precision, order.time_limit_s, order.notice_s) == (8, "bf16", 5400, 120)
    assert grid.job(response.json()["job"])["workload"] == "resnet50-imagenet"


def test_json_is_read_whatever_it_is_sent_as_and_a_command_may_be_one_line(grid):
    assert (
        sent(grid, json.dumps(SPEC | {"command": "echo 'a b'"}), "application/x-www-form-urlencoded").status_code == 201
    )
    grid.turn()
    assert Launch.objects.get().order.command == ("echo", "a b")


def test_the_same_spec_twice_is_two_jobs(grid):
    assert len({grid.submit(), grid.submit()}) == Job.objects.count() == 2


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"team": "visoin"}, "there is no team 'visoin'"),
        ({"project": "typo"}, "has no project 'typo'"),
        ({"max_runtme": "1h"}, "max_runtme: there is no such field"),
        ({"preemption": {"notise": "1m"}}, "preemption.notise: there is no such field"),
        ({"max_runtime": 90}, "max_runtime: write a length of time with its unit"),
        ({"max_runtime": "9999d"}, "a year at most"),
        ({"max_runtime": None}, "needs its max_runtime"),
        ({"command": []}, "needs its command"),
        ({"command": ["a\0b"]}, "command.0"),
        ({"command": "echo 'unclosed"}, "no closing quotation"),
        ({"name": "two\nlines"}, "name: it must be one line"),
        ({"name": "  "}, "name:"),
        ({"deadline": "2027-03-01T09:00"}, "deadline: input should have timezone"),
        ({"deadline": 20270301}, "Write the deadline like"),
        ({"priority": "urgent"}, "'production', 'standard' or 'exploratory'"),
        ({"max_cost_per_epoch": "NaN"}, "max_cost_per_epoch"),
        ({"hardware": None}, "needs its hardware, or its memory"),
        ({"hardware": "h100:0"}, "a whole number of chips"),
        ({"hardware": "v5p-12"}, "The nearest is v5p-16"),
        ({"hardware": "v5p:3x3x3"}, "no topology 3x3x3"),
        ({"hardware": "v6e:512"}, "give `slices`"),
        ({"hardware": "a100:1"}, "No pool that takes jobs has a100. Those that take jobs have h100."),
        ({"hardware": "h100:32"}, "the job needs 32 chips, and the pool's limit is 16"),
        ({"slices": 2}, "is not a TPU"),
        ({"memory": "100GB"}, "has 80 GB of memory, and the job needs 100"),
        ({"hardware": "v5e", "precision": "tf32"}, "does not support tf32"),
        ({"sites": ["frankfurt"]}, "not among the job's sites"),
        ({"affinity": ["attested"]}, "lacks the tag attested"),
        ({"epochs": 3, "stages": [{"name": "a"}]}, "give epochs to the stage"),
        ({"stages": [{"name": "a"}, {"name": "b", "hardware": "l4"}]}, "Stage b: No pool that takes jobs has l4"),
    ],
)
def test_a_job_that_could_never_run_is_refused_with_the_cause(grid, fields, cause):
    assert cause in grid.refusal(**fields)
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "a set of fields"),
        (b"name: [", "cannot be read"),
        (b"name: caf\xe9", "cannot be read"),
        (b"team: a\nteam: b", "team is given twice"),
        (b"[" * 5000, "cannot be read"),
        (b"#" * (MOST_BYTES + 1), "256 KiB at most"),
    ],
    ids=["empty", "broken", "latin-1", "repeated", "deep", "large"],
)
def test_what_is_no_spec_is_refused(grid, body, cause):
    response = sent(grid, body)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_a_project_is_known_once_a_job_or_a_budget_of_the_team_has_named_it(grid):
    job(project="detector")
    job("other", team="speech", project="asr")
    budget(100, project="tracker")
    assert [grid.post("jobs", project=name).status_code for name in ("detector", "tracker", "asr")] == [201, 201, 422]


def test_a_pool_that_only_observes_or_is_set_up_wrongly_takes_no_jobs(grid):
    host(model="a100")
    pool("tpus", 1, model="v5e", fixed_slices="2 x v5litepod-17")
    assert "No pool that takes jobs has a100" in grid.refusal(hardware="a100")
    assert "Pool tpus: it is closed. Its settings need correcting. fixed_slices:" in grid.refusal(hardware="v5e")


def test_a_closed_pool_is_not_said_to_lack_a_back_end(grid):
    pool(start_up="soon")
    refusal = grid.refusal()
    assert "Pool cloud: it is closed. Its settings need correcting. start_up:" in refusal
    assert "Give a pool a back end" not in refusal


def test_an_engineer_submits_and_cancels_only_for_their_own_team(grid):
    one(Team, "speech")
    theirs = grid.submit(team="speech")
    grid.api = with_token("engineer")
    assert [grid.post(path, team="speech").status_code for path in ("jobs", "quotes")] == [403, 403]
    assert grid.post("jobs", team="nobody").status_code == 403
    assert grid.cancel(theirs).status_code == 404
    assert grid.cancel(grid.submit()).json()["state"] == "cancelled"


def test_a_job_cancelled_before_it_starts_costs_nothing_and_one_that_ran_pays_for_its_time(grid):
    running, waiting = grid.start(hardware="h100:16", max_runtime="9h"), grid.start()
    grid.turn(hours=2)
    assert [grid.cancel(name).json()["state"] for name in (waiting, running, running)] == [
        "cancelled",
        *["stopping"] * 2,
    ]
    grid.turn()
    assert grid.states(running, waiting) == ["cancelled"] * 2
    assert (grid.cost(running), grid.cost(waiting)) == (64, 0)


def test_a_job_that_has_ended_or_that_another_scheduler_started_cannot_be_cancelled(grid):
    name = grid.start()
    grid.turn(hours=2)
    assert grid.cancel(name).json() == {"detail": "This job has already succeeded."}
    assert "GridCost did not start this job" in grid.cancel(job().name).json()["detail"]


def test_a_waiting_job_outlasts_its_pool_being_taken_away(grid):
    name = grid.submit()
    pool(backend="observe")
    grid.turn()
    assert "Give a pool a back end" in grid.reason(name)
    pool()
    grid.turn()
    assert grid.states(name) == ["running"]


def test_a_team_and_a_site_are_found_in_any_case_and_the_teams_budget_binds(grid):
    budget(0)
    name = grid.start(team="Vision", sites=["Region"])
    assert (grid.job(name)["team"], "“vision”" in grid.reason(name)) == ("vision", True)
