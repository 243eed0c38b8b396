import random
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridcost.analytics.evidence import Figure, Pairs, median_of, rate_of, ratio_of, share_of, trimmed_mean
from gridcost.analytics.results import per
from gridcost.ledger.figures import Totals


def summed(pairs):
    return Pairs(len(pairs), *map(sum, zip(*((a, b, a * a, a * b, b * b) for a, b in pairs), strict=True)))


def test_runs_that_are_all_alike_have_no_spread():
    figure = ratio_of(summed([(0.1 * 7, 0.3)] * 9))
    assert figure.low == figure.value == figure.high


def test_two_runs_give_a_value_and_no_interval():
    figures = [ratio_of(summed([(1, 1), (3, 1)])), median_of([1, 3]), rate_of(4, 2, runs=2)]
    assert figures == [Figure(2, 2)] * 3
    assert not share_of(2, 2).enough


def test_with_nothing_to_divide_by_there_is_no_value():
    assert {
        each.value for each in (ratio_of(summed([(5, 0)] * 3)), median_of([]), rate_of(0, 0, 0), share_of(0, 0))
    } == {None}


def test_intervals_agree_with_the_textbook():
    assert share_of(5, 5)[2:] == pytest.approx((0.5655, 1), abs=1e-4)
    assert share_of(8, 10)[2:] == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert rate_of(10, 1, 5)[2:] == pytest.approx((4.795, 18.39), rel=0.002)
    assert rate_of(0, 1, 5)[2:] == pytest.approx((0, 3.689), rel=0.01)
    assert median_of(range(1, 101))[2:] == (40, 61)


@pytest.mark.parametrize("runs", [3, 5, 20])
def test_a_ratios_interval_holds_the_truth_about_95_times_in_100(runs):
    draw = random.Random(runs)

    def holds():
        epochs = [draw.randint(30, 50) for _ in range(runs)]
        figure = ratio_of(summed([(count * draw.gauss(2, 0.2), count) for count in epochs]))
        return figure.low <= 2 <= figure.high

    assert 0.92 < sum(holds() for _ in range(600)) / 600 < 0.98


@pytest.mark.parametrize(
    ("succeeded", "failures", "mean"),
    [([9, 1, 2, 4], 0, 3), ([9, 1, 2, 4], 1, 5), ([1, 2, 3], 2, None), ([1], 1, None)],
)
def test_the_trimmed_mean_ranks_a_failure_slowest(succeeded, failures, mean):
    assert trimmed_mean(succeeded, failures) == mean


@given(st.integers(-(10**18), 10**18) | st.integers(-9, 9), st.integers(1, 8) | st.fractions(Fraction(1, 10**6)))
def test_a_cost_per_something_is_rounded_exactly_with_halves_to_even(amount, count):
    assert per(Totals(amount), count) == round(Fraction(amount, count))
