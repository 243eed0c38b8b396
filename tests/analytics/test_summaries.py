from collections import Counter
from datetime import date, timedelta

import pytest
from django.utils import timezone

from gridcost.accounts.models import Organisation, Team
from gridcost.analytics import summaries, tasks
from gridcost.analytics.models import PricedDay, RereadJob, Rest, RunSummary
from gridcost.analytics.results import Runs, workloads
from gridcost.analytics.runs import runs_of
from gridcost.analytics.scorecards import Scorecard
from gridcost.analytics.summaries import staleness
from gridcost.analytics.workloads import outline_in, trends, workloads_in
from gridcost.fleet.models import Change
from gridcost.jobs.models import Job, Source, State
from gridcost.ledger import posting
from tests.builders import epochs, job, rate, readings
from tests.telemetry.feeds import HOUR, every, feed, series

pytestmark = pytest.mark.django_db
JANUARY, FEBRUARY = (date(2026, 1, 1), date(2026, 2, 1)), (date(2026, 2, 1), date(2026, 3, 1))


@pytest.fixture(autouse=True)
def prices():
    rate(10)
    rate(2, "cheap", "a100")


def run(name, start="2026-01-05T12:00", hours=2, numbers=(1, 2), **fields):
    epochs(job(name, start, hours, **{"workload": "w"} | fields), numbers, start)


def results(**chosen):
    posting.sync()
    return {
        (r.setup.workload, r.setup.pool): (r.runs, r.epochs, r.figures.amount / 1e6) for r in Runs(**chosen).results()
    }


def test_totals_follow_new_prices_labels_epochs_and_states():
    train = job(hours=2, workload="w")
    assert results() == {("w", "cloud"): (1, 0, 20)}
    rate(20)
    assert results() == {("w", "cloud"): (1, 0, 40)}
    epochs(train, [1, 2])
    assert results() == {("w", "cloud"): (1, 2, 40)}
    job(hours=2, workload="renamed", team="speech", state=State.FAILED)
    assert results(team=Team.objects.get(name="speech")) == {("renamed", "cloud"): (1, 2, 40)}
    assert (workloads(), Runs().results()[0].succeeded) == (["renamed"], 0)


def test_a_job_leaves_the_totals_when_it_runs_again_and_returns_on_the_day_that_it_ends():
    job(workload="w", state=State.FAILED)
    assert results(period=JANUARY) == {("w", "cloud"): (1, 0, 10)}
    job(start="2026-02-03", state=State.RUNNING)
    assert results() == {}
    job(start="2026-02-03")
    assert (results(period=JANUARY), results(period=FEBRUARY)) == ({}, {("w", "cloud"): (1, 0, 20)})


def test_a_job_that_is_merged_into_another_is_not_counted_twice():
    job("seen", workload="w", engine_id="7", source=Source.LABELS)
    posting.sync()
    job("named", workload="w", engine_id="7")
    assert (results(), Job.objects.count()) == ({("w", "cloud"): (1, 0, 10)}, 1)


def test_heat_that_arrives_late_reaches_the_scorecard_though_it_changes_no_cost():
    run("hot", host="gpu-1", pool="cloud")
    posting.sync()
    readings([0, 0x40] + [0] * 130, every_minutes=1, device=0, metric="throttle_reasons")
    posting.sync()
    assert Scorecard(Runs()).scores()[0].evidence["thermal_events_per_10k_hours"].value == 5000


def test_transfers_and_a_power_limit_that_arrive_late_reach_the_summary():
    train = job(start="2026-01-01", hours=4, host="a", pool="cloud", workload="w")
    epochs(train, [1, 2], "2026-01-01")
    epochs(train, [3], "2026-01-01T02:00", hours=2)
    posting.sync()
    seconds = every(60, 0, 4 * HOUR)
    feed(series("tpu_raiden_transfer_duration_ms_sum", seconds, seconds * 100, gpu=None))
    posting.sync()
    assert outline_in(*JANUARY).parts.amounts["stalls"] == 2e6
    readings([300] * 48, "2026-01-01", 5, host="a", device=0, metric="power_limit_watts")
    posting.sync()
    assert RunSummary.objects.get().power_limit_watts == 300


def test_transfers_that_are_backfilled_on_a_host_that_already_reports_them_refresh_the_stalls():
    def transfers(start_hour, end_hour):
        seconds = every(60, start_hour * HOUR, end_hour * HOUR)
        feed(series("tpu_raiden_transfer_duration_ms_sum", seconds, seconds * 100, gpu=None))
        posting.sync()
        return outline_in(*JANUARY).parts.amounts["stalls"]

    train = job(start="2026-01-01", hours=4, host="a", pool="cloud", workload="w")
    epochs(train, [1, 2], "2026-01-01")
    epochs(train, [3], "2026-01-01T02:00", hours=2)
    assert [transfers(0, 1), transfers(2, 3), transfers(3, 4)] == [0, 1e6, 2e6]
    assert not RereadJob.objects.exists()


