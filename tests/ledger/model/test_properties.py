"""The cost model's rules, over random fleets, jobs, tariffs and meters."""

from collections import Counter
from dataclasses import replace
from datetime import date
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridcost.clock import FOREVER_MS, HOUR_MS, midnight, to_ms
from gridcost.ledger.model.assets import Purchase
from gridcost.ledger.model.inputs import (
    Claim,
    Commitment,
    Fleet,
    Machine,
    Part,
    Payer,
    Place,
    Rental,
    SitePrices,
    Watts,
)
from gridcost.ledger.model.price import price
from gridcost.ledger.model.rates import Rate, Window
from gridcost.ledger.model.timeline import Timeline
from telemetry.draw import HostDraw

ZONE = ZoneInfo("Europe/Berlin")
START, END = (to_ms(midnight(day, ZONE)) for day in (date(2026, 3, 28), date(2026, 3, 31)))  # The clocks change.
WINDOW = Window(START, END, ZONE)

instants = st.integers(START - 5 * HOUR_MS, END + 5 * HOUR_MS)
intervals = st.tuples(instants, instants).map(sorted).filter(lambda pair: pair[0] < pair[1])
prices = st.decimals(0, 20, places=4)


@st.composite
def fleets(draw):
    tariffs = draw(st.lists(st.tuples(instants, st.decimals(-1, 2, places=5)), max_size=4))
    electricity = Timeline((ms, FOREVER_MS, Rate(value, "tariff")) for ms, value in [(0, Decimal(1)), *sorted(tariffs)])
    machines = {}
    for n in range(draw(st.integers(1, 3))):
        purchase = Purchase(
            price=draw(st.decimals(1, 10**6, places=2)),
            support_per_year=draw(prices) * 1000,
            in_service_ms=START - draw(st.integers(0, 40 * 24 * HOUR_MS)),
            life_months=draw(st.integers(1, 3)),
            zone=ZONE,
        )
        machines[f"h{n}"] = Machine(
            place=Place("owned", "h100", host=f"h{n}"),
            chips=4,
            cores=64,
            watts=Watts(70, 700, 0),
            base_watts=500,
            site=SitePrices(electricity=electricity),
            purchase=purchase,
            present_ms=(purchase.in_service_ms, FOREVER_MS),
            first_used_ms=START,
        )
    commitments = tuple(
        Commitment(chips, WINDOW.rates([(start, end, Rate(value, f"commitment {i}", origin_ms=start))]))
        for i, (chips, (start, end), value) in enumerate(
            draw(st.lists(st.tuples(st.integers(1, 8), intervals, prices), max_size=2))
        )
    )
    on_demand = WINDOW.rates([(START, END, Rate(draw(prices), "on demand"))])
    rental = Rental(place=Place("cloud", "h100"), on_demand=on_demand, commitments=commitments)
    return Fleet(machines=machines, rentals={("cloud", "h100"): rental})


