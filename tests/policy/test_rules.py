import subprocess
import sys
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridcost.analytics import forecasts
from gridcost.ledger.figures import Totals
from gridcost.policy.rules import KWH, Scope, Standing, Worst, room, with_hold, written
from tests.builders import at
from tests.policy.builders import micros

SPAN = at("2026-01-10"), at("2026-01-11")

QUIET = {date(2026, 1, day): 0 for day in (28, 29, 30)}


def standing(amount=1000, spent=0, held=0, forecast=None, *, team="vision", project="", unit="USD", **fields):
    january = {
        "start": date(2026, 1, 1),
        "end": date(2026, 2, 1),
        "opens": at("2026-01-01"),
        "closes": at("2026-02-01"),
    }
    figures = {"amount": micros(amount), "spent": micros(spent), "held": micros(held)}
    ahead = forecast and forecasts.forecast(QUIET, micros(forecast), date(2026, 1, 31), 0, date(2026, 2, 1))
    return Standing(
        1, "b", Scope(team, project), unit, forecast=ahead, **january | figures | {"enforced": True} | fields
    )


@pytest.mark.parametrize(
    ("figures", "signal", "reason"),
    [
        ({"spent": 799.99, "held": 100}, "ok", "$799.99 spent and $100.00 held leaves $100.01 of $1,000.00."),
        ({"spent": 800}, "warn", "$800.00 of $1,000.00 is spent, which reaches the warning at 80%."),
        ({"spent": 800, "warn_percent": 90}, "ok", "$800.00 spent leaves $200.00"),
        ({"spent": 1, "forecast": 1000}, "ok", "leaves $999.00"),
        ({"spent": 900, "forecast": 1200}, "conserve", "$1,200.00 passes the amount of $1,000.00 on 31 Jan 2026."),
        ({"spent": 900, "held": 100, "forecast": 1200}, "freeze", "leaves nothing of $1,000.00."),
        ({"amount": 0}, "freeze", "leaves nothing"),
        ({"spent": 900, "held": 100.000001}, "stop", "is $0.000001 over the amount"),
        ({"usage": Totals(unpriced_chip_hours=3)}, "ok", "Its usage is part unpriced"),
        ({"usage": Totals(unmetered_chip_hours=3), "unit": KWH}, "ok", "Its usage is part unmetered"),
    ],
)
def test_the_most_severe_signal_wins_and_says_why(figures, signal, reason):
    assert standing(**figures).signal == signal
    assert reason in standing(**figures).reason


def test_room_is_the_least_that_the_enforced_budgets_above_a_job_leave():
    standings = [
        standing(900, team=""),
        standing(1000, 850),
        standing(50, unit=KWH, team="", project="faces"),
        standing(1, 5, enforced=False),
        standing(1, 5, team="speech"),
        standing(1, 5, project="cars"),
    ]
    left = room(standings, "vision", "faces", *SPAN)
    assert (left.amount, left.kwh, left.signal) == (micros(150), 50, "warn")
    assert room(standings, "vision", "faces", at("2026-02-01"), at("2026-02-02")).amount is None


def test_usage_that_cannot_be_counted_in_a_budgets_unit_is_refused():
    assert "no price" in standing().refusal(Worst(0, 0, unpriced=True))
    assert "no known power draw" in standing(unit=KWH).refusal(Worst(0, 0, unmetered=True))
    assert standing(unit=KWH).refusal(Worst(0, 1, unpriced=True)) == ""


@pytest.mark.parametrize(
    ("figures", "need", "advice"),
    [
        ({"spent": 850}, 200, "Shorten its time limit, wait for the budget's next period, or ask for more."),
        (
            {"held": 900, "period": "fixed"},
            200,
            "Shorten its time limit, wait for running jobs to end, or ask for more.",
        ),
        ({"held": 900}, 1001, "Shorten its time limit or ask for more."),
        ({"spent": 1000}, 1, "Wait for the budget's next period or ask for more."),
        ({"spent": 1000, "period": "fixed"}, 0, "Ask for more."),
    ],
)
def test_a_refusal_advises_only_what_could_help(figures, need, advice):
    assert standing(**figures).refusal(Worst(micros(need), 0)).endswith(f". {advice}")


def test_a_refusal_never_shows_two_figures_that_look_equal():
    assert "has $1,000.00 left, and this job could take a little more." in standing().refusal(
        Worst(micros(1000.001), 0)
    )


def test_a_frozen_budget_refuses_even_a_job_that_costs_nothing():
    assert "nothing left" in standing(spent=1000).refusal(Worst(0, 0))


@given(st.lists(st.tuples(st.sampled_from(["vision", "speech"]), st.integers(0, micros(400)), st.floats(0, 30))))
def test_jobs_that_are_let_in_never_take_a_budget_over(jobs):
    standings = [standing(1000, 100, team=""), standing(600), standing(50, unit=KWH)]
    for team, *worst in jobs:
        if not room(standings, team, "", *SPAN).refusal(Worst(*worst)):
            standings = with_hold(standings, team, "", *SPAN, Worst(*worst))
    assert min(each.remaining for each in standings) >= 0


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [(1234.5, "EUR", "€1,234.50"), (0.5, "USD", "$0.50"), (1000, "JPY", "¥1,000"), (12000.04, KWH, "12,000 kWh")],
)
def test_figures_read_as_people_write_them(value, unit, text):
    assert written(micros(value), unit) == text


def test_a_small_figure_keeps_three_digits():
    assert [written(n, "USD") for n in (90_716, 1, 0, 999_999)] == ["$0.0907", "$0.000001", "$0.00", "$1.00"]
    assert [written(n, KWH) for n in (26_666, 0)] == ["0.0267 kWh", "0 kWh"]


def test_the_rules_need_no_django():
    code = "import sys, gridcost.policy.rules; print('django' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