def test_runs_move_to_their_new_day_when_the_organisations_clock_changes():
    job(start="2026-01-31T22:00", workload="w")
    assert results(period=JANUARY)
    Organisation.objects.update_or_create(id=1, defaults={"timezone": "Asia/Tokyo"})
    assert (results(period=JANUARY), results(period=FEBRUARY)) == ({}, {("w", "cloud"): (1, 0, 10)})


def test_the_timer_catches_up_and_a_repricing_that_changes_nothing_rewrites_nothing():
    def versions():
        return list(RunSummary.objects.extra(select={"place": "ctid::text"}).values_list("place"))

    run("a")
    posting.post()
    assert (summaries.pending(), versions()) == (True, [])
    tasks.summarise()
    assert (summaries.pending(), len(before := versions())) == (False, 1)
    Change.objects.create()
    posting.sync()
    assert versions() == before


def test_an_empty_period_has_no_results():
    run("a")
    assert results(period=(JANUARY[0], JANUARY[0])) == {}


def test_the_timer_rests_after_a_turn_unless_earlier_days_wait():
    run("earlier")
    posting.post()
    Rest.objects.create(id=1, until=timezone.now() + timedelta(hours=1))
    tasks.summarise()
    assert RunSummary.objects.count() == 1
    assert Rest.objects.get().until < timezone.now() + timedelta(minutes=2)

    Rest.objects.update(until=timezone.now() + timedelta(hours=1))
    staleness.days_mark([timezone.now().date()])
    tasks.summarise()
    assert PricedDay.objects.exists()
    Rest.objects.update(until=timezone.now())
    tasks.summarise()
    assert not PricedDay.objects.exists()


def test_a_scorecard_is_the_same_however_its_runs_fall_into_days_teams_and_batches(monkeypatch):
    for module in (summaries, staleness):
        monkeypatch.setattr(module, "BATCH", 2)
    for hours, day in enumerate(["01-05", "01-05", "01-05", "01-20", "02-11"], 2):
        run(f"run-{hours}", f"2026-{day}", hours, team=f"team-{hours % 2}")
    posting.sync()
    for period in (None, (date(2026, 1, 3), date(2026, 2, 12))):
        [score] = Scorecard(Runs(period=period)).scores()
        assert score.evidence["wall_seconds"] == (4 * 3600, 5, 2 * 3600, 6 * 3600)
        # Epochs of $10 to $30: a standard error of 17.7%, and Student's t of 2.776.
        assert score.evidence["cost_per_epoch"] == pytest.approx((20e6, 5, 12.244e6, 32.67e6), rel=1e-3)


def test_workloads_are_ranked_by_spend_with_their_cheapest_and_dearest_hardware():
    run("dear")
    run("cheap", pool="cheap", state=State.FAILED)
    run("small", pool="cheap", workload="other", team="speech")
    run("earlier", "2025-12-30", pool="cheap")
    run("unpriced", pool="nowhere", workload="unknown")
    posting.sync()
    large, small, unknown = workloads_in(*JANUARY)
    assert (large.name, large.runs, large.succeeded, large.epochs, large.cost_per_epoch) == ("w", 2, 1, 4, 6e6)
    assert (large.cheapest.setup.model, large.dearest.cost_per_epoch) == ("a100", 10e6)
    assert (small.cheapest.cost_per_epoch, small.dearest, unknown.cost_per_epoch) == (2e6, None, None)
    assert workloads_in(*JANUARY, Team.objects.get(name="speech")) == [small]
    trend = trends(JANUARY, (date(2025, 12, 1), JANUARY[0]), None)
    assert (trend["w"].before, trend["w"].weeks[-5:]) == (2e6, [2e6, 6e6, None, None, None])
    assert set(trend["unknown"].weeks) == {None}


def test_a_periods_parts_are_those_of_its_jobs_pages_and_say_how_much_they_cover():
    run("repeats", hours=5, numbers=(1, 2, 2, 3), workload="")
    run("crashes", hours=3, state=State.FAILED)
    job("silent", hours=2)
    posting.sync()
    parts = outline_in(*JANUARY).parts
    assert Counter(parts.amounts) == sum((Counter(each.parts) for each in runs_of(Job.objects.all())), Counter())
    assert (parts.amounts["lost"], parts.covered, parts.share) == (20e6, 80e6, 0.8)
    assert outline_in(*FEBRUARY).parts.share is None
