from datetime import date

import pytest
from django.db.models import F
from django.utils import timezone

from gridcost.accounts.organisation import organisation_set
from gridcost.errors import Refused
from gridcost.fleet.services import changes_record
from gridcost.ledger.closing import adjustments_post, close_obstacles, month_close
from gridcost.ledger.models import Adjustment, DayTotal, Entry, JobTotal, Rollup
from gridcost.ledger.verifying import verify
from tests.builders import amounts, costs, egress, egress_rate, epochs, host, job, rate, total

pytestmark = pytest.mark.django_db
JANUARY, FEBRUARY = date(2026, 1, 1), date(2026, 2, 1)
YEAR = ("2026-01-01", "2027-01-01")


def test_a_month_does_not_close_while_usage_is_unpriced():
    job(hours=10)
    with pytest.raises(Refused, match="10 chip-hours unpriced in pool cloud"):
        month_close(JANUARY)
    rate(5)
    assert month_close(JANUARY).total == 50e6


def test_each_obstacle_to_a_close_says_what_is_missing():
    host()
    job("early", start="2025-12-31T00:00", host="gpu-1")
    egress(3, time="2025-12-31T00:00")
    costs()
    assert [each.partition(" unpriced in ")[2] for each in close_obstacles(date(2025, 12, 1))] == [
        "site region. No egress rate from region to internet.",
        "pool owned. No electricity price for site dc. The host was not in service.",
    ]


def test_a_month_closes_once_and_only_when_it_is_over():
    month_close(JANUARY)
    with pytest.raises(Refused, match="closed already"):
        month_close(JANUARY)
    with pytest.raises(Refused, match="not over"):
        month_close(timezone.now().date().replace(day=1))


def test_what_would_change_a_closed_month_is_a_correction_on_the_first_open_day():
    rate(2)
    job(hours=10)
    month_close(JANUARY)
    rate(3)
    assert amounts("day", *YEAR) == {date(2026, 1, 5): 20, FEBRUARY: 10}
    assert set(Entry.objects.filter(day=FEBRUARY).values_list("corrects", flat=True)) == {date(2026, 1, 5)}
    assert costs(*YEAR).total.chip_hours == 10
    assert JobTotal.objects.get().amount == 30e6
    rate(2)
    assert amounts("month", *YEAR) == {"2026-01": 20}


def test_a_correction_is_fixed_in_turn_when_its_own_month_closes():
    rate(2)
    job(hours=10)
    month_close(JANUARY)
    job("late", hours=5)
    month_close(FEBRUARY)
    job("late", hours=1)
    adjustments_post([Adjustment(day=JANUARY, vendor="Cloud", amount=-(10**6), reason="A credit")])
    assert amounts("month", *YEAR) == {"2026-01": 20, "2026-02": 10, "2026-03": -8 - 1}
    assert verify() == []


def test_the_settings_follow_the_organisation_until_a_month_is_closed():
    rate(1)
    job(start="2026-01-31T22:00", hours=2)
    assert amounts("month", *YEAR) == {"2026-01": 2}
    organisation_set("timezone", "Europe/Berlin")
    assert amounts("month", *YEAR) == {"2026-01": 1, "2026-02": 1}
    month_close(JANUARY)
    with pytest.raises(Refused, match="has been closed"):
        organisation_set("currency", "EUR")


def test_nothing_accrues_after_now():
    rate(3600, terms="committed", chips=1, start=(start := timezone.now()), end="2999-01-01")
    assert 0 < total("2026-01-01", "2999-01-01") <= (timezone.now() - start).total_seconds() + 0.001


@pytest.mark.parametrize(
    ("table", "finds"),
    [
        (Entry, "differ from their inputs"),
        (DayTotal, "The total for 2026-01-05"),
        (JobTotal, "total of job train"),
        (Rollup, "The total for 2026-01 vision"),
    ],
)
def test_verify_names_whatever_was_tampered_with(table, finds):
    host(retired="2026-02-01")
    egress_rate(1)
    egress(3, job="train")
    epochs(job(host="gpu-1", hours=3), [1, 2])
    job("rented")
    assert verify() == []
    table.objects.filter(**{"job__name": "train"} if table is JobTotal else {"team": "vision"}).update(amount=7)
    assert any(finds in discrepancy for discrepancy in verify(JANUARY, FEBRUARY))
    assert verify(FEBRUARY, date(2026, 2, 2)) == []


def test_a_millionth_that_was_rounded_the_other_way_is_no_correction_until_something_else_changes():
    rate(1, terms="committed", chips=4, start="2026-01-05", end="2026-01-06")
    job("one")
    job("other")
    month_close(JANUARY)
    for name, micros in (("one", 1), ("other", -1)):
        Entry.objects.filter(job=name).update(amount=F("amount") + micros)
    corrections = Entry.objects.exclude(corrects=None).exclude(job="")

    changes_record([(None, None)])
    costs()
    assert not corrections.exists()

    job("late")
    costs()
    assert dict(corrections.values_list("job", "amount")) == {"one": -1, "other": 1, "late": 10**6}
