"""Scorecards' evidence, and the ranking of vendors."""

from datetime import date, timedelta

import pytest

from gridcost.analytics.models import Contract, Order
from gridcost.analytics.ranking import DEFAULT_WEIGHTS
from gridcost.jobs.models import State
from gridcost.ledger import posting
from tests import builders as given
from tests.web.clients import signed_in, with_token
from tests.web.reading import csv_of, table_of, text_of

ONLY = dict.fromkeys(DEFAULT_WEIGHTS, 0)


@pytest.fixture(autouse=True)
def vendors(db):
    """Thrifty's epoch costs $1 and it needs 4. Quick's costs $1.50 and it needs 2. Only Thrifty has run bert."""
    given.rate(1, "thrifty", vendor="Thrifty")
    given.rate("1.5", "quick", vendor="Quick")
    for n in range(3):
        given.epochs(given.job(f"t{n}", hours=4, pool="thrifty", workload="resnet"), [1, 2, 3, 4])
    given.epochs(given.job("q", hours=2, pool="quick", workload="resnet"), [1, 2])
    given.job("b", hours=50, pool="thrifty", workload="bert", state=State.FAILED)
    posting.sync()


def ranked(**query):
    reply = with_token().get("/api/v1/scorecards/ranking", query).json()
    return [(row["vendor"], round(row["points"], 1)) for row in reply["rows"]], reply


def test_a_workload_is_found_whatever_its_case():
    rows = with_token().get("/api/v1/scorecards?workload=ResNet").json()["rows"]
    assert [row["workload"] for row in rows] == ["resnet"] * 2
    assert "What resnet cost" in text_of(signed_in().get("/scorecards?workload=RESNET"))
    assert with_token().get("/api/v1/curves?workload=ResNet&by=utilization").json()["by"] == "utilisation"


def test_the_workloads_page_lists_the_largest_spend_first_and_an_engineer_only_their_teams():
    assert [list(row.values()) for row in table_of(signed_in().get("/workloads"), "workloads")] == [
        ["bert", "1", "—", "—", "—", "—", "—", "$50.00"],
        ["resnet", "4", "14", "$1.00 1 × h100 · thrifty", "$1.50 1 × h100 · quick", "—", "$1.07", "$15.00"],
        ["Total", "5", "14", "", "", "", "", "$65.00"],
    ]
    given.job("theirs", pool="quick", workload="speech", team="speech")
    posting.sync()
    page = signed_in("engineer", "speech").get("/workloads")
    assert [row["Workload"] for row in table_of(page, "workloads")] == ["speech", "Total"]


def test_both_costs_are_shown_with_their_evidence_when_they_rank_differently():
    page = signed_in().get("/scorecards?workload=resnet")
    assert [(row["Evidence"], row["Cost per epoch"], row["Cost to target"]) for row in table_of(page, "scorecard")] == [
        ("Enough", "$1.00 $1.00 to $1.00", "$4.00 $4.00 to $4.00"),
        ("Too few runs", "$1.50", "$3.00"),
    ]
    assert table_of(page, "reliability")[0]["Succeeded"] == "100.0% 43.9% to 100.0%"
    assert "The cheapest epoch is not the cheapest result" in text_of(page)
    row = csv_of(signed_in().get("/scorecards?workload=resnet&download=scorecard"))[0]
    assert (row["Cost to target (USD)"], row["Cost to target, high (USD)"]) == ("4.000000", "4.000000")
    rows = with_token().get("/api/v1/scorecards?workload=resnet").json()["rows"]
    assert [row["evidence"]["cost_to_target"] for row in rows] == [
        {"runs": 3, "low": "4.000000", "high": "4.000000", "enough": True},
        {"runs": 1, "low": None, "high": None, "enough": False},
    ]


