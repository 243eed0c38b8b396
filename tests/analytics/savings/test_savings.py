from datetime import date, time
from itertools import combinations

import hypothesis
import pytest
from hypothesis import strategies as st

from gridcost.accounts.models import Team
from gridcost.analytics.savings import savings
from gridcost.analytics.savings.findings import Finding, Kind, ranked
from gridcost.clock import UTC_ZONE
from gridcost.ledger import posting
from tests import builders as given

pytestmark = pytest.mark.django_db


def found(team=None):
    posting.sync()
    team = team and Team.objects.get(name=team)
    return savings(date(2026, 1, 1), date(2026, 2, 1), team, given.at("2026-02-01"), UTC_ZONE)


def amounts(team=None):
    return {(each.kind, each.subject): (each.counted / 1e6, each.counted_cash / 1e6) for each in found(team)}


def run(name, hours, start=given.NOON, **fields):
    """Two epochs of the workload w."""
    job = given.job(name, start, hours, **{"workload": "w", "precision": "bf16"} | fields)
    given.epochs(job, [1, 2], start, hours / 2)


def busy(percent, start, hours):
    given.readings([percent] * (hours * 12), start, 5, device=0, metric="utilization_percent")


@pytest.fixture
def owned():
    """A chip at $8 an hour, whose power is free."""
    given.site(electricity_per_kwh=0, pue=1)
    given.host(chips=1, retired="2026-02-01")


def test_idle_and_starved_jobs_free_capacity_and_a_job_with_no_readings_is_not_accused(owned):
    run("fed", 2, "2026-01-02", host="gpu-1")
    run("starved", 5, "2026-01-03", host="gpu-1")
    given.job("idle", "2026-01-04", 3, host="gpu-1")
    given.job("alone", "2026-01-05", 2, host="gpu-1")
    given.job("unwatched", "2026-01-06", 9, host="gpu-1")
    for percent, day, hours in [(95, 2, 2), (40, 3, 5), (1, 4, 3), (45, 5, 2)]:
        busy(percent, f"2026-01-0{day}", hours)
    assert amounts() == {
        (Kind.STARVED, "starved"): (24, 0),
        (Kind.IDLE, "idle"): (24, 0),
        (Kind.STARVED, "alone"): (8, 0),
    }
    assert [each.subject for each in found() if not each.measured] == ["alone"]


def test_readings_an_hour_apart_are_enough_to_judge_a_long_job(owned):
    given.job("idle", "2026-01-04", 12, host="gpu-1")
    given.readings([1] * 13, "2026-01-04", device=0, metric="utilization_percent")
    assert amounts() == {(Kind.IDLE, "idle"): (96, 0)}


def test_full_precision_is_named_only_where_mixed_is_measured_cheaper():
    given.rate(10)
    run("full", 6, precision="fp32")
    assert amounts() == {}
    run("mixed", 2, team="speech")
    assert amounts() == {(Kind.PRECISION, "full"): (40, 40)}
    assert amounts("vision") == amounts("speech") == {}


def test_of_two_savings_on_one_job_only_the_larger_counts():
    given.rate(10)
    given.rate(5, pool="cheap", model="a100")
    run("full", 6, precision="fp32")
    run("full-elsewhere", 8, precision="fp32", pool="cheap")
    run("mixed", 2)
    assert [(each.kind, each.amount / 1e6, each.overlaps) for each in found()] == [
        (Kind.PRECISION, 40, ""),
        (Kind.HARDWARE, 20, "full precision: full"),
    ]


def test_renting_is_no_saving_on_hardware_that_is_already_paid_for(owned):
    given.rate(1, model="a100")
    run("ours", 2, host="gpu-1")
    run("rented", 2)
    assert amounts() == {}


def test_unpriced_runs_and_runs_that_never_succeeded_are_no_yardstick():
    given.rate(10)
    given.rate(1, pool="flaky", model="a100")
    run("priced", 2)
    run("free", 2, pool="unpriced")
    run("failed", 2, pool="flaky", state="failed")
    assert amounts() == {}


def test_an_unused_commitment_is_no_cash_and_no_teams():
    given.rate(2, terms="committed", chips=2, start="2026-01-01", end="2026-01-11")
    given.job(hours=60, chips=2)
    assert amounts() == {(Kind.COMMITMENT, "h100 in cloud"): (720, 0)}
    assert amounts("vision") == {}


def test_egress_is_avoidable_between_regions_or_far_above_the_workloads_usual():
    given.rate(1)
    given.egress_rate(0.1)
    given.egress_rate(0.02, "inter-region")
    for name, gib in [("a", 10), ("b", 10), ("c", 110)]:
        run(name, 2)
        given.egress(gib, job=name)
    given.job("far")
    given.egress(500, "inter-region", job="far")
    assert amounts() == {(Kind.EGRESS, "c"): (10, 10), (Kind.EGRESS, "far"): (10, 10)}


def test_a_job_at_peak_hours_saves_what_the_night_tariff_would_with_its_cooling():
    given.site(electricity_per_kwh=0.3, pue=1.5)
    given.tariff(0.1, from_time=time(22), to_time=time(2))
    given.host(chips=1, base_watts=0, retired="2026-02-01")
    for name, start in [("day", "2026-01-05T12:00"), ("night", "2026-01-07T22:00")]:
        given.job(name, start, 4, host="gpu-1")
        given.readings([500] * 5, start, device=0)
    [finding] = found()
    assert (finding.kind, finding.subject, finding.amount) == (Kind.OFF_PEAK, "day", 600_000)  # 2 kWh × 0.20 × 1.5
    assert "10.0 hours later" in finding.evidence


def test_retiring_saves_running_costs_and_never_capital():
    given.site(electricity_per_kwh=0, pue=1)
    for name, pool in [("unused", "a"), ("used", "a"), ("perhaps-used", "b"), ("unrecorded", "c")]:
        given.host(name, pool=pool, support_per_year=3650, retired="2026-02-02")
    given.job("named", host="used")
    given.job("unnamed", pool="b", hours=200, chips=8)
    assert amounts() == {(Kind.RETIRE, "unused"): (310, 310)}
    given.rate(20)
    assert amounts() == {(Kind.RETIRE, "h100 in a"): (600, 600), (Kind.RETIRE, "unused"): (0, 0)}


@hypothesis.settings(max_examples=60, derandomize=True)
@hypothesis.given(st.lists(st.tuples(st.integers(1, 9), st.lists(st.sampled_from("ab"), min_size=1, max_size=3))))
def test_no_two_savings_that_count_draw_on_the_same_money(claims):
    result = ranked(Finding(Kind.IDLE, "job", amount, 0, "", tuple(pot)) for amount, pot in claims)
    pots = sorted(each.pot for each in result if each.counted)
    assert len(result) == len(claims)
    assert bool(pots) == bool(claims)
    assert not any(longer[: len(shorter)] == shorter for shorter, longer in combinations(pots, 2))
