from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridcost.ledger.reconciliation.causes import Cause, Charge, Modelled, explain
from gridcost.ledger.reconciliation.lines import Description
from gridcost.money import MICROS, to_decimal, to_micros

EIGHTY_HOURS_AT_TWO = Modelled(rental=160 * MICROS, hours=80)


def charge(billed, quantity=None, unit="Hours", category="Usage", *, effective=None, **about):
    about = {"is_correction": False, "is_committed": False, "service_category": "Compute"} | about
    about = Description(category=category, unit=unit, currency="USD", **{"service": "", "description": ""} | about)
    return Charge(
        about, quantity and Decimal(quantity), Decimal(billed), Decimal(billed if effective is None else effective)
    )


def causes(*charges, modelled=EIGHTY_HOURS_AT_TWO):
    difference = to_micros(sum(each.billed for each in charges)) - modelled.rental - modelled.egress
    return {reason.cause: to_decimal(reason.amount) for reason in explain(charges, modelled, difference, "USD")}


@pytest.mark.parametrize(
    ("billed", "expected"),
    [
        (charge(160, 80), {}),
        (charge(200, 80), {Cause.PRICE: 40}),
        (charge(180, 90), {Cause.QUANTITY: 20}),
        (charge(200, 10), {Cause.PRICE: 40}),  # Ten hours of a machine of eight.
        (charge(176, 11), {Cause.QUANTITY: 16}),
        (charge(225, 90, "GPU Hours"), {Cause.QUANTITY: 20, Cause.PRICE: 45}),
        (charge(225, 90), {Cause.UNEXPLAINED: 65}),  # Whose hours these are cannot be told.
        (charge(320, 20), {Cause.UNEXPLAINED: 160}),  # Dearer machines of four, or more hours of eight.
        (charge(200), {Cause.UNEXPLAINED: 40}),
    ],
)
def test_price_and_quantity_are_told_apart_only_where_the_bill_shows_which(billed, expected):
    assert causes(billed) == expected


def test_what_the_model_does_not_price_is_named():
    assert causes(
        charge(160, 80),
        charge(-50, category="Credit"),
        charge(32, category="Tax"),
        charge(9, category="Purchase", description="A licence"),
        charge(7, unit="GB-Months", description="Disks"),
        charge(5, service_category="Databases"),
        charge(-3, is_correction=True),
        charge(4, unit="GB", service_category="Networking", description="Data transfer to the internet"),
        modelled=EIGHTY_HOURS_AT_TWO._replace(egress=3 * MICROS),
    ) == {
        Cause.CREDITS: -50,
        Cause.TAX: 32,
        Cause.PURCHASES: 9,
        Cause.OTHER_SERVICES: 12,
        Cause.ADJUSTMENTS: -3,
        Cause.TRANSFER: 1,
    }


def test_a_commitment_that_is_paid_ahead_is_no_surprise_in_any_month():
    upfront = charge(1920, category="Purchase", effective=0, is_committed=True)
    covered = charge(0, 80, effective=160, is_committed=True)
    assert causes(upfront, covered) == {Cause.PREPAID: 1760}
    assert causes(covered) == {Cause.PREPAID: -160}
    assert causes(charge(160, category="Purchase", description="Reserved capacity")) == {}


amounts = st.decimals(-1000, 1000, places=11)
charges = st.builds(
    charge,
    amounts,
    st.none() | amounts,
    st.sampled_from(["Hours", "GPU Hours", "GB", ""]),
    st.sampled_from(["Usage", "Usage", "Purchase", "Tax", "Credit", "Adjustment"]),
    effective=st.none() | amounts,
    is_committed=st.booleans(),
    description=st.sampled_from(["", "egress"]),
)


@given(
    st.lists(charges, min_size=1), st.builds(Modelled, st.integers(0, 10**9), st.integers(0, 500), st.integers(0, 99))
)
def test_the_reasons_add_up_to_the_difference(charges, modelled):
    difference = to_micros(sum(each.billed for each in charges)) - modelled.rental - modelled.egress
    assert sum(reason.amount for reason in explain(charges, modelled, difference, "USD")) == difference
