"""How much of an epoch's time went to heat and to waiting for transfers."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import median

from gridcost.analytics.parts import Epochs, Slowdown
from gridcost.analytics.stays import Stay
from gridcost.clock import to_ms
from telemetry.meters import Quantity
from telemetry.selectors import fabric_read, hosts_metering

Span = tuple[int, int]

# Transfers are looked into only for epochs this many times as long as their run's median.
_SLOW = 1.05


def slowdowns_of(epochs: Mapping[int, Epochs], stays: Mapping[int, Sequence[Stay]]) -> dict[int, dict[int, Slowdown]]:
    """By job id, as both arguments are, and then by epoch id. An epoch that nothing slowed may be absent."""
    reporting = hosts_metering(Quantity.TRANSFER_SECONDS) if stays else set()
    slowdowns = {}
    for job, own in epochs.items():
        found = slowdowns[job] = _metered(own, stays[job], reporting) if job in stays else {}
        for epoch in own:
            # What a program says that it waited for transfers is closer than what its hosts' meters bound.
            if epoch.transfer_seconds:
                found[epoch.pk] = found.get(epoch.pk, Slowdown())._replace(transfer_seconds=epoch.transfer_seconds)
    return slowdowns


def throttled_spans(stays: Iterable[Stay]) -> list[Span]:
    """In order."""
    return sorted((each.start_ms, each.end_ms) for stay in stays for each in stay.events if each.kind == "throttled")


def _metered(epochs: Epochs, stays: Sequence[Stay], reporting: set[str]) -> dict[int, Slowdown]:
    throttled, metered = throttled_spans(stays), [stay for stay in stays if stay.host in reporting]
    if not (throttled or metered):
        return {}
    spans = {epoch.pk: (to_ms(epoch.start), to_ms(epoch.end)) for epoch in epochs if epoch.end}
    usual_ms = median(end - start for start, end in spans.values()) if spans else 0
    return {
        pk: Slowdown(
            _covered_ms(throttled, start_ms, end_ms) / 1000,
            _transfer_seconds(metered, start_ms, end_ms) if end_ms - start_ms > usual_ms * _SLOW else 0,
        )
        for pk, (start_ms, end_ms) in spans.items()
    }


def _transfer_seconds(stays: Sequence[Stay], start_ms: int, end_ms: int) -> float:
    during = [
        (s.host, max(s.start_ms, start_ms), min(s.end_ms, end_ms))
        for s in stays
        if s.start_ms < end_ms and s.end_ms > start_ms
    ]
    return sum(transfers.seconds or 0 for transfers in fabric_read(during).transfers) if during else 0


def _covered_ms(intervals: Iterable[Span], start_ms: int, end_ms: int) -> int:
    """Of sorted intervals. One slow chip holds up the whole job, so time in which several are throttled counts once."""
    covered = 0
    for start, end in intervals:
        if (end := min(end, end_ms)) > (start := max(start, start_ms)):
            covered, start_ms = covered + end - start, end
    return covered
