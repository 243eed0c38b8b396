"""The feed's loop. It does only what is due now, so nothing can pile up behind it."""

import logging
import time
from contextlib import closing
from datetime import datetime, timedelta
from typing import NoReturn

import httpx
from django.db import DatabaseError, close_old_connections
from django.utils import timezone

from gridcost.accounts.models import Organisation
from gridcost.clock import day_of
from gridcost.demo.importing import tables_import
from gridcost.demo.live.exporters import Exporters
from gridcost.demo.live.sender import Sender
from gridcost.demo.live.submissions import jobs_submit
from gridcost.demo.selectors import calendar_of, dispatched_stays, last_reading
from gridcost.demo.services import demo_load
from gridcost.demo.tables.work import work_tables
from gridcost.demo.timetable import observed_runs
from gridcost.errors import Refused

logger = logging.getLogger(__name__)

SCRAPE_EVERY_S = 15
REPORT_EVERY = timedelta(minutes=1)
LONGEST_SILENCE = timedelta(minutes=5)  # After a longer one, as when a laptop has slept, history fills the gap.


def feed_run(url: str) -> NoReturn:
    with closing(Sender(url)) as sender:
        feed = Feed(sender)
        while True:
            close_old_connections()
            try:
                feed.turn(timezone.now().replace(microsecond=0))
            except (DatabaseError, httpx.TransportError, Refused) as error:
                logger.warning("The sample feed will try again: %s", error)
            time.sleep(SCRAPE_EVERY_S - time.time() % SCRAPE_EVERY_S)


class Feed:
    def __init__(self, sender: Sender) -> None:
        calendar = calendar_of(Organisation.current())
        assert calendar, "Sample readings belong in a demo alone."
        self._sender, self._calendar, self._exporters = sender, calendar, Exporters(calendar)
        self._scraped = self._reported = last_reading() or calendar.start

    def turn(self, now: datetime) -> None:
        is_new_day = day_of(now, self._calendar.zone) != day_of(self._scraped, self._calendar.zone)
        if is_new_day or now - self._scraped > LONGEST_SILENCE:  # A new day may bring a month's bill.
            demo_load(now)
            self._scraped = self._reported = now
        jobs_submit(self._calendar, now)
        self._scrape(now)
        if now - self._reported >= REPORT_EVERY:
            self._report(now)

    def _scrape(self, now: datetime) -> None:
        observed = (stay for run in observed_runs(self._calendar, now, now) for stay in run.stays)
        for site, samples in self._exporters.scrape([*observed, *dispatched_stays(now)], now).items():
            self._sender.send(site, samples, now)
        self._scraped = now

    def _report(self, now: datetime) -> None:
        """As a cron job would import what the observed scheduler lists."""
        calendar, since = self._calendar, self._reported - LONGEST_SILENCE
        tables_import(work_tables(observed_runs(calendar, since, now), calendar, since, now))
        self._reported = now
