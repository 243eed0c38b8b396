"""Bringing the sample grid's history up to now: all of it at first, and later whatever passed while it was down."""

from datetime import datetime

from django.db import connection, transaction

from gridcost.accounts.models import Organisation
from gridcost.clock import DAY, day_of
from gridcost.demo.calendar import Calendar
from gridcost.demo.importing import tables_import
from gridcost.demo.lanes import LANES
from gridcost.demo.selectors import calendar_of, dispatched_stays, last_reading, taken_until
from gridcost.demo.tables.fleet import fleet_tables
from gridcost.demo.tables.readings import readings_tables
from gridcost.demo.tables.work import work_tables
from gridcost.demo.timetable import observed_runs, stand_in_runs
from gridcost.ledger.posting import post
from gridcost.plant.survey import survey
from gridcost.policy.services import sync
from telemetry.services import fold

# Live jobs are reported less often than live readings, so their records may have stopped earlier.
_OVERLAP = DAY
_LONGEST_FILE = 125 * DAY  # Of readings, so that a demo that is opened after years stays within a file's limits.


def history_load(now: datetime) -> Calendar:
    """All or nothing, and priced. It loads nothing twice, however often it is called."""
    sync()
    with transaction.atomic():
        calendar = calendar_of(Organisation.current()) or _grid_load(now)
        if (since := last_reading() or calendar.start) < now:
            _stretch_load(calendar, since, now)
    _price()
    survey()
    return calendar


def _price() -> None:
    """PostgreSQL would take a minute to notice the new rows, and plan badly for the summaries and the first pages."""
    fold()
    post()
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    sync()


def _grid_load(now: datetime) -> Calendar:
    organisation = Organisation.current()
    organisation.sample_since = day_of(now, organisation.zone)
    organisation.save()
    calendar = Calendar(organisation.sample_since, organisation.zone)
    tables_import(fleet_tables(calendar))
    return calendar


def _stretch_load(calendar: Calendar, since: datetime, now: datetime) -> None:
    runs = observed_runs(calendar, since - _OVERLAP, now)
    for lane in LANES:
        if lane.is_dispatched and lane.has_history:
            runs += stand_in_runs(lane, calendar, max(since, taken_until(lane) or since), now)
    stays = [*dispatched_stays(since), *(stay for run in runs for stay in run.stays)]
    tables_import(work_tables(runs, calendar, since - _OVERLAP, now))
    while since < now:
        until = min(since + _LONGEST_FILE, now)
        tables_import(readings_tables(stays, calendar, since, until))
        since = until
