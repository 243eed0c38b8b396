"""How far the figures can be trusted: what each source has sent, and which hosts lack readings or a price."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from django.db.models import Exists, QuerySet
from django.utils import timezone

from gridcost.clock import from_ms, to_ms
from gridcost.exchange.kinds import kinds
from gridcost.fleet.models import Host
from gridcost.jobs.labels import SILENCE
from gridcost.ledger.selectors import Costs, costs
from gridcost.web.fleet_tables import all_hosts
from gridcost.web.monitoring.windows import window_of
from gridcost.web.periods import Period
from telemetry import models
from telemetry.collectors.models import Collector
from telemetry.intake.delivery import REASONS
from telemetry.selectors import backlog, sources_health
from telemetry.selectors.health import Backlog, SourceHealth


class Gap(NamedTuple):
    source: str
    start: datetime
    end: datetime
    seconds: float


class SetAside(NamedTuple):
    source: str
    reason: str
    explanation: str
    samples: int


class Source(NamedTuple):
    source: str
    state: str
    collector_id: int | None
    last_sample: datetime | None = None
    coverage: float | None = None
    stored: int = 0
    unknown: int = 0
    gaps: tuple[Gap, ...] = ()
    set_aside: tuple[SetAside, ...] = ()


@dataclass(frozen=True)
class Health:
    sources: list[Source]
    backlog: Backlog
    energy: Costs
    """By the period's days or months."""
    unpriced_hosts: QuerySet[Host]
    silent_hosts: QuerySet[Host]

    @property
    def measured_share(self) -> float | None:
        total = self.energy.total
        return total.measured_kwh / total.kwh if total.kwh > 0 else None


class Problems(NamedTuple):
    silent_hosts: int  # Owned, and last heard from within a week.
    unpriced_hosts: int
    failing_collectors: list[str]
    stalled_samples: int


_NEWS = timedelta(days=7)
_WORST_FIRST = ("failing", "silent", "starting", "sending", "paused", "imported")


def health_of(period: Period, zone: ZoneInfo) -> Health:
    now = timezone.now()
    collectors = {collector.source: collector for collector in Collector.objects.all()}
    sources = [_source(each, collectors.pop(each.name, None), now) for each in sources_health(*window_of(period, zone))]
    sources += [Source(name, _state(None, collector, now), collector.pk) for name, collector in collectors.items()]
    return Health(
        sources=sorted(sources, key=lambda source: _WORST_FIRST.index(source.state)),
        backlog=backlog(),
        energy=costs(*period, [period.grain]),
        unpriced_hosts=_unpriced_hosts(now),
        silent_hosts=_silent_hosts(now),
    )


def problems(now: datetime) -> Problems:
    """What someone should see to. Rented nodes come and go, and nothing is expected of a file."""
    lately = _silent_hosts(now).filter(last_reading__gte=now - _NEWS, purchase_price__isnull=False)
    senders = models.Source.objects.exclude(name__in=kinds())
    return Problems(
        silent_hosts=lately.filter(Exists(senders)).count(),
        unpriced_hosts=_unpriced_hosts(now).count(),
        failing_collectors=[each.name for each in Collector.objects.all() if each.state == "failing"],
        stalled_samples=stalled_samples(backlog(), now),
    )


def stalled_samples(waiting: Backlog, now: datetime) -> int:
    """All that wait to be folded, if any has for over five minutes."""
    return waiting.samples if waiting.oldest_ms and waiting.oldest_ms < to_ms(now - SILENCE) else 0


def _in_use(now: datetime) -> QuerySet[Any]:
    return all_hosts().filter(ignored=False).exclude(retired__lte=now)


def _unpriced_hosts(now: datetime) -> QuerySet[Host]:
    return _in_use(now).filter(is_priced=False).order_by("name")


def _silent_hosts(now: datetime) -> QuerySet[Host]:
    return _in_use(now).filter(last_reading__lt=now - 2 * SILENCE).order_by("-last_reading", "name")


def _source(heard: SourceHealth, collector: Collector | None, now: datetime) -> Source:
    name = heard.name
    is_file = name in kinds()  # Nothing is expected of a file between one import and the next.
    return Source(
        source=name,
        state="imported" if is_file else _state(heard, collector, now),
        collector_id=collector.pk if collector else None,
        last_sample=None if heard.last_sample_ms is None else from_ms(heard.last_sample_ms),
        coverage=None if is_file else heard.coverage,
        stored=heard.stored,
        unknown=heard.unknown,
        gaps=tuple(Gap(name, from_ms(a), from_ms(b), (b - a) / 1000) for a, b in heard.gaps if a < b and not is_file),
        set_aside=tuple(SetAside(name, reason, REASONS[reason], count) for reason, count in heard.set_aside.items()),
    )


def _state(heard: SourceHealth | None, collector: Collector | None, now: datetime) -> str:
    if collector and collector.state != "working":
        return collector.state
    return "sending" if heard and (heard.last_sample_ms or 0) >= to_ms(now - 2 * SILENCE) else "silent"
