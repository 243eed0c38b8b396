"""Egress that hosts' own meters counted, put down to the jobs that were there."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from gridcost.jobs.models import Attempt, Source
from gridcost.ledger.model.egress import Transfer
from gridcost.ledger.model.inputs import Claim, Fleet, Payer
from gridcost.ledger.model.rates import Window
from gridcost.money import split
from gridcost.storage import among
from telemetry.draw import Egress
from telemetry.meters import Quantity
from telemetry.selectors import egress_read, hosts_metering

_NOBODY = Payer("")


def metered_transfers(fleet: Fleet, claims: Sequence[Claim], window: Window) -> Iterator[tuple[str, str, Transfer]]:
    """Each with its site and destination. They go back to the start of the month, whose tiers they have filled."""
    on_host: dict[str, list[Claim]] = {
        host: [] for host in hosts_metering(Quantity.EGRESS_BYTES) & fleet.machines.keys()
    }
    for claim in claims:
        if claim.host in on_host:
            on_host[claim.host].append(claim)
    ids = {claim.payer.attempt for held in on_host.values() for claim in held if claim.payer.attempt}
    attempts = {each.pk: each for each in Attempt.objects.filter(pk__in=among(ids))} if ids else {}
    edges = {}
    for host, held in on_host.items():
        periods = window.periods(ms for claim in held for ms in (claim.start_ms, claim.end_ms))
        edges[host] = sorted({window.month_start_ms, *(period.start_ms for period in periods), window.end_ms})
    for meter in egress_read({host: np.array(instants) for host, instants in edges.items()}):
        senders = [claim for claim in on_host[meter.host] if _may_send(claim, meter, attempts)]
        sizes = np.diff(meter.sent_bytes.cumsum().round(), prepend=0).astype(int).tolist()
        for (start_ms, _), size in zip(pairwise(edges[meter.host]), sizes, strict=True):
            for payer, share in _shares(size, [c for c in senders if c.start_ms <= start_ms < c.end_ms]):
                yield fleet.machines[meter.host].place.site, meter.destination, Transfer(start_ms, payer, share)


def _may_send(claim: Claim, meter: Egress, attempts: Mapping[Any, Attempt]) -> bool:
    if meter.pod:
        return claim.payer.job in (meter.pod, f"{meter.namespace}/{meter.pod}") or _ran(
            attempts[claim.payer.attempt], meter
        )
    return meter.device is None or not claim.devices or meter.device in claim.devices


def _ran(attempt: Attempt, meter: Egress) -> bool:
    """Whether the pod is the attempt's, under whatever name its job goes. The dispatcher's are named after it."""
    if attempt.cluster and meter.namespace not in ("", attempt.cluster):
        return False
    is_dispatched = attempt.source == Source.DISPATCHER
    return meter.pod == attempt.engine_id or (is_dispatched and meter.pod.startswith(f"{attempt.engine_id}-"))


def _shares(size: int, claims: Sequence[Claim]) -> Iterator[tuple[Payer, int]]:
    """Jobs that share a meter share its bytes by their chips or, if none has any, by their cores."""
    weights: dict[Payer, float] = defaultdict(float)
    any_chips = any(claim.chips for claim in claims)
    for claim in claims:
        weights[claim.payer._replace(attempt=None)] += claim.chips if any_chips else claim.cores
    if not any(weights.values()):
        weights = {_NOBODY: 1}
    return ((payer, part) for payer, part in zip(weights, split(size, list(weights.values())), strict=True) if part)
