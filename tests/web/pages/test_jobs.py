"""The list of jobs, a job, and scorecards."""

from functools import partial
from urllib.parse import urljoin

import pytest
from django.db import connection

from gridcost.jobs.models import Job
from gridcost.ledger import posting
from gridcost.web.job_tables import jobs_table
from tests import builders as given
from tests.web.clients import signed_in
from tests.web.reading import csv_of, link_of, table_of, text_of

pytestmark = pytest.mark.usefixtures("grid")


def names(page):
    return [row["Job"] for row in table_of(page, "jobs")]


def test_the_list_is_filtered_and_sorted_by_its_address():
    client = signed_in()
    assert names(client.get("/jobs?q=RESNET")) == ["their/job", "train"]
    assert names(client.get("/jobs?team=vision&jobs-sort=Cost")) == ["eval", "train"]
    assert names(client.get("/jobs?first=2026-01-06&last=2026-01-06")) == ["their/job"]


def test_a_jobs_parts_add_up_to_its_cost():
    page = signed_in().get("/jobs/train")
    assert [(row["Part"], row["Cost"]) for row in table_of(page, "parts")] == [
        ("Productive epochs", "$40.00"),
        ("Lost work", "$10.00"),
        ("Total", "$50.00"),
    ]
    assert "Cost per epoch $12.50 All-in; an epoch’s own is $10.00" in text_of(page)


def test_a_slow_run_is_compared_with_the_best_of_its_workload():
    given.epochs(given.job("healthy", hours=0.004, workload="tiny"), [1, 2], hours=0.002)
    given.epochs(given.job("starved", hours=0.01, workload="tiny"), [1, 2], hours=0.005)
    posting.sync()
    shown = text_of(signed_in().get("/jobs/starved"))
    assert "An epoch took 2.50 times as long" in shown
    assert "as in healthy (18.0 s against 7.2 s). Over its 2 epochs that cost $0.0600 more" in shown
    assert "times as long" not in text_of(signed_in().get("/jobs/healthy"))


@pytest.mark.parametrize("name", ["../costs", "/a//b/", ".", "50% ?#&", "a%2Fb", "<script>alert(1)</script>", "学習"])
def test_any_name_leads_to_its_own_page(name):
    given.job(name, workload="odd")
    posting.sync()
    client = signed_in()
    # urljoin resolves dot segments as a browser does.
    page = client.get(urljoin("/jobs", link_of(client.get("/jobs?q=odd"), name)))
    assert page.context["job"].name == name
    assert "<script>alert" not in page.text
    assert client.get(link_of(page, "Attempt")).context["job"].name == name


def test_a_scorecards_row_leads_to_its_runs():
    client = signed_in()
    page = client.get("/scorecards?workload=resnet")
    assert [
        (row["Hardware"], row["Cost per epoch"], row["Against the cheapest epoch"])
        for row in table_of(page, "scorecard")
    ] == [
        ("8 × h100", "$8.00", "1.00×"),
        ("1 × h100", "$12.50", "1.56×"),
    ]
    assert names(client.get(link_of(page, "$12.50"))) == ["train"]


@pytest.mark.parametrize(
    ("sort", "expected"),
    [
        ("-Cost", ["train", "their/job", "eval", "waiting", "their-short-job"]),
        ("-Started", ["their-short-job", "their/job", "train", "eval", "waiting"]),
        ("-Team", ["train", "eval", "their-short-job", "their/job", "waiting"]),
    ],
)
def test_jobs_without_the_value_come_last_on_whichever_page(sort, expected, monkeypatch):
    Job.objects.create(name="waiting", state="queued")
    monkeypatch.setattr("gridcost.web.pages.jobs.jobs_table", partial(jobs_table, page_size=2))
    client = signed_in()
    assert [name for n in (1, 2, 3) for name in names(client.get(f"/jobs?jobs-sort={sort}&jobs-page={n}"))] == expected
    assert [row["Job"] for row in csv_of(client.get(f"/jobs?jobs-sort={sort}&download=jobs"))] == expected


def test_a_long_text_finds_the_names_that_hold_all_of_it():
    for name in ("Nightly-resnet50-0042", "nightly-resnet50-00421", "0042-resnet50-nightly", "nightly_resnet50-0042"):
        given.job(name)
    connection.cursor().execute("ANALYZE jobs_job")
    found = names(signed_in().get("/jobs?q=nightly-ResNet50-0042&jobs-sort=Job"))
    assert found == ["Nightly-resnet50-0042", "nightly-resnet50-00421"]
