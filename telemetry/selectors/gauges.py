"""Readings as they came, for charts and for headroom. `kind` is "host", "rack" or "site"."""

from collections.abc import Collection, Iterator, Mapping
from operator import itemgetter
from typing import NamedTuple

from telemetry.meters import Quantity, slot_device
from telemetry.models import Subject
from telemetry.samples import Series
from telemetry.store.days import by_shard
from telemetry.store.latest import Latest
from telemetry.store.reader import Reader
from telemetry.times import Interval


class Gauge(NamedTuple):
    subject: str
    device: int | None
    labels: Mapping[str, str]
    """What tells this meter from the subject's others, such as an outlet. Those of one `family` add up."""
    series: Series


class Reading(NamedTuple):
    subject: str
    device: int | None
    time_ms: int
    value: float


def gauges_read(
    names: Collection[str] | None, quantity: Quantity, start_ms: int, end_ms: int, kind: str = "host"
) -> Iterator[Gauge]:
    """Each meter's raw samples in a window. One subject's are in memory at once."""
    for reader, subjects in by_shard(names, kind):
        for subject in subjects:
            yield from _gauges(reader, subject, quantity, start_ms, end_ms)


def gauges_sampled(
    windows: Mapping[str, Collection[Interval]], quantity: Quantity
) -> Iterator[tuple[str, Interval, list[Gauge]]]:
    """As `gauges_read`, in each of many windows of each host. A host that has sent nothing is left out."""
    for reader, subjects in by_shard(windows):
        # In order of time, since a reader keeps the fresh samples that it loaded last.
        wanted = sorted(((window, each) for each in subjects for window in windows[each.name]), key=itemgetter(0))
        for window, subject in wanted:
            yield subject.name, window, list(_gauges(reader, subject, quantity, *window))


def _gauges(reader: Reader, subject: Subject, quantity: Quantity, start_ms: int, end_ms: int) -> Iterator[Gauge]:
    for key, series in reader.series(subject.pk, quantity, start_ms, end_ms).items():
        if len((inside := series.within(start_ms, end_ms - 1)).times):
            device, labels, _ = reader.details(key)
            yield Gauge(subject.name, device, labels, inside)


def latest_readings(quantity: Quantity, since_ms: int, kind: str = "host") -> list[Reading]:
    """The latest value for each subject and device heard from since then. It reads no stored samples.

    Meters that add up are added. Where there are several ways to tell, the highest is given.
    """
    latest, names = Latest(), dict(Subject.objects.filter(kind=kind).values_list("pk", "name"))
    times = latest.times(quantity, since_ms)
    return [
        Reading(names[subject], slot_device(slot), int(times[subject, slot]), value)
        for (subject, slot), value in sorted(latest.values(quantity, since_ms).items())
        if subject in names
    ]
