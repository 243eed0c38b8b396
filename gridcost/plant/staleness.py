"""Which days must be surveyed again."""

from collections.abc import Collection, Iterable
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from django.db import transaction
from django.utils import timezone

from gridcost.accounts.models import Organisation
from gridcost.clock import DAY, day_of, days, from_ms, midnight
from gridcost.plant.layout import Layout
from gridcost.plant.models import MeterDay, Survey, Unsurveyed
from telemetry.draw import Change
from telemetry.selectors import expired_until_ms, lives_read
from telemetry.spans import SPARSE_MS
from telemetry.times import Interval, united


def first_live_day(now: datetime, zone: ZoneInfo) -> date:
    """The first that each new sample changes: today or, in its first hours, yesterday."""
    return day_of(now - timedelta(milliseconds=2 * SPARSE_MS), zone)


def readings_note(changes: Collection[Change], **details: object) -> None:
    # A sample also tells of the time back to the one before it, and on to the next.
    if intervals := united((change.start_ms - SPARSE_MS, change.end_ms + SPARSE_MS) for change in changes):
        _to_read(intervals, Organisation.current().zone)


def days_note(days: Iterable[date], **details: object) -> None:
    """Whoever held a hot device, and what they paid for it, may have changed."""
    Unsurveyed.objects.bulk_create(Unsurveyed(day=day) for day in days)


@transaction.atomic
def settings_note(layout: Layout, zone: ZoneInfo) -> Survey:
    """Mark every day the first time, and under a new time zone; and those of a host that has moved."""
    now, places = timezone.now(), {host: place and list(place) for host, place in layout.places.items()}
    survey = Survey.objects.first() or Survey(id=1, places=places, rests_until=now)
    moved = [host for host, place in places.items() if place != survey.places.get(host, ["", ""])]
    if survey.timezone != zone.key:
        _forget(zone)
        _to_read(lives_read(), zone)
    if moved:
        days_note(MeterDay.objects.filter(kind="host", name__among=moved).values_list("day", flat=True).distinct())
    if (survey.timezone, survey.places) != (zone.key, places):
        survey.timezone, survey.places = zone.key, places
        survey.save()
    return survey


def _forget(zone: ZoneInfo) -> None:
    """Hours that were counted from another midnight. Those whose samples have expired are all that is known of them."""
    expired_ms = expired_until_ms()
    readable = MeterDay.objects.filter(day__gt=day_of(from_ms(expired_ms), zone) if expired_ms else date.min)
    days_note(readable.values_list("day", flat=True).distinct())
    readable.delete()


def _to_read(intervals: Iterable[Interval], zone: ZoneInfo) -> None:
    Unsurveyed.objects.bulk_create(
        Unsurveyed(day=day, read_from=max(from_ms(start), midnight(day, zone)))
        for start, end in intervals
        for day in days(day_of(from_ms(start), zone), day_of(from_ms(end), zone) + DAY)
    )