def test_the_weights_decide_the_rank_and_only_shared_workloads_count():
    assert ranked(**ONLY | {"cost_per_epoch": 1})[0] == [("Thrifty", 100), ("Quick", 66.7)]
    rows, reply = ranked(**ONLY | {"cost_to_target": 3, "success_ratio": 1, "carbon_kg_per_epoch": 50})
    assert rows == [("Quick", 100), ("Thrifty", 81.2)]
    assert [reply[name] for name in ("shared", "not_shared", "not_counted")] == [
        ["resnet"],
        ["bert"],
        ["carbon_kg_per_epoch"],
    ]
    assert [row["enough"] for row in reply["rows"]] == [False, True]


def test_never_reaching_the_target_is_the_worst_mark_and_not_a_missing_one():
    given.job("qb", pool="quick", workload="bert")
    posting.sync()
    assert ranked(**ONLY | {"cost_to_target": 1})[0] == [("Quick", 100), ("Thrifty", 37.5)]


def test_lead_times_are_those_of_the_vendors_orders_of_the_model_and_engineers_see_none():
    day = date(2026, 1, 1)
    for vendor, took in [("Thrifty", [40, 59, 90]), ("QUICK", [29])]:
        contract = Contract.objects.create(name=vendor, vendor=vendor, start=day, end=date.max, delivery_days=30)
        for days, model in [*((days, "h100") for days in took), (200, "b200")]:
            order = {"model": model, "chips": 8, "ordered": day, "delivered": day + timedelta(days)}
            Order.objects.create(name=f"{vendor} {days}", contract=contract, **order)
    rows = table_of(signed_in().get("/scorecards?workload=resnet"), "reliability")
    assert [row["Days to deliver"] for row in rows] == ["59 3 orders: 40 to 90", "29 1 order: too few"]
    assert rows[1]["Days promised"] == "30 1 order: too few"
    assert ranked(**ONLY | {"lead_days": 1})[0] == [("Quick", 100), ("Thrifty", 50)]
    assert {row["lead_days"] for row in with_token("engineer").get("/api/v1/scorecards").json()["rows"]} == {None}


def test_the_page_takes_its_weights_from_the_address_and_says_what_it_cannot_rank():
    def shown(**query):
        return signed_in("procurement").get("/scorecards/ranking", query)

    assert [row["Vendor"] for row in table_of(shown(), "ranking")] == ["Quick", "Thrifty"]
    assert [row["Vendor"] for row in table_of(shown(**ONLY | {"cost_per_epoch": 5}), "ranking")] == ["Thrifty", "Quick"]
    assert "Nothing to rank by" in text_of(shown(**ONLY))
    assert "Enter a number" in text_of(shown(goodput="nan"))
    given.rate(1, "third", vendor="Third")
    given.job("g", pool="third", workload="gpt")
    posting.sync()
    assert "These vendors share no workload" in text_of(shown(vendor=["Quick", "Third"]))
    assert with_token().get("/api/v1/scorecards/ranking?goodput=-1").status_code == 422


def test_vendors_are_found_in_any_case_and_an_unknown_one_is_named():
    assert ranked(vendor=["quick", "THRIFTY"])[0] == ranked()[0]
    assert [row["Vendor"] for row in table_of(signed_in().get("/scorecards/ranking?vendor=quick"), "ranking")] == [
        "Quick"
    ]
    reply = with_token().get("/api/v1/scorecards/ranking?vendor=Quick&vendor=Thrify")
    assert (reply.status_code, "'Thrify'" in reply.json()["detail"]) == (422, True)


def test_an_interval_has_the_places_of_its_figure():
    given.rate("5.03", "dear", vendor="Dear")
    for n in range(3):
        given.epochs(given.job(f"d{n}", hours=1, pool="dear", workload="resnet"), [1])
    posting.sync()
    row = table_of(signed_in().get("/scorecards?workload=resnet"), "scorecard")[-1]
    assert (row["Epochs per $1"], row["Against the cheapest epoch"]) == ("0.20 0.20 to 0.20", "5.03×")
