"""How busy jobs kept the chips that they held."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from django.db.models import F, Q, QuerySet
from numpy.typing import NDArray

from gridcost.analytics.savings.work import fully_priced
from gridcost.clock import HOUR_MS, to_ms
from gridcost.jobs.models import Holding, Job
from gridcost.storage import among, batches
from telemetry.meters import Quantity
from telemetry.selectors import gauges_sampled
from telemetry.selectors.gauges import Gauge
from telemetry.times import Interval

# Utilisation is in raw samples alone, which are slow to read. So the costliest jobs are sampled.
MOST_JOBS = 100
_WINDOWS = 4
_WIDTHS_MS = (HOUR_MS // 4, HOUR_MS)  # The wider is for readings that are an hour apart.


class Activity(NamedTuple):
    busy: float  # The mean, from 0 to 1.
    readings: int
    host: str


class _Stay(NamedTuple):
    length_ms: int
    host: str
    start_ms: int
    devices: Sequence[int]
    job: int

    @property
    def windows(self) -> list[list[Interval]]:
        """All of a short attempt, or else the middle of each quarter: for each, the narrow window and then the wide."""
        quarter = self.length_ms // _WINDOWS
        middles = (self.start_ms + index * quarter + quarter // 2 for index in range(_WINDOWS))
        widths = sorted({min(quarter, ms) for ms in _WIDTHS_MS})
        return [[(middle - width // 2, middle - width // 2 + width) for width in widths] for middle in middles]


def activity_of(jobs: QuerySet[Job]) -> dict[int, Activity]:
    """By job id, on one host of its longest attempt. A job whose own devices report no utilisation is absent."""
    held = Holding.objects.filter(
        ~Q(devices=[]) | Q(chips__gte=F("host__chips")),  # Otherwise the readings may be another job's.
        attempt__start__isnull=False,
        host__first_reading__isnull=False,
        chips__gte=1,
    )
    found = held.filter(attempt__job__in=_costliest(jobs, held)).values_list(
        "attempt__job", "host__name", "devices", "attempt__start", "attempt__end"
    )
    stays = [
        _Stay(to_ms(end) - to_ms(start), host, to_ms(start), devices, job)
        for job, host, devices, start, end in found
        if start and end
    ]
    longest = {stay.job: stay for stay in sorted(stays)}
    windows: defaultdict[str, set[Interval]] = defaultdict(set)
    for stay in longest.values():
        windows[stay.host].update(tries[-1] for tries in stay.windows)
    read = {(host, window): gauges for host, window, gauges in gauges_sampled(windows, Quantity.UTILIZATION_PERCENT)}
    return {job: activity for job, stay in longest.items() if (activity := _sampled(stay, read))}


def _costliest(jobs: QuerySet[Job], held: QuerySet[Holding]) -> list[int]:
    """The ids of those that have any of these holdings."""
    # Adding nothing keeps PostgreSQL from walking the amounts of all time in search of this period's.
    ranked = jobs.filter(fully_priced("total__")).order_by(-(F("total__amount") + 0), "pk").values_list("pk", flat=True)
    found: list[int] = []
    for ids in batches(list(ranked), 20 * MOST_JOBS):
        watched = set(held.filter(attempt__job__in=among(ids)).values_list("attempt__job", flat=True))
        found += [pk for pk in ids if pk in watched]
        if len(found) >= MOST_JOBS:
            break
    return found[:MOST_JOBS]


def _sampled(stay: _Stay, read: Mapping[tuple[str, Interval], list[Gauge]]) -> Activity | None:
    """Readings must be there throughout."""
    means, readings = [], 0
    for tries in stay.windows:
        gauges = read.get((stay.host, tries[-1]), [])
        if not (own := next(filter(None, (_readings(gauges, stay.devices, *window) for window in tries)), None)):
            return None
        means.append(fmean(values.mean() for values in own))
        readings += sum(map(len, own))
    return Activity(fmean(means) / 100, readings, stay.host)


def _readings(gauges: list[Gauge], devices: Sequence[int], start_ms: int, end_ms: int) -> list[NDArray[np.float64]]:
    own = (g.series for g in gauges if g.device is not None and (not devices or g.device in devices))
    return [values for series in own if len(values := series.within(start_ms, end_ms - 1).values)]
