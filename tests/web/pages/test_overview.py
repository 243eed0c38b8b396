"""The first screen, a team's page, the teams and the board summary."""

import re

import pytest

from gridcost.accounts.models import Team
from gridcost.ledger import posting
from gridcost.ledger.closing import month_close
from gridcost.plant.survey import survey
from tests import builders as given
from tests.policy.builders import budget, clock_set, daily
from tests.web.clients import signed_in
from tests.web.reading import link_of, table_of, text_of


def column(response, table, name, value):
    return {row[name]: row[value] for row in table_of(response, table)}


def answers(response):
    """The headline figures: each label's value and note."""
    stat = r'class="label">(.*?)</span>\s*<span class="value">(.*?)</span>\s*<span class="note">(.*?)</span>'
    return {label: (value, text_of(note)) for label, value, note in re.findall(stat, response.text, re.S)}


def matters(response):
    found = re.search(r'<ul class="items matters">(.*?)</ul>', response.text, re.S)
    return [text_of(title) for title in re.findall(r"<a .*?</a>", found[1])] if found else []


@pytest.fixture
def steady(db, monkeypatch):
    """It is midnight on 11 January, and vision has spent $10 on each day since 1 December."""
    clock_set(monkeypatch, "2026-01-11")
    given.rate(1)
    daily([10] * 41, "2025-12-01")
    posting.sync()


def test_it_opens_on_the_last_month_with_jobs(grid):
    page = signed_in().get("/")
    assert "January 2026" in text_of(page)
    assert column(page, "team", "Team", "Cost") == {
        "vision": "$66.00",
        "their-team": "$24.00",
        "Idle": "$5,912.00",
        "Total": "$6,002.00",
    }
    assert "All estimated" in text_of(page)


def test_it_says_what_was_spent_and_wasted_and_what_an_epoch_costs(grid):
    page = signed_in().get("/")
    found = answers(page)
    assert found["Spent"] == ("$6,002.00", "Nothing earlier to compare with")
    assert found["Cost per epoch"] == ("$10.57", "resnet")  # $50 and $24, over 4 and 3 epochs.
    assert found["Wasted"] == ("$5,922.00", "99% of the spend, chiefly idle capacity")
    assert column(page, "waste", "Cause", "Cost") == {
        "Idle capacity": "$5,912.00",
        "Lost work": "$10.00",
        "Total": "$5,922.00",
    }
    assert table_of(page, "epochs") == [
        {"Workload": "resnet", "Cheapest on": "owned", "Lowest": "$8.00", "Average": "$10.57"}
    ]
    assert column(signed_in().get(link_of(page, "Lost work")), "parts", "Part", "Cost")["Lost work"] == "$10.00"
    assert "known only for the 82% of jobs’ cost that has epochs" in text_of(page)


def test_what_cannot_be_known_is_not_shown_as_zero(grid):
    given.job("plain", team="speech")
    posting.sync()
    found = answers(signed_in("engineer", "speech").get("/"))
    assert [value for value, _ in found.values()] == ["$10.00", "—", "—", "—"]


def test_with_no_budget_it_forecasts_the_month(steady):
    page = signed_in().get("/")
    assert answers(page)["Forecast for January 2026"][0] == "$310"
    assert "Remaining" not in text_of(page)


def test_with_a_budget_it_forecasts_the_budgets_period(steady):
    budget(500, "all", team=None, period="quarter", start="2026-01-01")
    page = signed_in().get("/")
    value, note = answers(page)["Forecast for 1 Jan to 31 Mar 2026"]
    assert (value, note.endswith("Over budget")) == ("$900", True)
    assert "Remaining $400.00" in text_of(page)
    assert matters(page) == ["Budget “all” is heading over", "December 2025 is still open"]


def test_a_day_that_is_not_over_does_not_look_like_a_fall(steady):
    page = signed_in().get("/?first=2026-01-01&last=2026-01-11")
    assert answers(page)["Spent"] == ("$100.00", "0% on 1 Dec to 10 Dec 2025")
    assert answers(signed_in().get("/?first=2026-01-11"))["Spent"][1] == "Nothing earlier to compare with"


