from collections import Counter
from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from gridcost.analytics.overruns import overruns
from gridcost.analytics.parts import Slowdown
from gridcost.analytics.runs import EpochRun, Run
from gridcost.jobs.models import Epoch
from gridcost.ledger.figures import Totals
from tests.builders import NOON, at


def epoch(number, seconds=100, capital=800, energy=200, kwh=1, lost=False, throttled=0, stalled=0, **counts):
    row = Epoch(number=number, start=at(NOON), end=at(NOON) + timedelta(seconds=seconds), **counts)
    return EpochRun(
        row, 1, Counter(capital=capital, energy=energy), kwh, lost=lost, slowdown=Slowdown(throttled, stalled)
    )


def causes(*odd, **usual):
    epochs = [*(epoch(n, **usual) for n in range(1, 8)), *odd]
    return [(each.number, each.causes) for each in overruns(Run(None, [], Totals(), {}, False, epochs, None))]


def test_ordinary_epochs_need_no_explaining():
    assert causes(epoch(14, 110, 880, 220)) == []


def test_extra_time_goes_to_work_then_heat_then_transfers_and_the_rest_is_owned_up_to():
    slow = epoch(14, 200, 1600, 400, kwh=2, throttled=30, stalled=20, samples=110)
    assert causes(slow, samples=100) == [(14, {"more_work": 100, "throttling": 300, "stalls": 200, "slower": 400})]


def test_a_dearer_second_is_split_into_hardware_draw_and_the_price_of_electricity():
    assert causes(epoch(14, capital=900, energy=900, kwh=1.5)) == [
        (14, {"hardware": 100, "draw": 100, "electricity": 600})
    ]


def test_an_epoch_that_was_run_again_bears_its_lost_runs():
    assert causes(epoch(14, lost=True), epoch(14)) == [(14, {"repeated": 1000})]


def test_a_longer_interval_is_not_dear_if_it_has_more_steps():
    assert causes(epoch(800, 300, 2400, 600, 3, steps=30, interval=True), steps=10, interval=True) == []


@given(st.builds(epoch, st.just(14), *[st.integers(1, 5000)] * 4, st.just(False), *[st.integers(0, 500)] * 2))
def test_the_causes_add_up_to_the_excess(odd):
    found = causes(odd)
    assert [sum(each.values()) for _, each in found] == ([odd.cost - 1000] if odd.cost >= 1250 else [])
