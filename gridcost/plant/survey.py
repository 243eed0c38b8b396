"""Keeping the plant's days up to date. Surveying a day replaces its rows, so it is safe to do twice."""

from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from django.db.models import Max, Min
from django.utils import timezone

from gridcost.accounts.models import Organisation
from gridcost.clock import DAY, day_of
from gridcost.plant.days import meter_days_write, place_days_write
from gridcost.plant.events import events_write, shares_write
from gridcost.plant.layout import Layout
from gridcost.plant.models import Survey, Unsurveyed
from gridcost.plant.staleness import first_live_day, settings_note
from gridcost.storage import locked, snapshot

_HOST_DAYS = 10_000  # Surveyed at once, which bounds memory.
# Today is never done. Resting for twenty times as long as it took keeps it to a twentieth of a core.
_REST, _LONGEST_REST = 20, timedelta(minutes=5)


def survey(*, wait: bool = True) -> None:
    """Survey every day that waits, the latest first. Without `wait`, today may be resting, or another be at it."""
    with locked("survey", wait=wait) as held:
        if held:
            zone, layout = Organisation.current().zone, Layout()
            state = settings_note(layout, zone)
            if wait:
                state.rests_until = timezone.now()
            done_today = False
            while run := _next_run(state, zone, done_today=done_today):
                started = timezone.now()
                _run_survey(run, layout, zone)
                if run[-1] >= first_live_day(started, zone):
                    _rest(state, timezone.now() - started)
                    done_today = True


def _next_run(state: Survey, zone: ZoneInfo, *, done_today: bool) -> list[date]:
    """The latest consecutive days that wait. Today has another turn only while earlier days are being worked off."""
    now = timezone.now()
    marked = Unsurveyed.objects.filter(day__lte=day_of(now, zone)).values_list("day", flat=True).distinct()
    live = {day for day in marked if day >= first_live_day(now, zone)}
    earlier = set(marked) - live
    if live and now >= state.rests_until and (earlier or not done_today):
        return sorted(live)
    run = [max(earlier)] if earlier else []
    while run and run[0] - DAY in earlier and len(run) * len(state.places) < _HOST_DAYS:
        run.insert(0, run[0] - DAY)
    return run


@snapshot()
def _run_survey(run: list[date], layout: Layout, zone: ZoneInfo) -> None:
    marks = Unsurveyed.objects.filter(day__in=run)
    unread = marks.exclude(read_from=None).aggregate(start=Min("read_from"), last=Max("day"))
    start: datetime | None = unread["start"]
    if start:
        events_write(meter_days_write(start, unread["last"], layout, zone))
    place_days_write(run, layout, zone)
    shares_write(run, zone)
    marks.delete()


def _rest(state: Survey, taken: timedelta) -> None:
    state.rests_until = timezone.now() + min(taken * _REST, _LONGEST_REST)
    state.save(update_fields=["rests_until"])