@st.composite
def scenarios(draw):
    fleet, claims = draw(fleets()), []
    for n, (start, end) in enumerate(draw(st.lists(intervals, max_size=8))):
        where = draw(st.sampled_from([{"pool": "cloud"}, {"pool": "owned"}, *({"host": h} for h in fleet.machines)]))
        chips = draw(st.sampled_from([0.25, 1 / 7, 1, 2, 4, 0]))
        if "host" in where and chips and draw(st.booleans()):
            where |= {"devices": tuple(draw(st.permutations(range(4)))[: max(int(chips), 1)])}
        cuts = sorted(draw(st.lists(st.integers(start, end), max_size=4)))
        parts = tuple((ms, Part(i // 2, bool(i % 2))) for i, ms in enumerate(cuts))
        held = {"chips": chips, "cores": 16, "parts": parts}
        claims.append(Claim(payer=Payer(f"job-{n}", n + 1), start_ms=start, end_ms=end, **held, **where))
    return fleet, claims


def metered(wanted):
    """Device d of every host draws 100 × (d + 1) W, and the whole host 2 kW."""
    for host, edges in wanted.items():
        seconds, unknown = np.diff(edges) / 1000, np.full(len(edges) - 1, np.nan)
        devices = np.outer([100, 200, 300, 400], seconds)
        yield host, HostDraw(edges, (0, 1, 2, 3), devices, devices * np.nan, 2000 * seconds, unknown, unknown)


def totals(charges, key, value=lambda charge: charge.amount):
    summed = Counter()
    for charge in charges:
        summed[key(charge)] += value(charge)
    return summed


def by_pool_day_and_component(charge):
    return charge.place.pool, charge.day, charge.component


@settings(max_examples=150)
@given(scenarios())
def test_an_owned_pool_costs_the_same_each_day_whoever_uses_it(scenario):
    fleet, claims = scenario
    used, unused = (list(price(fleet, some, WINDOW, metered)) for some in (claims, []))
    before, after = (totals(charges, by_pool_day_and_component) for charges in (unused, used))
    for key, amount in before.items():
        if key[0] == "owned":
            # Energy is a float before it is money, so each host's day may round the other way.
            assert after[key] == pytest.approx(amount, rel=0, abs=len(fleet.machines) if key[2] == "energy" else 0)


@given(scenarios())
def test_every_measured_kwh_and_every_chip_hour_is_counted_once(scenario):
    fleet, claims = scenario
    charges = [c for c in price(fleet, claims, WINDOW, metered) if c.place.pool == "owned" and c.priced]
    hours = len(fleet.machines) * 71
    assert sum(c.measures.get("measured_kwh", 0) for c in charges) == pytest.approx(2 * hours)
    assert sum(c.measures.get("chip_hours", 0) for c in charges) == pytest.approx(4 * hours)
    assert not any(c.measures.get("estimated_kwh") for c in charges)


@given(scenarios())
def test_a_rented_pool_costs_its_commitments_and_what_was_used_above_them(scenario):
    fleet, claims = scenario
    rental = fleet.rentals["cloud", "h100"]
    rented = [claim for claim in claims if claim.pool == "cloud" and claim.chips]
    committed = [(start, end, c.chips, rate) for c in rental.commitments for start, end, rate in c.rate]
    edges = {ms for claim in rented for ms in (claim.start_ms, claim.end_ms)} | {ms for c in committed for ms in c[:2]}
    edges = sorted(ms for ms in edges | {START, END} if START <= ms <= END)
    expected = sum(Fraction(rate.per_unit) * chips * (end - start) for start, end, chips, rate in committed)
    for start, end in pairwise(edges):
        used = sum(Fraction(claim.chips) for claim in rented if claim.start_ms <= start < claim.end_ms)
        above = max(used - sum(chips for a, b, chips, _ in committed if a <= start < b), 0)
        expected += above * (end - start) * Fraction(rental.on_demand.at(start).per_unit)
    charges = [c for c in price(fleet, claims, WINDOW, metered) if c.place.pool == "cloud"]
    assert abs(sum(c.amount for c in charges) - expected / HOUR_MS * 10**6) <= len(charges)


@given(scenarios(), st.sampled_from([metered, lambda _: ()]))
def test_each_charge_is_its_quantity_times_its_rate_and_its_parts_add_up_to_it(scenario, meters):
    for charge in price(*scenario, WINDOW, meters):
        assert type(charge.amount) is int
        assert abs(charge.amount - charge.exact * 10**6) < 2
        assert sum(amount for _, amount in charge.part_amounts()) == charge.amount
        assert charge.amount >= 0 or charge.component == "energy"


@given(scenarios(), st.sampled_from([metered, lambda _: ()]))
def test_pricing_days_together_or_apart_and_with_or_without_epochs_agrees(scenario, meters):
    fleet, claims = scenario
    claims = [claim for claim in claims if claim.pool != "owned"]
    together = list(price(fleet, claims, WINDOW, meters))
    plain = [replace(claim, parts=()) for claim in claims]
    apart = [c for day in WINDOW.days for c in price(fleet, plain, Window(day.start_ms, day.end_ms, ZONE), meters)]
    one, other = (totals(charges, lambda c: (c.day, c.holder, c.component)) for charges in (together, apart))
    assert all(abs(one[key] - other[key]) <= 2 for key in one.keys() | other.keys())
