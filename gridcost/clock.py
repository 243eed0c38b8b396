"""Instants and calendars. Arithmetic counts whole milliseconds since 1970, and intervals are half-open."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

HOUR_MS = 3_600_000
DAY = timedelta(days=1)
LONGEST_MONTH = timedelta(days=31, hours=1)
UTC_ZONE = ZoneInfo("UTC")
# Stand-ins for "since always" and "for good" that still fit an int64 and survive a subtraction.
ALWAYS_MS, FOREVER_MS = -(2**61), 2**61

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def to_ms(moment: datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND


def from_ms(ms: int) -> datetime:
    return _EPOCH + int(ms) * _MILLISECOND


def midnight(day: date, zone: ZoneInfo) -> datetime:
    """The instant at which `day` begins, in UTC."""
    return datetime.combine(day, time(), zone).astimezone(UTC)


def day_of(moment: datetime, zone: ZoneInfo) -> date:
    return moment.astimezone(zone).date()


def days(start: date, end: date) -> Iterator[date]:
    return (start + n * DAY for n in range((end - start).days))


def month_of(day: date) -> date:
    """A month is known by its first day."""
    return day.replace(day=1)


def next_month(day: date) -> date:
    """The calendar's last month ends with it. Scripts write 9999-12-31 for "no end"."""
    return date.max if month_of(day) == month_of(date.max) else month_of(day) + relativedelta(months=1)
