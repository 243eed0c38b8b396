"""The explorer, entries, changes and chargeback."""

from decimal import Decimal

import pytest
from django.utils import timezone

from gridcost.accounts.models import Team
from gridcost.ledger import posting
from tests import builders as given
from tests.policy.builders import clock_set
from tests.web.clients import signed_in
from tests.web.reading import csv_of, link_of, table_of, text_of

JANUARY = "first=2026-01-01&last=2026-01-31"
TOTALS = {
    "/": "team",
    "/teams": "team",
    "/costs?by=pool": "pool",
    "/costs?by=job": "job",
    "/costs/entries?": "entries",
    "/chargeback?by=project": "chargeback",
    "/chargeback?by=cost+centre&spread=idle": "chargeback",
}


def column(response, table, name, value):
    return {row[name]: row[value] for row in table_of(response, table)}


@pytest.mark.parametrize(("url", "table"), TOTALS.items())
def test_every_page_and_its_download_have_the_same_total(grid, url, table):
    client = signed_in("procurement")
    page, rows = client.get(url), csv_of(client.get(f"{url}{'&' if '?' in url else '?'}download={table}"))
    assert "$6,002.00" in table_of(page, table)[-1].values()
    assert sum(Decimal(row.get("Cost (USD)") or row["Charge (USD)"]) for row in rows) == 6002


@pytest.mark.parametrize("url", [*TOTALS, "/summary", "/changes", "/exports", "/jobs/no-rate"])
def test_unpriced_usage_is_shown_wherever_a_total_is(grid, url):
    given.job("no-rate", hours=10, pool="unknown", team="speech")
    posting.sync()
    client = signed_in()
    page = client.get(url)
    assert "10 chip-hours unpriced" in text_of(page)
    (entry,) = table_of(client.get(link_of(page, "See which rates are missing")), "entries")
    assert (entry["For"], entry["Cost"]) == ("no-rate", "Unpriced")


def test_a_figure_leads_down_to_quantity_times_rate(grid):
    client = signed_in()
    projects = client.get(link_of(client.get("/costs"), "vision"))
    assert column(projects, "project", "Project", "Cost") == {"ads": "$50.00", "search": "$16.00", "Total": "$66.00"}

    entry, _ = table_of(client.get(link_of(projects, "$50.00")), "entries")
    assert (entry["Quantity"], entry["Rate"], entry["Cost"]) == ("5 chip-hours", "× $10.00", "$50.00")
    assert "10" in entry["Where the rate comes from"]


def test_idle_leads_to_its_own_entries_alone(grid):
    client = signed_in()
    assert "Behind $5,912.00" in text_of(client.get(link_of(client.get("/costs"), "$5,912.00")))


def test_a_table_sorts_by_its_headings(grid):
    client = signed_in()
    descending = client.get(link_of(client.get("/costs?by=pool"), "Cost"))
    ascending = client.get(link_of(descending, "Cost"))
    assert [row["Pool"] for row in table_of(ascending, "pool")] == ["cloud", "owned", "Total"]


def test_chargeback_sums_teams_by_cost_centre(grid):
    Team.objects.update(cost_centre="R&D")
    assert column(signed_in().get("/chargeback?by=cost+centre"), "chargeback", "Cost centre", "Charge") == {
        "R&D": "$90.00",
        "Idle": "$5,912.00",
        "Total": "$6,002.00",
    }


def test_spread_idle_is_rounded_so_that_a_statement_adds_up(db):
    given.host(purchase_price=100)
    for team in "abc":
        given.job(team, host="gpu-1", team=team)
    posting.sync()
    rows = table_of(signed_in().get(f"/chargeback?{JANUARY}&spread=idle"), "chargeback")
    assert [row["Charge"].split()[-1] for row in rows] == ["$33.34", "$33.33", "$33.33", "$100.00"]


