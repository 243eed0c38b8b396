"""The sample grid tells its stories whatever the date."""

from datetime import date, timedelta
from itertools import pairwise, permutations
from zoneinfo import ZoneInfo

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gridcost.clock import DAY
from gridcost.demo.calendar import HOUR, Calendar
from gridcost.demo.grid import HOSTS, HOT_RACK
from gridcost.demo.lanes import LANES, LEAKING, STARVED
from gridcost.demo.physics import Stay, sensors_read
from gridcost.demo.tables.work import work_tables
from gridcost.demo.timetable import observed_runs, stand_in_runs

CALENDAR = Calendar(date(2027, 1, 2), ZoneInfo("UTC"))
zones = st.sampled_from(["UTC", "Asia/Kolkata", "America/Los_Angeles"]).map(ZoneInfo)
calendars = st.builds(Calendar, st.dates(date(2026, 1, 1), date(2032, 1, 1)), zones)


@settings(max_examples=6)
@given(calendars, st.integers(0, 60))
@example(Calendar(date(2028, 3, 1), ZoneInfo("UTC")), 0)
def test_a_demo_of_any_age_has_a_whole_starved_run_and_an_egress_spike_in_its_last_30_days(calendar, age_days):
    now = calendar.at(age_days)
    runs = observed_runs(calendar, now - 29 * DAY, now)

    starved = [run for run in runs if run.busy < 0.6 and run.end <= now]
    assert {run.lane.name for run in starved} == {STARVED.name}
    assert all(run.attempts[0].epochs[-1].end <= run.end for run in starved)
    egress = work_tables([run for run in runs if run.lane is LEAKING], calendar, now - 29 * DAY, now)["egress"]
    assert sum(int(line.rpartition(",")[2]) for line in egress.splitlines()[1:]) > 30 * 2**40


@given(calendars)
def test_history_is_whole_months_and_at_least_90_days(calendar):
    assert calendar.first_day.day == 1
    assert 90 <= (calendar.made - calendar.first_day).days <= 120


def test_a_run_is_the_same_whenever_it_is_asked_for():
    now = CALENDAR.at(0)
    later = observed_runs(CALENDAR, CALENDAR.start, now + 40 * DAY)
    assert observed_runs(CALENDAR, CALENDAR.start, now) == [run for run in later if run.start <= now]


def test_stand_in_runs_follow_one_another_and_end_just_before_the_dispatcher_takes_over():
    since, until = CALENDAR.at(0), CALENDAR.at(9)
    for lane in (lane for lane in LANES if lane.is_dispatched and lane.has_history and lane.ends is None):
        runs = stand_in_runs(lane, CALENDAR, since, until)
        assert since <= runs[0].start
        assert all(first.end < second.start for first, second in pairwise(runs))
        assert until - HOUR - timedelta(seconds=1) <= runs[-1].end < until


def test_lanes_can_be_told_apart_by_their_jobs_names_and_share_no_device():
    for one, other in permutations(LANES, 2):
        assert not f"{one.name}-".startswith(f"{other.name}-")
        if one.host and one.host == other.host:
            assert one.devices
            assert not set(one.devices) & set(other.devices)


def test_only_the_hot_rack_throttles_and_only_on_devices_that_are_at_work():
    start, end = CALENDAR.at(-1), CALENDAR.at(0)
    times_s = np.arange(start.timestamp(), end.timestamp(), 3600)
    for host in (host for host in HOSTS.values() if host.machine.devices):
        sensors = sensors_read(host, [Stay(host.name, (0, 1), start, end)], times_s, CALENDAR)
        assert sensors.throttle_reasons.any(axis=1).tolist() == [host.rack == HOT_RACK] * 2 + [False] * 6
        assert (sensors.watts[:2] > 2 * host.machine.idle_watts).all()
        assert (sensors.watts[2:] == host.machine.idle_watts).all()
