"""A job's curves."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from gridcost.analytics.models import Saving, SavingsReport
from gridcost.jobs.models import Epoch, State
from gridcost.jobs.services import epochs_save
from gridcost.ledger import posting
from scheduler.models import Submission
from tests import builders as given
from tests.web.clients import signed_in, with_token
from tests.web.reading import table_of, text_of

HOUR = timedelta(hours=1)


@pytest.fixture(autouse=True)
def ten_an_hour(db):
    given.rate(10)


def page(query="", job="train"):
    posting.sync()
    return signed_in().get(f"/jobs/{job}?{query}")


def traces(response, chart):
    return {trace["name"]: trace for trace in response.context[chart].traces}


def report(job, *rows, **same):
    """Each row is (number, hours after the job's start, its other fields), and lasts an hour."""
    starts = [(number, job.start + hours * HOUR, fields) for number, hours, fields in rows]
    epochs_save([Epoch(job=job, number=n, start=at, end=at + HOUR, **fields, **same) for n, at, fields in starts])


def test_the_page_says_why_an_epoch_cost_double_and_marks_it():
    train = given.job(hours=3, state=State.FAILED, reason="preempted")
    given.job(start="2026-01-05T16:00", hours=3.5, host="gpu-1", pool="cloud", devices=[0])
    given.epochs(train, [12, 13, 14])
    given.epochs(train, [14, 15], "2026-01-05T16:00")
    given.epochs(train, [16], "2026-01-05T18:00", hours=1.5)
    given.readings([0] + [0x40] * 45 + [0] * 9, "2026-01-05T18:10", 1, device=0, metric="throttle_reasons")
    shown = page()
    why = [
        "It was run twice, after attempt 1 ended: preempted ($10.00).",
        "Its chips were throttled for heat for 45 min 00 s ($5.00).",
    ]
    assert [(row["Which"], row["Against the usual"], row["Why"]) for row in table_of(shown, "overruns")] == [
        ("Epoch 14", "2.00×", why[0]),
        ("Epoch 16", "1.50×", why[1]),
    ]
    marks = {name: trace["x"] for name, trace in traces(shown, "chart").items() if name != "Rental"}
    assert marks == {"Restart": [14], "Lost": ["14, lost in attempt 1"], "Throttled": [16]}
    rows = with_token().get("/api/v1/jobs/train/overruns").json()["rows"]
    assert [(row["causes"], row["reasons"]) for row in rows] == [
        ({"repeated": "10.000000"}, why[0]),
        ({"throttling": "5.000000"}, why[1]),
    ]


def test_loss_is_drawn_against_all_that_was_spent_by_then_for_each_run():
    report(given.job(hours=4, workload="w"), (1, 0.5, {"loss": 3}), (2, 2, {"loss": 2}))
    report(given.job("other", chips=2, workload="w"), (1, 0, {"loss": 2.5}))
    shown = page()
    lines = {name: (trace["x"], trace["y"]) for name, trace in traces(shown, "loss_chart").items()}
    assert lines == {"train": ([15, 30], [3, 2]), "other": ([20], [2.5])}
    assert {name: trace["y"] for name, trace in traces(shown, "overlay_chart").items()} == {
        "train": [10, 10],
        "other": [20],
    }


def test_a_run_without_epochs_is_costed_by_its_steps_or_tokens():
    rows = [(step, hour, {}) for hour, step in enumerate([1, 501, 501])]
    report(given.job(hours=3), *rows, interval=True, steps=500, tokens=2_000_000)
    shown = page()
    assert "Cost per 1,000 steps $30.00 All-in" in text_of(shown)
    assert traces(shown, "chart")["Rental"]["y"] == [20, 20, 20]
    assert table_of(shown, "overruns")[0]["Which"] == "Steps 501 to 1,000"
    assert "Cost per million tokens $7.50" in text_of(page("per=tokens"))


def test_the_cost_to_finish_is_to_the_readers_epochs_or_the_specs_or_the_workloads():
    train = given.job(hours=3, workload="w", state=State.RUNNING)
    report(train, (1, 1, {}), (2, 2, {}))
    assert "Say how many epochs it is to run" in text_of(page())
    given.epochs(given.job("done", hours=5, workload="w"), range(1, 6))
    assert "Cost to finish: $30.00 3 more epochs" in text_of(page())
    assert "It is $45.00 if start-up" in text_of(page())
    spec = {
        "name": "train",
        "team": "vision",
        "command": ["x"],
        "hardware": ["h100:1"],
        "max_runtime": "9h",
        "epochs": 8,
    }
    Submission.objects.create(job=train, spec=json.dumps(spec), submitted=timezone.now(), waiting_since=timezone.now())
    assert "Cost to finish: $60.00" in text_of(page("epochs=many"))
    assert "Cost to finish: $980.00" in text_of(page("epochs=100"))
    assert "Cost to finish" not in text_of(page(job="done"))


def test_a_job_shows_its_findings_and_an_engineer_only_those_of_their_teams_report():
    job = given.job()
    for team, evidence in ((None, "Found for the grid."), (job.team, "Found for the team.")):
        stored = SavingsReport.objects.create(start="2026-01-01", end="2026-02-01", team=team, worked_out_at=job.end)
        same = {"report": stored, "headline": False, "amount": 5 * 10**6, "cash": 0, "measured": True, "entries": {}}
        Saving.objects.create(kind="starved", job="train", evidence=evidence, **same)
        Saving.objects.create(kind="idle", job="other", evidence="Found elsewhere.", **same)
    for role, evidence in (("admin", "Found for the grid."), ("engineer", "Found for the team.")):
        shown = text_of(signed_in(role).get("/jobs/train"))
        assert (f"Starved: $5.00. {evidence}" in shown, shown.count("Found ")) == (True, 1)


@pytest.mark.parametrize(("gib", "leads"), [(80, True), (15, False)])
def test_egress_leads_only_when_it_cost_more_than_the_dearer_epochs(gib, leads):
    given.epochs(given.job(hours=2, chips=2, workload="w"), [1, 2])
    given.epochs(given.job("other", hours=2, workload="w"), [1, 2])
    given.egress_rate(1)
    given.egress(gib, job="train")
    shown = text_of(page())
    assert "that cost $20.00 more" in shown
    assert (f"Egress cost ${gib}.00, which is" in shown.partition("An epoch cost")[0]) == leads
