import random
from datetime import date, timedelta
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridcost.analytics.forecasts import forecast, history_of

MONDAY = date(2026, 3, 2)


def ahead(amounts, days=7, spent=0, today_left=1.0):
    """The forecast on a Monday morning, after days of these amounts."""
    daily = {MONDAY - timedelta(len(amounts) - n): amount for n, amount in enumerate(amounts)}
    return forecast(history_of(daily, MONDAY), spent, MONDAY, today_left, MONDAY + timedelta(days))


def test_three_days_of_use_are_needed():
    assert ahead([100, 0, 0, 100]) is None
    assert ahead([100, 100, 100], spent=300).final.expected == 1000


def test_only_the_rest_of_today_is_still_to_come():
    assert ahead([100] * 3, days=1, today_left=0.25).final.expected == 25


def test_quiet_weekends_are_expected_again():
    points = ahead([100, 100, 100, 100, 100, 0, 0] * 2).points
    assert [point.expected for point in points] == [100, 200, 300, 400, 500, 500, 500]


def test_recent_days_count_for_more():
    assert ahead([100] * 14 + [200] * 14).final.expected == 1343  # 192 a day


def test_a_team_that_stopped_long_ago_is_expected_to_spend_nothing():
    assert ahead([100] * 5 + [0] * 40, spent=500).final[1:] == (500, 500, 500)


def test_calm_days_do_not_promise_an_exact_figure():
    final = ahead([100] * 28, days=30).final
    assert (final.low, final.expected, final.high) == pytest.approx((2610, 3000, 3390), abs=20)


@pytest.mark.parametrize("step", [10, -10])
def test_the_band_holds_a_steady_trend_whether_it_goes_on_or_stops(step):
    amounts = [1000 + step * day for day in range(58)]
    final = ahead(amounts[:28], days=30).final
    assert all(final.low < outcome < final.high for outcome in (sum(amounts[28:]), 30 * amounts[27]))


def test_the_run_out_day_is_the_first_to_pass_the_amount():
    assert [ahead([100] * 3).passes(amount) for amount in (200, 700)] == [MONDAY + timedelta(2), None]


@pytest.mark.parametrize("seen", [3, 7, 14, 28])
def test_the_band_holds_most_outcomes_of_spending_whose_level_wanders(seen):
    draw, inside = random.Random(seen), 0
    for _ in range(500):
        levels = accumulate((draw.gauss(0, 40) for _ in range(seen + 13)), initial=1000)
        amounts = [round(draw.gauss(level, 100)) for level in levels]
        final = ahead(amounts[:seen], days=14).final
        inside += final.low <= sum(amounts[seen:]) <= final.high
    assert 0.78 <= inside / 500 <= 0.95


@given(st.lists(st.integers(-(10**9), 10**15), max_size=40), st.integers(1, 40), st.floats(0, 1))
def test_a_forecast_lies_within_its_band_and_never_below_what_is_spent(amounts, days, today_left):
    if found := ahead(amounts, days, 5, today_left):
        assert all(5 <= point.low <= point.expected <= point.high for point in found.points)
        assert [point.expected for point in found.points] == sorted(point.expected for point in found.points)
