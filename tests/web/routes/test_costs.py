import pytest

from gridcost.ledger import posting
from gridcost.ledger.selectors import GROUPS
from tests import builders as given
from tests.web.clients import with_token

pytestmark = pytest.mark.usefixtures("grid")
COSTS = "/api/v1/costs?start=2026-01-01&end=2026-02-01"


def amounts(found, *groups):
    return {tuple(row[group] for group in groups): row["amount"] for row in found["rows"]}


def test_costs_are_grouped_with_idle_on_its_own_row():
    found = with_token("procurement").get(f"{COSTS}&group_by=team,use").json()
    assert (found["currency"], found["total"], found["unpriced_chip_hours"]) == ("USD", "6002.000000", 0)
    assert amounts(found, "team", "use") == {
        (None, "idle"): "5912.000000",
        ("their-team", "job"): "24.000000",
        ("vision", "job"): "66.000000",
    }
    assert (found["rows"][2]["chip_hours"], "pool" in found["rows"][2]) == (21, False)


def test_idle_is_spread_only_when_asked():
    found = with_token().get(f"{COSTS}&group_by=team&spread=idle").json()
    assert amounts(found, "team") == {("their-team",): "3571.200000", ("vision",): "2430.800000"}


def test_usage_without_a_rate_is_reported_beside_the_total():
    given.job("no-rate", hours=10, pool="unknown")
    posting.sync()
    found = with_token().get(COSTS).json()
    assert (found["total"], found["unpriced_chip_hours"]) == ("6002.000000", 10)


def test_following_next_gives_every_row_once_under_one_total():
    client, url, days = with_token(), f"{COSTS}&group_by=day&limit=12", []
    while url:
        found = client.get(url).json()
        assert found["total"] == "6002.000000"
        days, url = days + [row["day"] for row in found["rows"]], found["next"]
    assert days == [f"2026-01-{day:02}" for day in range(1, 32)]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        (f"{COSTS}&group_by=colour", "cannot be grouped by 'colour'"),
        ("/api/v1/costs?start=2026-02-01&end=2026-01-01", "before the start"),
        ("/api/v1/costs?start=2026-01-01", "end"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(url, cause):
    response = with_token().get(url)
    assert (response.status_code, cause in str(response.json()["detail"])) == (422, True)


def test_a_scorecard_ranks_by_cost_per_epoch():
    rows = with_token().get("/api/v1/scorecards?workload=resnet").json()["rows"]
    assert [(row["pool"], row["chips"], row["cost_per_epoch"], row["cost_to_target"]) for row in rows] == [
        ("owned", 8, "8.000000", "24.000000"),
        ("cloud", 1, "12.500000", "50.000000"),
    ]
    assert (rows[0]["runs"], rows[0]["wall_seconds"]) == (1, 3 * 3600)


def test_the_answer_has_the_fields_that_the_api_describes():
    client = with_token()
    described = client.get("/api/v1/openapi.json").json()["components"]["schemas"]
    found = client.get(f"{COSTS}&group_by={','.join(GROUPS)}").json()
    assert found.keys() == described["Costs"]["properties"].keys()
    assert found["rows"][0].keys() == described["CostRow"]["properties"].keys()
