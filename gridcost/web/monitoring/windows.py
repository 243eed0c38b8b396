"""From the days that people name to the instants that telemetry counts in."""

from datetime import date
from zoneinfo import ZoneInfo

from django.http import HttpRequest
from django.utils import timezone

from gridcost.clock import midnight, to_ms
from gridcost.plant.selectors import last_day, survey_pending
from gridcost.plant.staleness import first_live_day
from gridcost.web import periods
from gridcost.web.periods import Period
from gridcost.web.scope import PeriodForm


def instant_of(day: date, zone: ZoneInfo) -> int:
    """Its midnight, or now if that is still to come."""
    return to_ms(min(midnight(day, zone), timezone.now()))


def window_of(period: Period, zone: ZoneInfo) -> tuple[int, int]:
    return instant_of(period.start, zone), instant_of(period.end, zone)


def period_of(request: HttpRequest) -> Period:
    """The one asked for; or the last 30 days; or, if they have no readings, the last month that has."""
    if asked := PeriodForm(request.GET).period():
        return asked
    recent, last = periods.recent(timezone.localdate()), last_day()
    return periods.month(last) if last and last < recent.start else recent


def is_pending(period: Period) -> bool:
    """Whether readings from before today are not yet in the period's figures. Today's latest never are."""
    live = first_live_day(timezone.now(), ZoneInfo(timezone.get_current_timezone_name()))
    return survey_pending(period.start, min(period.end, live))
