import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridcost.analytics.price_curves import EpochPrice, break_even
from gridcost.analytics.scenarios.appraisal import Appraisal
from gridcost.analytics.scenarios.flows import Assumptions, Way

PLAN = Assumptions(
    chips=100,
    years=4,
    utilisation_percent=70,
    discount_percent=10,
    chip_hours_per_epoch=2,
    on_demand_per_chip_hour=3,
    committed_per_chip_hour=1.8,
    spot_per_chip_hour=1.6,
    spot_lost_percent=20,
    egress_gib_per_month=10_000,
    rented_egress_per_gib=0.08,
    owned_egress_per_gib=0.01,
    price_per_chip=30_000,
    upkeep_per_chip_year=1200,
    busy_watts=900,
    idle_watts=250,
    electricity_per_kwh=0.15,
    pue=1.3,
    failure_percent=6,
    spares_percent=3,
    lead_time_weeks=3 * 730 / 168,  # Three months.
    resale_percent=10,
)


def annuity(first, last):
    """The present value of 1 at the end of each of these months, in closed form."""
    v = 1.1 ** (-1 / 12)
    return (v**first - v ** (last + 1)) / (1 - v)


def test_buying_matches_a_calculation_by_annuities():
    renting = 51_100 * 3 + 800  # A month: 100 chips × 730 hours × 70%, and egress.
    running = 10_000 + (51_100 * 0.9 + 21_900 * 0.25) * 0.15 * 1.3 + 100
    # Half a chip fails a month, so three spares last through month 9. Then each waits three months for a new one.
    failures = 0.5 * (30_000 + 2190 * 0.7 * 3)
    present = 3_090_000 + renting * annuity(1, 3) + running * annuity(4, 48) + failures * annuity(10, 48)
    present -= 300_000 / 1.1**4

    bought = Appraisal(PLAN, Way.BUY)
    assert bought.tco / 1e6 == pytest.approx(3_090_000 + 3 * renting + 45 * running + 39 * failures - 300_000, abs=0.01)
    assert bought.present_cost / 1e6 == pytest.approx(present, abs=0.01)
    assert bought.saving / 1e6 == pytest.approx(renting * annuity(1, 48) - present, abs=0.01)
    assert bought.cost_per_epoch / 1e6 == pytest.approx(present / (25_550 * annuity(1, 48)), abs=1e-6)
    ahead = [(renting - running) * annuity(4, m) - failures * annuity(10, m) >= 3_090_000 for m in range(10, 48)]
    assert bought.payback_months == 10 + ahead.index(True)


@pytest.mark.parametrize(
    ("way", "monthly"), [(Way.ON_DEMAND, 153_300), (Way.COMMIT, 131_400), (Way.SPOT, 51_100 / 0.8 * 1.6)]
)
def test_renting_is_a_level_annuity(way, monthly):
    result = Appraisal(PLAN, way)
    assert result.tco / 1e6 == pytest.approx(48 * (monthly + 800))
    assert result.present_cost / 1e6 == pytest.approx((monthly + 800) * annuity(1, 48))
    assert result.payback_months is None


@pytest.mark.parametrize("way", [Way.BUY, Way.COMMIT])
def test_break_even_is_where_the_curves_of_cost_per_epoch_cross(way):
    percents = np.arange(20, 100, 0.5)
    results = [Appraisal(PLAN._replace(utilisation_percent=percent), way) for percent in percents]
    cheaper = [each.cost_per_epoch < each.renting.cost_per_epoch for each in results]
    first = cheaper.index(True)
    assert first > 0
    assert all(cheaper[first:])
    assert percents[first - 1] <= 100 * Appraisal(PLAN, way).break_even <= percents[first]


def test_a_commitment_breaks_even_at_its_share_of_the_on_demand_rate():
    assert Appraisal(PLAN, Way.COMMIT).break_even == pytest.approx(1.8 / 3)


def test_with_nothing_but_capital_and_power_it_agrees_with_the_epoch_price_curve():
    figures = {"price_per_chip": 35_040, "busy_watts": 900, "idle_watts": 250, "electricity_per_kwh": 0.2}
    owned, rented = EpochPrice(1, own=0.18, fixed_per_hour=1, idle_per_hour=0.05), EpochPrice(1, own=3)
    assert Appraisal(Assumptions(8, 4, 50, 3, **figures), Way.BUY).break_even == pytest.approx(
        break_even(owned, rented)
    )


def test_a_purchase_that_renting_always_beats_has_no_break_even_and_no_payback():
    result = Appraisal(PLAN._replace(on_demand_per_chip_hour=0.5), Way.BUY)
    assert (result.break_even, result.payback_months) == (None, None)


def test_sensitivity_ranks_the_assumptions_and_leaves_out_those_that_play_no_part():
    swings = {swing.name: swing for swing in Appraisal(PLAN, Way.BUY).sensitivity()}
    assert next(iter(swings)) == "on_demand_per_chip_hour"
    assert "spot_per_chip_hour" not in swings
    assert swings["pue"].higher == pytest.approx(Appraisal(PLAN._replace(pue=1.36), Way.BUY).saving, abs=1)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.floats(1, 100), st.floats(0, 60), st.floats(0, 30), st.floats(0, 30), st.floats(1, 10))
def test_buying_saves_exactly_when_it_is_busier_than_its_break_even(busy, weeks, failures, spares, rent):
    changes = {"lead_time_weeks": weeks, "failure_percent": failures, "spares_percent": spares}
    result = Appraisal(PLAN._replace(utilisation_percent=busy, on_demand_per_chip_hour=rent, **changes), Way.BUY)
    assert (result.saving > 0) == (busy / 100 > (result.break_even or 1))
    assert (result.payback_months is not None) == (result.saving >= 0)


@settings(max_examples=40)
@given(st.sampled_from(Way), st.floats(5, 100))
def test_the_curve_of_unit_costs_is_what_each_utilisation_gives_alone(way, busy):
    alone = Appraisal(PLAN._replace(utilisation_percent=busy), way)
    assert Appraisal(PLAN, way).unit_costs([busy]) == [
        pytest.approx(alone.cost_per_epoch or alone.cost_per_chip_hour, abs=1)
    ]
