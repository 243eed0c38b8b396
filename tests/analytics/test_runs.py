from datetime import timedelta

import pytest

from gridcost.analytics.runs import runs_of
from gridcost.jobs.models import Epoch, Job, Source, State
from gridcost.jobs.services import epochs_save
from tests.builders import at, costs, egress, egress_rate, epochs, job, rate, readings
from tests.telemetry.feeds import HOUR, every, feed, series

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def ten_an_hour():
    rate(10)


def run():
    costs()
    [found] = runs_of(Job.objects.all())
    assert found.parts is None or sum(found.parts.values()) == found.figures.amount
    return found


def parts():
    return {name: micros / 1e6 for name, micros in run().parts.items() if micros}


@pytest.mark.parametrize(("reason", "part"), [("budget", "gaps"), ("", "lost")])
def test_the_checkpoint_of_a_clean_stop_is_not_lost_work(reason, part):
    epochs(job(hours=1.5, source=Source.DISPATCHER, state=State.CANCELLED, reason=reason), [1])
    assert parts() == {"productive": 10, part: 5}


def test_a_repeated_epoch_is_lost_work_and_time_in_the_queue_is_free():
    train = job(hours=3, state=State.FAILED, reason="preempted")
    job(start="2026-01-05T16:00", hours=2)
    epochs(train, [1, 2, 3])
    epochs(train, [3, 4], "2026-01-05T16:00")
    found = run()
    assert (found.figures.amount, found.epochs_completed) == (50e6, 4)
    assert (found.cost_per_epoch, found.median_epoch_cost, found.lost_cost) == (12.5e6, 10e6, 10e6)
    assert [(e.attempt, e.lost) for e in found.epochs] == [(1, False), (1, False), (1, True), (2, False), (2, False)]


def test_with_no_epoch_finished_there_is_no_figure():
    train = job(state=State.FAILED)
    assert (run().cost_per_epoch, run().lost_cost) == (None, None)
    epochs_save([Epoch(job=train, number=1, start=train.start + timedelta(minutes=6))])
    assert (run().cost_per_epoch, parts()) == (None, {"start_up": 1, "lost": 9})


def test_the_parts_itemise_all_that_was_not_an_epoch_across_midnight():
    train = job(start="2026-01-05T22:00", hours=4, state=State.FAILED)
    epochs(train, [1, 2], "2026-01-05T22:30", gap_hours=0.25)
    egress_rate(1)
    egress(3, job="train")
    assert parts() == {"start_up": 5, "productive": 20, "gaps": 2.5, "lost": 12.5, "egress": 3}


def test_the_epoch_under_way_is_not_lost():
    train = job(hours=1.5, state=State.RUNNING)
    epochs(train, [1])
    epochs_save([Epoch(job=train, number=2, start=at("2026-01-05T13:00"))])
    assert (parts(), run().epochs_completed) == ({"productive": 15}, 1)


def test_epochs_that_the_ledger_has_not_caught_up_with_do_not_lower_a_running_jobs_figures():
    epochs(job(hours=2.25, state=State.RUNNING, source=Source.ENGINE), [1, 2, 3, 4])
    found = run()
    assert [epoch.cost for epoch in found.epochs] == [10e6, 10e6, None, None]
    assert (found.cost_per_epoch, found.epochs_completed) == (10e6, 4)


def test_an_epoch_outside_every_attempt_or_without_a_rate_has_no_cost():
    epochs(job(pool="unpriced"), [1, 2])
    assert [(e.attempt, e.cost) for e in run().epochs] == [(1, None), (None, None)]
    assert run().cost_per_epoch is None


def test_throttling_costs_the_time_by_which_it_lengthened_an_epoch():
    train = job(hours=3.5, host="gpu-1", pool="cloud", devices=[0])
    epochs(train, [1, 2])
    epochs(train, [3], "2026-01-05T14:00", hours=1.5)
    readings([0] * 130 + [0x40] * 60 + [0] * 20, every_minutes=1, device=0, metric="throttle_reasons")
    assert parts() == {"productive": 30, "throttling": 5}


def test_transfers_cost_no_more_than_their_own_time_or_than_the_epoch_overran():
    train = job(start="2026-01-01", hours=5, host="a", pool="cloud")
    epochs(train, [1, 2], "2026-01-01")
    epochs(train, [3], "2026-01-01T02:00", hours=2)
    epochs(train, [4], "2026-01-01T04:00")
    seconds = every(60, 0, 5 * HOUR)
    feed(series("tpu_raiden_transfer_duration_ms_sum", seconds, seconds * 100, gpu=None))  # A tenth of the time.
    assert parts() == {"productive": 48, "stalls": 2}
