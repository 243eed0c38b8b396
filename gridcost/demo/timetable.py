"""When each lane's runs take place. Pure."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from random import Random

from gridcost.clock import DAY, day_of, midnight
from gridcost.demo.calendar import HOUR, JOB_STARVED_ON, Calendar
from gridcost.demo.lanes import LANES, STARVED, Lane
from gridcost.demo.runs import Run, run_of, starved_run_of

_SATURDAY = 5


def observed_runs(calendar: Calendar, since: datetime, until: datetime) -> list[Run]:
    """Those that are under way at some time in between. They are the same whenever they are asked for."""
    runs = _observed_before(calendar, midnight(day_of(until, calendar.zone) + DAY, calendar.zone))
    return [run for run in runs if run.start <= until and run.end >= since]


def stand_in_runs(lane: Lane, calendar: Calendar, since: datetime, until: datetime) -> list[Run]:
    """Whole runs, for a time when no dispatcher was there to start them. The last ends in time for it to take over."""
    runs = [run for run in _runs(lane, calendar, since, until) if run.end < until]
    if not runs or not is_active(lane, calendar, until):
        return runs
    slack = until - runs[-1].end
    delay = timedelta(seconds=max(slack.total_seconds() - Random(runs[-1].name).uniform(60, 3600), 0) // 1)
    return [run.later(delay) for run in runs]


def is_active(lane: Lane, calendar: Calendar, moment: datetime) -> bool:
    has_begun = lane.begins is None or moment >= calendar.at(lane.begins)
    return has_begun and (lane.ends is None or moment < calendar.at(lane.ends))


@lru_cache(maxsize=1)
def _observed_before(calendar: Calendar, until: datetime) -> list[Run]:
    lanes = (lane for lane in LANES if lane.has_history and not lane.is_dispatched)
    return [run for lane in lanes for run in _runs(lane, calendar, calendar.start, until)]


def _runs(lane: Lane, calendar: Calendar, since: datetime, until: datetime) -> Iterator[Run]:
    starvings = calendar.recurrences(JOB_STARVED_ON, until) if lane is STARVED else []
    start = _after_rest(lane, max(since, calendar.at(lane.begins)) if lane.begins else since, calendar)
    while start < until and is_active(lane, calendar, start):
        if starvings and start >= starvings[0]:
            del starvings[0]
            run = starved_run_of(lane, start, calendar)
        else:
            run = run_of(lane, start, calendar)
        yield run
        start = _after_rest(lane, run.end, calendar)


def _after_rest(lane: Lane, end: datetime, calendar: Calendar) -> datetime:
    """Lanes with short rests are pipelines. The others wait for people, who are away at weekends."""
    random = Random(f"{lane.name} rests {end.timestamp()}")
    day = day_of(end, calendar.zone)
    if 2 < lane.rest_hours < 24 and day.weekday() >= _SATURDAY and random.random() < lane.weekend_off_share:
        end = midnight(day + (7 - day.weekday()) * DAY, calendar.zone)
    return (end + random.uniform(0.1, 1.9) * lane.rest_hours * HOUR).replace(microsecond=0)
