"""However a sum is reached, through rollups or through jobs' totals, it is what the entries come to."""

import random
from collections import Counter
from datetime import date, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gridcost.ledger.closing import month_close
from gridcost.ledger.cuts import NAMES
from gridcost.ledger.dearest import dearest_jobs
from gridcost.ledger.extremes import ByAmount
from gridcost.ledger.models import Entry, JobTotal, UnknownJob
from gridcost.ledger.selectors import GROUPS, costs, costs_by_job
from tests import builders

FIRST = date(2025, 12, 30)
FILTERS = {
    "team": ["a", "b", ""],
    "project": ["x", ""],
    "job": ["job-0", ""],
    "pool": ["cloud", "owned", ""],
    "site": ["dc", "region"],
    "component": ["rental", "energy", "egress"],
    "use": ["job", "idle"],
    "month": ["2026-01"],
}
days = st.integers(0, 70).map(lambda n: FIRST + timedelta(days=n)) | st.sampled_from(
    [date.min, date(2026, 1, 1), date(2026, 2, 1), date(2026, 3, 1), date(9999, 12, 15), date.max]
)
periods = st.tuples(days, days).map(sorted)
filters = st.lists(st.sampled_from([(name, value) for name in FILTERS for value in FILTERS[name]]), max_size=2).map(
    dict
)
quickly = settings(max_examples=120, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))


@pytest.fixture
def entries(db):
    """Jobs short and long, negative prices, a job that changed team after the close, and egress with no job."""
    dice = random.Random(1)
    builders.site(electricity_per_kwh=-2, pue=1)
    builders.host(retired="2026-01-20")
    builders.rate(1)
    builders.egress_rate(1)
    builders.egress(150, job="not-imported")
    for n in range(30):
        start = f"{FIRST + timedelta(days=dice.randrange(2, 18) if n % 5 == 1 else dice.randrange(55))}T20:00"
        place = {"host": "gpu-1"} if n % 5 == 1 else {}
        labels = {"team": dice.choice("ab"), "project": dice.choice(["x", ""])}
        builders.job(f"job-{n}", start, dice.choice([1, 9, 60, 300]), chips=dice.randint(1, 4), **place, **labels)
    builders.egress(900, job="job-2")
    builders.job("moved", hours=90, team="a")
    month_close(date(2026, 1, 1))
    builders.job("moved", hours=80, team="b")
    builders.costs()
    assert 0 < JobTotal.objects.filter(ceiling=None).count() < JobTotal.objects.count()
    return [row | {"month": f"{row['day']:%Y-%m}"} for row in Entry.objects.values()]


def expected(entries, period, groups, where):
    amounts = Counter()
    for row in entries:
        if period[0] <= row["day"] < period[1] and where.items() <= row.items():
            amounts[tuple(row[name] for name in groups)] += row["amount"]
    return dict(amounts)


def amounts_of(rows):
    return {tuple(keys.values()): figures.amount for keys, figures in rows}


@quickly
@given(periods, st.lists(st.sampled_from(GROUPS), max_size=3, unique=True), filters, st.integers(0, 6))
def test_any_grouping_of_any_period_is_the_sum_of_its_entries(entries, period, groups, where, offset):
    rows = costs(*period, groups, where).rows
    assert amounts_of(rows) == expected(entries, period, groups, where)
    if "job" in groups:
        page = costs_by_job(*period, groups, where)[offset : offset + 3]
        assert list(amounts_of(page).items()) == list(amounts_of(rows[offset : offset + 3]).items())


@quickly
@given(periods, filters, st.sampled_from([1, 2, 5, 50]))
def test_the_dearest_jobs_are_those_whose_entries_come_to_most(entries, period, where, count):
    every = {key: amount for key, amount in expected(entries, period, ["job"], where).items() if key != ("",)}
    found = amounts_of(dearest_jobs(*period, where, count))
    assert list(found.values()) == sorted(every.values(), reverse=True)[:count]
    assert found.items() <= every.items()


@quickly
@given(periods, filters.filter(lambda where: where.keys() <= {*NAMES}), st.booleans(), st.sampled_from([0, 3, 40]))
def test_a_page_of_entries_by_amount_is_that_part_of_them_all(entries, period, where, descending, offset):
    ordered = ByAmount(*period, where, descending)
    every = list(ordered)
    assert [each.amount for each in every] == sorted(
        expected(entries, period, ["id"], where).values(), reverse=descending
    )
    assert ordered[offset : offset + 3] == every[offset : offset + 3]


def test_the_longest_names_fit_the_indexes(db):
    team, project, pool = (
        "".join(chr(random.Random(n + k).randrange(0x4E00, 0x9FFF)) for n in range(400)) for k in (0, 999, 9999)
    )
    builders.rate(1, pool)
    builders.job("train", pool=pool, team=team, project=project)
    builders.costs()
    [row] = dearest_jobs(date.min, date.max, {"team": team, "project": project, "pool": pool}, 1)
    assert row.keys == {"job": "train"}


def test_a_name_in_egress_is_unknown_until_its_job_is_imported(db):
    builders.egress_rate(1)
    builders.egress(1, job="train")
    builders.costs()
    assert UnknownJob.objects.get().name == "train"
    builders.job("train")
    builders.costs()
    assert not UnknownJob.objects.exists()
