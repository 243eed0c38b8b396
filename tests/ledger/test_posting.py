"""What is priced again, when, and how much of it is written."""

from datetime import date, timedelta
from decimal import Decimal
from itertools import count

import pytest
from django.db import transaction
from hypothesis import HealthCheck, settings
from hypothesis import given as for_any
from hypothesis import strategies as st

from gridcost.fleet.models import Change
from gridcost.ledger import pace, posting, selectors, staleness
from gridcost.ledger.events import priced
from gridcost.ledger.models import Books, DayTotal, Divided, Entry, EpochCost, JobTotal, StaleDay
from gridcost.ledger.verifying import verify
from tests import builders as given

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    now = [given.at("2026-01-10T12:00")]
    monkeypatch.setattr("django.utils.timezone.now", lambda: now[0])
    return now


def books():
    def rows(model):
        return sorted(map(repr, model.objects.values_list(*(f.attname for f in model._meta.fields if f.name != "id"))))

    return [rows(model) for model in (Entry, EpochCost)], dict(JobTotal.objects.values_list("job", "components"))


def test_only_the_rows_that_differ_are_written(clock):
    given.rate(2)
    given.epochs(given.job("ended", "2026-01-10", 2), [1, 2], "2026-01-10")
    given.job("running", "2026-01-10T11:00", 3)
    posting.sync()
    entries, epochs = set(Entry.objects.values_list("job", "pk")), set(EpochCost.objects.values_list("pk"))
    clock[0] += timedelta(hours=1)
    posting.sync()

    assert [job for job, _ in entries & set(Entry.objects.values_list("job", "pk"))] == ["ended"]
    assert set(EpochCost.objects.values_list("pk")) == epochs
    assert given.amounts("job") == {"ended": 4, "running": 4}


def test_an_epoch_that_is_told_late_divides_the_same_cost_anew():
    given.rate(2)
    given.epochs(job := given.job("ended", "2026-01-10", 2), [1], "2026-01-10", hours=2)
    posting.sync()
    given.epochs(job, [2], "2026-01-10T00:30", hours=1.5)
    posting.sync()

    assert [cost.components for cost in EpochCost.objects.order_by("epoch_id")] == [
        {"rental": n * 10**6} for n in (1, 3)
    ]


_JOBS = st.tuples(st.integers(0, 600), st.sampled_from([1, 3, 7]), st.sampled_from(["gpu-1", ""]), st.integers(0, 2))


@settings(max_examples=5, suppress_health_check=list(HealthCheck))
@for_any(st.lists(_JOBS, min_size=2, max_size=3))
def test_books_kept_posting_by_posting_are_those_of_one_pricing(clock, jobs):
    clock[0] = given.at("2026-01-01T12:00")
    with transaction.atomic():
        given.site(pue="1.3", electricity_per_kwh="0.11")
        given.host(per_hour=Decimal("7.01"))
        given.rate("1.7")
        for n, (minutes, chips, host, epochs) in enumerate(jobs):
            start = clock[0] - timedelta(minutes=minutes)
            given.epochs(given.job(f"job-{n}", start, 9, chips=chips, host=host), range(epochs), start, 0.7, 0.1)
            given.readings([300 + n, 500, 410], start, device=n)
            clock[0] += timedelta(minutes=47)
            posting.sync()
        kept = books()
        for model in (Entry, EpochCost, Divided, JobTotal, DayTotal):
            model.objects.all().delete()
        Change.objects.create()
        posting.sync()
        assert kept == books()
        transaction.set_rollback(True)


def test_a_job_that_is_imported_after_its_egress_has_its_total():
    given.egress_rate(1)
    given.egress(3, job="train")
    posting.sync()
    job = given.job(hours=0, team="")
    posting.sync()

    assert job.total.amount == 3_000_000


EDITS = {
    "a later rate": (lambda: given.rate(3, start="2026-01-08"), 8),
    "a longer commitment": (lambda: commit("2026-01-09"), 7),
    "a new pool": (lambda: given.rate(3, "new", start="2026-01-09"), 9),
    "a new host": (lambda: given.host("gpu-2", in_service="2026-01-06"), 6),
    "a retirement": (lambda: given.host(retired="2026-01-09"), 9),
    "a rack": (lambda: given.host(rack="r1"), 11),
    "a host's price": (lambda: given.host(per_hour=9), 1),
    "a first rate for a pool in use": (lambda: given.rate(3, "unpriced", start="2026-01-09"), 4),
    "a second vendor at a site": (lambda: given.rate(3, "new", start="2026-01-09", vendor="Other"), 5),
    "a host that joins jobs which name none": (lambda: given.host("b-2", pool="b", in_service="2026-01-09"), 3),
}


def commit(end):
    given.rate(1, terms="committed", chips=2, start="2026-01-02", end=end)


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_reprices_the_days_that_it_reaches_and_no_earlier_one(name, clock):
    edit, first = EDITS[name]
    given.host()
    given.host("b-1", pool="b")
    given.rate(2)
    commit("2026-01-07")
    given.egress_rate(1)
    given.egress(1)
    for day, pool in ((2, "cloud"), (3, "b"), (4, "unpriced")):
        given.job(pool, f"2026-01-0{day}", 24 * 7, pool=pool)
    posting.sync()
    edit()

    assert selectors.pricing_pending(date(2026, 1, 10)) == (first < 10)
    assert min((day.day for day in staleness.changes_collect(clock[0])), default=11) == first
    assert verify() == []


@pytest.fixture
def slow_days(monkeypatch):
    """The days as they are priced, each by itself and in 8 s."""
    days, seconds = [], count(0, 8)
    monkeypatch.setattr(posting, "_WINDOW_SIZE", 1)
    monkeypatch.setattr(posting, "time", type("Clock", (), {"monotonic": lambda: next(seconds)}))
    given.host()

    def heard(**details):
        days.extend(day.day for day in details["days"])

    priced.connect(heard)
    yield days
    priced.disconnect(heard)


def test_today_stays_fresh_while_a_backlog_is_worked_off(slow_days):
    posting.post()

    assert slow_days == [10, 9, 8, 7, 10, 6, 5, 4, 10, 3, 2, 1]


def test_the_timer_takes_a_turn_at_a_time_and_rests_once_it_has_caught_up(slow_days, clock):
    posting.post(wait=False)
    assert (slow_days, StaleDay.objects.count()) == ([10, 9, 8, 7], 6)
    for _ in range(4):
        posting.post(wait=False)

    assert slow_days.count(10) == 3
    assert Books.objects.get().rests_until == clock[0] + timedelta(seconds=16)


@pytest.mark.parametrize(("taken_s", "rest_s"), [(1, 2), (10, 20), (15, 10), (30, 0)])
def test_resting_never_costs_freshness(taken_s, rest_s):
    assert pace.rest_after(timedelta(seconds=taken_s)).total_seconds() == rest_s
