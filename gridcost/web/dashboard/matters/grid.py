"""Matters of the queue, the racks and the data."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.module_loading import import_string

from gridcost.accounts.models import Team
from gridcost.analytics.wording import counted
from gridcost.clock import DAY
from gridcost.plant.selectors import racks_in_trouble
from gridcost.plant.standings import Trouble
from gridcost.web import periods
from gridcost.web.addresses import address
from gridcost.web.dashboard.matters.matter import Matter
from gridcost.web.formats import duration, number, percent
from gridcost.web.monitoring.health import problems
from gridcost.web.monitoring.racks import rack_urls

LONG_WAIT = timedelta(hours=1)
_TROUBLES = {
    Trouble.THROTTLED: ("bad", "has been throttling"),
    Trouble.OVER_LIMIT: ("bad", "went over its power limit"),
    Trouble.HOT: ("warn", "is running hot"),
    Trouble.NEAR_LIMIT: ("warn", "is near its power limit"),
}


def waiting(team: Team | None, now: datetime) -> Iterator[Matter]:
    for obstacle, jobs, since in import_string(settings.BACKLOG)(team).held_up:
        if obstacle.needs_someone or now - since > LONG_WAIT:
            title = f"{counted(jobs, 'job')} waiting for {obstacle.label}"
            detail = f"For up to {duration((now - since).total_seconds())}. {obstacle.advice}"
            url = address(reverse("queue"), {"for": obstacle.value})
            yield Matter("warn" if obstacle.needs_someone else "info", title, detail, url)


def racks() -> Iterator[Matter]:
    today = timezone.localdate()
    url_of = rack_urls(periods.Period(today - DAY, today + DAY))
    for each in racks_in_trouble(today):
        (site, rack), (tone, trouble) = each.place, _TROUBLES[each.troubles[0]]
        name = f"{f'Rack {rack}' if rack else 'A host'}{f' in {site}' if site else ''}"
        peaks = [
            each.celsius and f"{number(each.celsius, 0)} °C",
            each.load and f"{percent(each.load)} of its power limit",
        ]
        reached = " and ".join(peak for peak in peaks if peak)
        yield Matter(
            tone, f"{name} {trouble}", reached and f"Since yesterday it reached {reached}.", url_of(each.place)
        )


def data(now: datetime) -> Iterator[Matter]:
    found, url = problems(now), reverse("data-health")
    if found.stalled_samples:
        yield Matter("bad", "Telemetry is piling up", "Nothing is lost. Check that its worker is running.", url)
    if failing := found.failing_collectors:
        yield Matter("warn", f"{counted(len(failing), 'collector')} failing", ", ".join(failing[:5]), url)
    if found.silent_hosts:
        yield Matter("warn", f"{counted(found.silent_hosts, 'host')} gone silent", "Energy is being estimated.", url)
    if found.unpriced_hosts:
        yield Matter("warn", f"{counted(found.unpriced_hosts, 'host')} with no price", "Totals are too low.", url)