def test_a_change_is_explained_by_its_causes(db):
    given.rate(2)
    given.rate(3, start="2026-02-01")
    given.job("january", hours=10)
    given.job("february", "2026-02-05", hours=20)
    posting.sync()
    page = signed_in().get("/changes")
    assert "February 2026, against January 2026" in text_of(page)
    assert column(page, "causes", "Cause", "Change") == {"Hours": "+$20.00", "Rate": "+$20.00", "Total": "+$40.00"}


def test_the_largest_cause_is_one_that_goes_the_way_of_the_change(db):
    given.rate(2)
    given.rate(5, start="2026-02-01")
    given.egress_rate(1)
    given.job("january", hours=20)
    given.job("february", "2026-02-05", hours=8)
    given.egress(5, time="2026-02-05")
    posting.sync()
    page = signed_in().get("/changes?first=2026-02-01&last=2026-02-28")
    assert column(page, "causes", "Cause", "Change")["Hours"] == "−$24.00"
    assert "Largest cause: rate" in text_of(page)


def test_changes_open_on_whole_days_and_say_when_a_period_includes_today(db):
    client, today = signed_in(), timezone.localdate()
    page = client.get("/changes")
    assert (page.context["scope"].period.end, "Today is not over" in page.text) == (today, False)
    assert "Today is not over" in client.get(f"/changes?first={today}").text


@pytest.mark.parametrize("query", ["first=yesterday", "last=9999-12-31", "first=0001-01-01"])
def test_a_day_that_cannot_be_read_is_refused(grid, query):
    response = signed_in().get(f"/costs?{query}")
    assert (response.status_code, "YYYY-MM-DD" in response.text) == (422, True)


@pytest.mark.usefixtures("grid")
def test_beyond_the_dearest_jobs_share_a_line_and_the_download_has_each(monkeypatch):
    monkeypatch.setattr("gridcost.web.job_lines.MOST_JOBS", 1)
    client, url = signed_in(), f"/costs?by=job&{JANUARY}"
    shown = [(row["Job"], row["Cost"]) for row in table_of(client.get(url), "job")]
    assert shown == [("train", "$50.00"), ("All other jobs", "$40.00"), ("Idle", "$5,912.00"), ("Total", "$6,002.00")]
    downloaded = {row["Job"]: Decimal(row["Cost (USD)"]) for row in csv_of(client.get(f"{url}&download=job"))}
    assert downloaded == {"Idle": 5912, "eval": 16, "their/job": 24, "train": 50}
    assert "Sorting reorders only these" in client.get(url).text
    assert "Sorting reorders only these" not in client.get(f"{url}&team=their-team").text


@pytest.mark.usefixtures("grid")
def test_a_share_of_idle_leads_to_its_pools_and_on_to_their_idle():
    client = signed_in()
    pools = client.get(link_of(client.get(f"/chargeback?spread=idle&{JANUARY}"), "$2,364.80"))
    assert next((row["Pool"], row["Of which idle"]) for row in table_of(pools, "chargeback")) == ("owned", "$2,364.80")
    assert table_of(client.get(link_of(pools, "$2,364.80")), "entries")[-1]["Cost"] == "$5,912.00"


@pytest.mark.usefixtures("grid")
def test_idle_that_nobody_shares_is_not_shown_as_the_cost_of_jobs():
    page = signed_in().get("/chargeback?spread=idle&first=2026-01-10&last=2026-01-10")
    parts = [(row["Team"], row["Of which jobs"], row["Of which idle"]) for row in table_of(page, "chargeback")]
    assert parts == [("Idle", "$0.00", "$192.00"), ("Total", "$0.00", "$192.00")]


@pytest.mark.django_db
def test_exports_open_on_last_month_however_long_ago_the_last_job_ran(monkeypatch):
    clock_set(monkeypatch, "2026-03-02")
    given.host()
    given.job(host="gpu-1")
    given.rate(1, terms="committed", chips=1, start="2026-02-01", end="2026-02-02")
    posting.sync()
    assert "February 2026" in text_of(signed_in().get("/exports").text)
    assert "January 2026" in text_of(signed_in().get("/chargeback").text)