def test_a_period_from_before_the_books_began_is_not_compared_with(steady):
    page = signed_in().get("/?first=2025-12-12&last=2026-01-10")
    assert answers(page)["Spent"] == ("$300.00", "Nothing earlier to compare with")


def test_matters_come_most_urgent_first_and_go_once_seen_to(steady):
    given.job("runaway", "2026-01-09", chips=200)
    budget(100)
    posting.sync()
    client = signed_in()
    assert matters(client.get("/")) == [
        "Urgent: Budget “vision” is overspent",
        "vision spent 21.0× the usual on 9 Jan 2026",
        "December 2025 is still open",
    ]
    month_close(given.at("2025-12-01").date())
    assert len(matters(client.get("/"))) == 2


def test_many_budgets_do_not_crowd_out_other_matters(steady):
    for n in range(5):
        budget(1, f"b{n}")
    assert matters(signed_in().get("/"))[2:] == ["Urgent: 3 more budgets", "December 2025 is still open"]


def test_idle_stays_in_sight_among_many_teams(grid):
    for n in range(10):
        given.job(f"job-{n}", team=f"team-{n}")
    posting.sync()
    assert list(column(signed_in().get("/"), "team", "Team", "Cost").items())[-3:] == [
        ("6 others", "$60.00"),
        ("Idle", "$5,912.00"),
        ("Total", "$6,102.00"),
    ]


def test_a_team_has_the_page_that_its_engineers_see(grid):
    client = signed_in()
    page = client.get(link_of(client.get("/teams"), "vision"))
    assert column(page, "project", "Project", "Cost") == {"ads": "$50.00", "search": "$16.00", "Total": "$66.00"}
    assert answers(page) == answers(signed_in("engineer").get("/"))
    assert answers(page)["Wasted"][0] == "$10.00"
    assert "their" not in text_of(page)


def test_an_engineer_cannot_tell_another_team_from_none(grid):
    client = signed_in("engineer")
    other, none = client.get("/teams/their-team"), client.get("/teams/nobody")
    assert (other.status_code, text_of(other)) == (403, text_of(none))
    assert signed_in().get("/teams/nobody").status_code == 404


def test_teams_stand_beside_their_budgets(steady):
    Team.objects.update(cost_centre="R&D")
    budget(400)
    row, _ = table_of(signed_in().get("/teams?first=2026-01-01&last=2026-01-10"), "team")
    wanted = {"Cost centre": "R&D", "Budget today": "OK", "Spent or held": "25%", "Change": "0%", "Cost": "$100.00"}
    assert row.items() >= wanted.items()


def test_the_board_sees_last_month_and_whether_it_is_closed(steady):
    client = signed_in("procurement")
    page = client.get("/summary")
    assert "Training costs, December 2025 Not closed" in text_of(page)
    assert answers(page)["Spent"][0] == "$310.00"
    month_close(given.at("2025-12-01").date())
    assert "December 2025 Closed" in text_of(client.get("/summary"))
    assert "Not closed" in text_of(client.get("/summary?first=2025-12-01&last=2026-01-05"))


@pytest.mark.parametrize("url", ["/teams", "/summary"])
def test_they_open_with_no_data(db, url):
    assert "Nothing was spent in this period" in text_of(signed_in().get(url))


def test_a_hot_rack_and_a_host_with_no_price_need_someone_but_not_an_engineer(steady):
    given.host(rack="r1")
    given.readings([95] * 3, "2026-01-10T12:00", device=0, metric="temperature_celsius")
    given.readings([100] * 3, "2026-01-10T12:00", host="stranger")
    posting.sync()
    survey()
    assert matters(signed_in("procurement").get("/"))[:2] == ["Rack r1 in dc is running hot", "1 host gone silent"]
    assert matters(signed_in("engineer").get("/")) == []
