from datetime import date, timedelta
from random import Random

import numpy as np
import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import example, settings
from hypothesis import given as for_any
from hypothesis import strategies as st

from gridcost.accounts.models import Organisation
from gridcost.clock import to_ms
from gridcost.ledger import staleness
from gridcost.plant import selectors
from gridcost.plant.layout import Layout, Place
from gridcost.plant.models import HeatEvent, MeterDay, RackDay, Survey, Unsurveyed
from gridcost.plant.survey import survey
from telemetry.services import LabelledSeries, raw_expire
from telemetry.times import now_ms
from tests import builders as given
from tests.plant.surveys import surveyed
from tests.telemetry.feeds import DAY, HOUR, POWER, compact, every, feed, series

pytestmark = pytest.mark.django_db
TEMP, REASONS = "DCGM_FI_DEV_GPU_TEMP", "DCGM_FI_DEV_CLOCKS_EVENT_REASONS"
R1 = Place("dc", "r1")


def racked(name="a", rack="r1"):
    given.host(name, rack=rack, base_watts=1000, retired="2026-01-04")


def racks(first=1, last=3):
    return selectors.racks_read(Layout(), date(2026, 1, first), date(2026, 1, last + 1))


def hot_night(step=HOUR):
    """Throttled at 90 °C from 22:00 to 02:00."""
    seconds = every(step, 0, 2 * DAY)
    hot = (seconds >= 22 * HOUR) & (seconds < 26 * HOUR)
    feed(series(POWER, seconds, 500), series(TEMP, seconds, 60 + 30 * hot), series(REASONS, seconds, 0x20 * hot))


def events():
    return list(HeatEvent.objects.order_by("start", "kind").values_list("kind", "start", "end", "peak_celsius"))


def test_a_racks_peak_is_its_highest_hour_and_not_the_sum_of_its_hosts_peaks():
    seconds = every(300, 0, 4 * HOUR)
    for name, busy in (("a", seconds <= HOUR), ("b", seconds >= 3 * HOUR)):
        racked(name)
        feed(series(POWER, seconds, 100 + 600 * busy, Hostname=name))
    surveyed(priced=False)

    assert racks()[R1].watts == pytest.approx(700 + 100 + 2 * 1000)


def test_a_hosts_own_meter_needs_no_estimate():
    racked()
    seconds = every(300, 0, HOUR)
    feed(series(POWER, seconds, 500), series("gridcost_host_power_watts", seconds, 900, gpu=None))
    surveyed(priced=False)

    assert (racks()[R1].watts, racks()[R1].kwh) == pytest.approx((900, 0.9))


@pytest.mark.parametrize("step", [60, HOUR])
def test_an_event_over_midnight_is_one_and_each_day_has_its_part(step):
    racked()
    hot_night(step)
    surveyed(priced=False)

    night = given.at("2026-01-01T22:00"), given.at("2026-01-02T02:00"), 90
    assert events() == [("over_limit", *night), ("throttled", *night)]
    assert [racks(day, day)[R1].throttled_seconds for day in (1, 2)] == [2 * HOUR, 2 * HOUR]
    assert (racks()[R1].celsius, racks()[R1].margin_celsius) == (90, -3)


def test_a_job_paid_for_the_throttled_devices_that_it_held():
    given.site(electricity_per_kwh=0)
    racked()
    hot_night()
    given.job("train", "2026-01-01T23:00", 8, host="a", chips=2, devices=[0, 1])
    given.job("elsewhere", "2026-01-01T20:00", 8, host="a", devices=[5])
    surveyed()

    by_host, by_rack = selectors.paid_while_throttled(Layout(), date(2026, 1, 1), date(2026, 2, 1))
    assert by_host["a"] == by_rack[R1] == selectors.Paid(3_000_000)


@settings(max_examples=6)
@example([n == 7 for n in range(12)], {96}, Random(0))
@example([n == 7 for n in range(12)], {96}, Random(1))
@for_any(st.lists(st.booleans(), min_size=12, max_size=12), st.sets(st.integers(1, 143), max_size=2), st.randoms())
def test_readings_that_come_in_parts_and_in_any_order_give_the_same_figures(hot, cuts, dice):
    def figures():
        return events(), list(RackDay.objects.order_by("day").values_list("peak_celsius", "throttled_seconds"))

    seconds, hot = 18 * HOUR + 300 * np.arange(144), np.repeat(hot, 12)
    parts = np.split(np.arange(144), sorted(cuts))
    with transaction.atomic():
        for part in dice.sample(parts, len(parts)):
            feed(series(TEMP, seconds[part], 60 + 30 * hot[part]), series(REASONS, seconds[part], 0x20 * hot[part]))
            surveyed(priced=False)
        in_parts = figures()
        for model in (Survey, HeatEvent, MeterDay, RackDay):
            model.objects.all().delete()
        survey()
        assert in_parts == figures()
        transaction.set_rollback(True)


def test_a_host_takes_its_history_to_its_new_rack():
    racked(rack="")
    hot_night()
    surveyed(priced=False)
    racked(rack="r1")
    survey()

    assert [(place, rack.celsius) for place, rack in racks().items()] == [(R1, 90)]


def test_figures_outlast_their_samples():
    racked()
    hot_night()
    surveyed(priced=False)
    before = racks(), events()
    raw_expire(now_ms() + 100 * DAY * 1000, lambda *window: {})
    Survey.objects.all().delete()
    survey()

    assert (racks(), events()) == before


def test_readings_stored_before_there_was_a_survey_fill_it():
    racked()
    hot_night()
    staleness.changes_collect(timezone.now())
    compact()
    Unsurveyed.objects.all().delete()
    assert selectors.survey_pending(date(2026, 1, 1), date(2026, 2, 1))
    survey()

    assert racks()[R1].throttled_seconds == 4 * HOUR
    assert not selectors.survey_pending(date(2026, 1, 1), date(2026, 2, 1))


def test_days_are_the_organisations():
    racked()
    hot_night(300)
    surveyed(priced=False)
    Organisation.objects.update_or_create(pk=Organisation.current().pk, defaults={"timezone": "Asia/Kolkata"})
    surveyed(priced=False)

    assert [racks(day, day)[R1].throttled_seconds for day in (1, 2)] == [0, 4 * HOUR]
    assert racks()[R1].kwh == pytest.approx(48 * 1.5)


def test_today_rests_between_timers_but_not_from_a_caller_who_waits():
    def peak_after(celsius, **options):
        feed(LabelledSeries(TEMP, {"host": "a", "gpu": "0"}, [to_ms(timezone.now())], [celsius]))
        staleness.changes_collect(timezone.now())
        survey(**options)
        return MeterDay.objects.latest("day").peak_celsius

    assert peak_after(60, wait=False) == 60
    Survey.objects.update(rests_until=timezone.now() + timedelta(minutes=1))
    assert [peak_after(70, wait=False), peak_after(80)] == [60, 80]
