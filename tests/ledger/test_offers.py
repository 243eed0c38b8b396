import pytest

from gridcost.ledger.offers import offers
from tests.builders import at, costs, host, job, rate, site, tariff

pytestmark = pytest.mark.django_db
MODELS = ("h100", "mystery")
NOW = at("2026-01-20")


def test_an_owned_offer_is_what_the_ledger_charges_for_an_hour():
    site(pue="1.5", electricity_per_kwh="0.2", facility_per_kw_month=100)
    host(support_per_year=8760, base_watts=800)
    job(host="gpu-1", chips=1)
    [offer] = offers(NOW, MODELS)
    energy = (offer.watts.held + offer.watts.base) / 1000 * offer.per_kwh
    assert offer.fixed_per_chip_hour + energy == pytest.approx(costs(job="train").total.amount, abs=3)
    assert (offer.priced, offer.chips, offer.per_kwh) == (True, 8, pytest.approx(0.3e6))


def test_capital_is_at_its_lifetime_average_even_once_written_off_and_retired_hosts_are_left_out():
    site(electricity_per_kwh=0)
    host("written-off", per_hour=8)
    host("on-order", purchase_price=24 * 8760, in_service="2029-01-01", life_months=12)
    host("retired", per_hour=1000, retired="2026-03-01")
    [offer] = offers(at("2027-06-01"), MODELS)
    assert (offer.chips, offer.fixed_per_chip_hour) == (16, pytest.approx(2e6))


def test_electricity_is_at_its_mean_over_the_priced_hours_of_the_last_week():
    site()
    host(model="mystery")
    assert [offer.priced for offer in offers(NOW, MODELS)] == [False]
    tariff("0.1", "2026-01-18")
    tariff("0.3", "2026-01-19")
    assert [(offer.priced, offer.per_kwh) for offer in offers(NOW, MODELS)] == [(True, pytest.approx(0.2e6))]


def test_each_rate_in_force_is_an_offer_and_a_commitment_is_a_fixed_cost():
    rate(9)
    rate(3, start="2026-01-19")
    rate(1, terms="spot", end="2026-01-19")
    rate(2, terms="committed", chips=8, start="2026-01-19", end="2027-01-01")
    rate(5, "euro", currency="EUR")
    found = [(o.terms, o.chips, o.priced, o.fixed_per_chip_hour, o.rent_per_chip_hour) for o in offers(NOW, MODELS)]
    assert found == [
        ("on_demand", None, True, 0, 3e6),
        ("committed", 8, True, 2e6, 0),
        ("on_demand", None, False, 0, 0),
    ]
