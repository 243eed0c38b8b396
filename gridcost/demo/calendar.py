"""When things happen on the sample grid. Every date follows from the day on which the demo was made. Pure."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from gridcost.clock import DAY, midnight, month_of

HOUR = timedelta(hours=1)
HISTORY = 90 * DAY
# In days from the making of the demo.
COMMITMENT_IDLE_FROM, RACK_HOT_FROM, JOB_STARVED_ON, EGRESS_SPIKE_ON = -35, -12, -10, -4
# One-day stories come round again, so that a demo of any age has each in the 30 days that pages open on.
RECURRENCE = 21 * DAY


@dataclass(frozen=True)
class Calendar:
    made: date
    zone: ZoneInfo

    @property
    def first_day(self) -> date:
        """History begins with a month, so that no month in the books is a part of one."""
        return month_of(self.made - HISTORY)

    @property
    def start(self) -> datetime:
        return midnight(self.first_day, self.zone)

    def day(self, offset_days: int) -> date:
        return self.made + offset_days * DAY

    def at(self, offset_days: int) -> datetime:
        return midnight(self.day(offset_days), self.zone)

    def recurrences(self, offset_days: int, until: datetime) -> list[datetime]:
        """The midnights, up to `until`, of the days on which a story happens."""
        count = (until - self.at(offset_days)) // RECURRENCE + 1
        return [self.at(offset_days + n * RECURRENCE.days) for n in range(count)]
