from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from gridcost.analytics.spans import Grain, cover, span_of
from gridcost.clock import days


def test_a_period_is_whole_months_then_weeks_then_days():
    assert sorted((start, grain) for grain, start, _ in cover(date(2026, 1, 13), date(2026, 4, 3))) == [
        (date(2026, 1, 13), Grain.DAY),
        (date(2026, 1, 15), Grain.WEEK),
        (date(2026, 2, 1), Grain.MONTH),
        (date(2026, 4, 1), Grain.DAY),
    ]


@given(st.dates(date(2023, 12, 1), date(2024, 4, 1)), st.integers(0, 100))
def test_whole_spans_hold_each_day_of_a_period_once(start, length):
    stretches = list(cover(start, end := start + timedelta(length)))
    assert sorted(day for _, *stretch in stretches for day in days(*stretch)) == list(days(start, end))
    assert all(span_of(edge, grain)[0] == edge for grain, *edges in stretches for edge in edges)
