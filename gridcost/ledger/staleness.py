"""Which days must be priced again."""

from collections.abc import Collection, Iterable
from datetime import date, datetime
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import Min, Q

from gridcost.accounts.models import Organisation
from gridcost.clock import DAY, LONGEST_MONTH, day_of, days, from_ms, midnight
from gridcost.fleet.discovery import hosts_discover
from gridcost.fleet.models import Change, Host, Rate, Terms
from gridcost.fleet.models.changes import Interval
from gridcost.jobs.labels import attempts_discover
from gridcost.jobs.models import ENDED, Attempt, Egress, Job
from gridcost.ledger.events import readings_changed
from gridcost.ledger.models import Adjustment, Books, DayTotal, Divided, Entry, EpochCost, StaleDay
from gridcost.ledger.selectors import priced_until
from gridcost.ledger.writing import entries_replace
from telemetry.meters import Quantity
from telemetry.selectors import hosts_metering
from telemetry.services import changes_take


@transaction.atomic
def changes_collect(now: datetime) -> set[date]:
    """Take in what telemetry, the fleet and jobs say has changed, and mark its days as stale. Returns them."""
    taken = changes_take()
    if measured := [change for change in taken if change.kind == "host"]:
        hosts_discover()
    readings_changed.send(None, changes=taken)
    attempts_discover(measured, now)
    changes = list(Change.objects.values_list("pk", "start", "end"))
    Change.objects.filter(pk__in=[pk for pk, _, _ in changes]).delete()
    intervals: list[Interval] = [(start, end) for _, start, end in changes]
    # Bytes move the rest of their month through the tiers.
    tiered = hosts_metering(Quantity.EGRESS_BYTES) if measured else set()
    intervals += [(from_ms(c.start_ms), from_ms(c.end_ms) + LONGEST_MONTH * (c.host in tiered)) for c in measured]
    return _mark(intervals, now)


@transaction.atomic
def time_advance(now: datetime) -> None:
    """Mark the days that have passed since the last posting, or every day if the organisation's settings changed."""
    organisation, books = Organisation.current(), Books.objects.first()
    settings = {"currency": organisation.currency, "timezone": organisation.timezone}
    unchanged = books and (books.currency, books.timezone) == tuple(settings.values())
    if books and not unchanged:
        # The new clock may not yet have reached a day that the old one had begun.
        future = Q(day__gt=day_of(now, organisation.zone))
        entries_replace(Entry.objects.filter(future), [])
        for model in (EpochCost, Divided, StaleDay):
            model.objects.filter(future).delete()
    _mark([(books.priced_until if books and unchanged else None, None)], now)
    Books.objects.update_or_create(id=1, defaults={"priced_until": now, **settings})


def attempts_priced(attempts: Collection[Attempt]) -> set[int]:
    """The ids of the attempts that have ended and whose whole cost is in the ledger. Read it in one snapshot."""
    zone = Organisation.current().zone
    stale = ((midnight(day, zone), midnight(day + DAY, zone)) for day in StaleDay.objects.values_list("day", flat=True))
    waiting = [*Change.objects.values_list("start", "end").distinct(), *stale, (priced_until(), None)]
    return {a.pk for a in attempts if a.state in ENDED and not any(_meets(a, interval) for interval in waiting)}


def _meets(attempt: Attempt, interval: Interval) -> bool:
    start, end = interval
    if attempt.start is None or attempt.end is None:
        return False
    return (start is None or start < attempt.end) and (end is None or end > attempt.start)


def _mark(intervals: Iterable[Interval], now: datetime) -> set[date]:
    zone = Organisation.current().zone
    today = day_of(now, zone)
    ranges = {(start and day_of(start, zone), day_of(min(end or now, now), zone)) for start, end in intervals}
    first = today if all(start == today for start, _ in ranges) else first_day(zone) or today
    stale = {day for start, end in ranges for day in days(max(start or first, first), end + DAY)}
    StaleDay.objects.bulk_create([StaleDay(day) for day in stale], ignore_conflicts=True)
    return stale


def first_day(zone: ZoneInfo) -> date | None:
    """The first day on which anything cost money, or was thought to."""
    moments = [
        *Host.objects.aggregate(Min("in_service"), Min("first_reading")).values(),
        *Rate.objects.filter(terms=Terms.COMMITTED).aggregate(Min("start")).values(),
        *Job.objects.aggregate(Min("start")).values(),
        *Egress.objects.aggregate(Min("time")).values(),
    ]
    posted = [*DayTotal.objects.aggregate(Min("day")).values(), *Adjustment.objects.aggregate(Min("day")).values()]
    return min([day_of(moment, zone) for moment in moments if moment] + [day for day in posted if day], default=None)
