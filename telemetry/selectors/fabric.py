"""The health of the network under a job: throughput, loss, and TPU Sync's transfers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import inf

import numpy as np

from telemetry.meters import LAST_WATCHED, Quantity
from telemetry.sheets import Sheet
from telemetry.store.days import by_shard
from telemetry.store.measure import counted
from telemetry.times import DAY_MS, SECOND_MS, Interval, united

_QUANTITIES = [quantity for quantity in Quantity if quantity > LAST_WATCHED]
_WINDOW_MS = 7 * DAY_MS  # Read at once, which bounds memory.


@dataclass(frozen=True)
class Transfers:
    """Of one kind: kv_cache, weights, weights_broadcast, peer_to_peer, host_to_device or device_to_host."""

    kind: str
    bytes: float | None
    count: float | None
    failures: float | None
    seconds: float | None
    """Summed over transfers, which overlap each other and compute. So it is the most that they can have stalled."""
    p99_seconds: float | None


@dataclass(frozen=True)
class Fabric:
    """Totals over the hosts' physical interfaces. None means that no exporter reported it."""

    sent_bytes: float | None
    received_bytes: float | None
    sent_bytes_per_second: float | None
    """By all the hosts together, over the time that any was held."""
    packet_loss: float | None
    """Dropped and faulty packets, as a share of all."""
    transfers: list[Transfers]


def fabric_read(holdings: Iterable[tuple[str, int, int]]) -> Fabric:
    """For hosts, each with a start and an end. Counters are the whole host's, and expire with raw samples."""
    held: defaultdict[str, list[Interval]] = defaultdict(list)
    for host, start_ms, end_ms in holdings:
        held[host].append((start_ms, end_ms))
    totals: dict[tuple[Quantity, str], float] = {}
    buckets: defaultdict[str, defaultdict[float, float]] = defaultdict(lambda: defaultdict(float))
    for quantity, labels, increase in _increases(held):
        kind = labels.get("transfer", "")
        totals[quantity, kind] = totals.get((quantity, kind), 0.0) + increase
        if quantity is Quantity.TRANSFER_BUCKETS:
            buckets[kind][float(labels["le"])] += increase
    seconds = sum(end - start for start, end in united(span for spans in held.values() for span in spans)) / SECOND_MS
    sent, packets, lost = (totals.get((q, "")) for q in (Quantity.SENT_BYTES, Quantity.PACKETS, Quantity.LOST_PACKETS))
    return Fabric(
        sent_bytes=sent,
        received_bytes=totals.get((Quantity.RECEIVED_BYTES, "")),
        sent_bytes_per_second=None if sent is None else sent / seconds,
        packet_loss=lost / (packets + lost) if packets and lost is not None else None,
        transfers=[
            Transfers(
                kind,
                bytes=totals.get((Quantity.TRANSFER_BYTES, kind)),
                count=buckets[kind].get(inf),
                failures=totals.get((Quantity.TRANSFER_FAILURES, kind)),
                seconds=totals.get((Quantity.TRANSFER_SECONDS, kind)),
                p99_seconds=_p99_seconds(buckets[kind]),
            )
            for kind in sorted({kind for _, kind in totals if kind})
        ],
    )


def _increases(held: dict[str, list[Interval]]) -> Iterator[tuple[Quantity, Mapping[str, str], float]]:
    for reader, hosts in by_shard(held):
        windows = [
            (first, min(end, first + _WINDOW_MS), host.pk)
            for host in hosts
            for start, end in united(held[host.name])
            for first in range(start, end, _WINDOW_MS)
        ]
        for start, end, host in sorted(windows):
            for quantity in _QUANTITIES:
                for key, series in reader.series(host, quantity, start, end).items():
                    details = reader.details(key)
                    amounts = Sheet.measured({key: [[counted(series, details)]]}, np.array([start, end])).amounts
                    if not np.isnan(amounts).all():
                        yield quantity, details.labels, float(np.nansum(amounts))


def _p99_seconds(counts_by_bound_ms: dict[float, float]) -> float | None:
    """As Prometheus reckons it: straight within a bucket, and never past the last finite bound."""
    total = counts_by_bound_ms.get(inf)
    bounds = sorted(bound for bound in counts_by_bound_ms if bound < inf)
    if not total or not bounds:
        return None
    counts = np.maximum.accumulate([0, *map(counts_by_bound_ms.__getitem__, bounds)])
    return float(np.interp(0.99 * total, counts, [0, *bounds])) / SECOND_MS
