"""Thermal events as rows, and the part of each that lay under each job."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from django.db.models import Sum
from django.db.models.functions import Coalesce

from gridcost.clock import DAY, day_of, days, from_ms, midnight, to_ms
from gridcost.jobs.models import Holding
from gridcost.ledger.corrections import entries_for
from gridcost.ledger.figures import DUST
from gridcost.ledger.model.charges import Component
from gridcost.plant.days import Heard
from gridcost.plant.models import HeatEvent, HeatShare
from gridcost.storage import copy_rows
from telemetry.draw import ThermalEvent
from telemetry.selectors import events_merged

_STRETCH = ("host", "device", "kind", "start", "end")


class _Held(NamedTuple):
    job_id: int
    job: str
    start: datetime
    end: datetime
    devices: list[int]
    chips: float
    host_chips: int

    def share_of(self, device: int) -> float:
        """A job that does not name its devices may have held any of the host's."""
        if self.devices:
            return self.chips / len(self.devices) if device in self.devices else 0
        return self.chips / max(self.host_chips, self.chips)


def events_write(heard: Heard) -> None:
    """Replace what lies of the hosts' events in the time that was read, and join it to what lies around that."""
    old = HeatEvent.objects.filter(
        host__among=heard.events, end__gte=from_ms(heard.start_ms), start__lte=from_ms(heard.end_ms)
    )
    pieces = [piece for found in heard.events.values() for piece in found]
    for host, device, kind, start, end, peak in old.values_list(*_STRETCH, "peak_celsius"):
        pieces += _outside(ThermalEvent(host, device, to_ms(start), to_ms(end), kind, peak), heard)
    old.delete()
    rows = (
        (e.host, e.device, e.kind, from_ms(e.start_ms), from_ms(e.end_ms), e.peak_celsius)
        for e in events_merged(pieces)
    )
    copy_rows(HeatEvent, (*_STRETCH, "peak_celsius"), rows)


def shares_write(run: Sequence[date], zone: ZoneInfo) -> None:
    """For consecutive days."""
    start, end = midnight(run[0], zone), midnight(run[-1] + DAY, zone)
    HeatShare.objects.filter(day__in=run).delete()
    if not (events := list(HeatEvent.objects.filter(end__gte=start, start__lt=end))):
        return
    held = _holdings({event.host for event in events}, start, end)
    parts = [part for event in events for part in _parts(event, held[event.host], start, end, zone)]
    rates = _micros_per_chip_hour(run, {holder.job for _, holder, *_ in parts})

    def row(event: HeatEvent, holder: _Held, day: date, first: datetime, last: datetime) -> tuple[Any, ...]:
        rate, chip_hours = (
            rates.get((day, holder.job)),
            holder.share_of(event.device) * (last - first).total_seconds() / 3600,
        )
        amount = None if rate is None else round(rate * chip_hours)
        return event.host, event.device, event.kind, first, last, day, holder.job_id, amount

    copy_rows(HeatShare, (*_STRETCH, "day", "job_id", "amount"), [row(*part) for part in parts])


def _outside(event: ThermalEvent, heard: Heard) -> Iterator[ThermalEvent]:
    if event.start_ms < heard.start_ms:
        yield replace(event, end_ms=min(event.end_ms, heard.start_ms))
    if event.end_ms > heard.end_ms or event.start_ms == heard.end_ms:
        yield replace(event, start_ms=max(event.start_ms, heard.end_ms))


def _holdings(hosts: set[str], start: datetime, end: datetime) -> dict[str, list[_Held]]:
    holdings = Holding.objects.filter(
        host__name__among=hosts, attempt__start__lt=end, attempt__end__gt=start, chips__gt=0
    )
    of_attempt = ("attempt__job", "attempt__job__name", "attempt__start", "attempt__end")
    held = defaultdict(list)
    for host, *fields in holdings.values_list("host__name", *of_attempt, "devices", "chips", "host__chips"):
        held[host].append(_Held(*fields))
    return held


def _parts(
    event: HeatEvent, held: Iterable[_Held], start: datetime, end: datetime, zone: ZoneInfo
) -> Iterator[tuple[HeatEvent, _Held, date, datetime, datetime]]:
    """An event of one sample has no length, and still belongs to whoever held the device then."""
    for holder in held:
        if event.start < holder.end and holder.start <= event.end and holder.share_of(event.device):
            first, last = max(event.start, holder.start, start), min(event.end, holder.end, end)
            for day in days(day_of(first, zone), day_of(last, zone) + DAY):
                low, high = max(first, midnight(day, zone)), min(last, midnight(day + DAY, zone))
                if low < high or event.start == event.end:
                    yield event, holder, day, low, high


def _micros_per_chip_hour(run: Sequence[date], jobs: set[str]) -> dict[tuple[date, str], float]:
    """What each job paid on each day for a chip and its energy, if all of that has a price."""
    entries = entries_for(run).exclude(job="").filter(job__in=jobs).exclude(component=Component.EGRESS)
    sums = entries.values_list(Coalesce("corrects", "day"), "job").annotate(
        Sum("amount"), Sum("chip_hours"), unpriced=Sum("unpriced_chip_hours") + Sum("unpriced_kwh")
    )
    return {(day, job): int(amount) / hours for day, job, amount, hours, unpriced in sums if hours > DUST > unpriced}
