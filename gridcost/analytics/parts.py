"""Which of a run's epochs were lost, and what each part of its cost came to. Pure."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from math import inf
from statistics import median
from typing import NamedTuple

from gridcost.jobs.models import INTERRUPTIONS, Attempt, Epoch, Source, State
from gridcost.money import split

# The parts of a job's cost, which add up to all of it.
PARTS = {
    "productive": "Productive epochs",
    "start_up": "Start-up",
    "gaps": "Checkpoints and other gaps",
    "lost": "Lost work",
    "throttling": "Throttling",
    "stalls": "Transfer stalls",
    "egress": "Egress",
}


class EpochRow(NamedTuple):
    """An `Epoch` where there are too many to make models of."""

    pk: int
    job_id: int
    number: int
    start: datetime
    end: datetime | None
    interval: bool
    steps: int | None
    samples: int | None
    tokens: int | None
    transfer_seconds: float | None


class AttemptRow(NamedTuple):
    """Likewise an `Attempt`, with what it held."""

    pk: int
    source: int
    state: str
    reason: str
    start: datetime
    end: datetime
    chips: float
    cores: float

    @property
    def size(self) -> float:
        return round(self.chips or self.cores, 6)


Epochs = Sequence[Epoch | EpochRow]  # Of one job, in order of their start.
Charge = tuple[int, int, bool, int]  # An attempt's id, an epoch's, whether it is for the gap after it, and micros.


class Slowdown(NamedTuple):
    throttled_seconds: float = 0
    transfer_seconds: float = 0


def lost_epochs(epochs: Epochs, running_since: datetime | None = None) -> set[int]:
    """Their ids. Of an epoch's runs only the last completed one counts. The one that is under way is not lost yet."""
    kept = set({epoch.number: epoch.pk for epoch in epochs if epoch.end and not epoch.interval}.values())
    if epochs and running_since and epochs[-1].start >= running_since:
        kept.add(epochs[-1].pk)
    # Intervals are cut at checkpoints, so a job that goes back to a step repeats every interval from that step on.
    resumed_at = inf
    for epoch in reversed(epochs):
        if epoch.interval and epoch.number < resumed_at:
            kept.add(epoch.pk)
            resumed_at = epoch.number
    return {epoch.pk for epoch in epochs} - kept


def cut_short(attempts: Sequence[Attempt | AttemptRow]) -> set[int]:
    """The ids of those, of one job's in order, that lost whatever they did after their last epoch.

    One that the dispatcher asked to stop spent that time on its checkpoint, unless it failed.
    """
    return {
        each.pk
        for each in attempts
        if each is not attempts[-1] or each.state in (State.FAILED, State.CANCELLED)
        if not (each.source == Source.DISPATCHER and each.state == State.CANCELLED and each.reason in INTERRUPTIONS)
    }


def parts_of(
    amount: int,
    egress: int,
    epochs: Epochs,
    charges: Sequence[Charge],
    *,
    lost: Collection[int],
    interrupted: Collection[int],
    slowdowns: Mapping[int, Slowdown],
) -> dict[str, int]:
    """By the keys of `PARTS`. `lost` and `slowdowns` are by epoch, and `interrupted` has the ids of attempts."""
    parts = dict.fromkeys(PARTS, 0) | {"egress": egress}
    last_epoch = _last_epochs(epochs, charges) if interrupted else {}
    kept: dict[int, int] = defaultdict(int)
    for attempt, epoch, after, micros in charges:
        if after:
            parts["lost" if attempt in interrupted and last_epoch[attempt] == epoch else "gaps"] += micros
        elif epoch in lost:
            parts["lost"] += micros
        else:
            kept[epoch] += micros
    for epoch, to_heat, to_transfers in _excess_shares(epochs, lost, slowdowns) if slowdowns else ():
        kept[epoch], throttling, stalls = split(kept[epoch], [1 - to_heat - to_transfers, to_heat, to_transfers])
        parts["throttling"] += throttling
        parts["stalls"] += stalls
    parts["productive"] = sum(kept.values())
    parts["start_up"] = amount - sum(parts.values())
    return parts


def _last_epochs(epochs: Epochs, charges: Sequence[Charge]) -> dict[int, int]:
    """By attempt."""
    order = {epoch.pk: index for index, epoch in enumerate(epochs)}
    return {attempt: epoch for attempt, epoch, _, _ in sorted(charges, key=lambda charge: order[charge[1]])}


def _excess_shares(
    epochs: Epochs, lost: Collection[int], slowdowns: Mapping[int, Slowdown]
) -> Iterator[tuple[int, float, float]]:
    """Each kept epoch that was slowed, with the shares of it that throttling and transfers added.

    A throttled chip still works, and transfers overlap with compute, so their lengths are only upper bounds. What
    counts is the time by which the epoch outlasted the run's median one that was not throttled. If every epoch was,
    the whole throttled time counts.
    """
    kept = {e.pk: (e.end - e.start).total_seconds() for e in epochs if e.end and e.end > e.start and e.pk not in lost}
    cool = [seconds for pk, seconds in kept.items() if not slowdowns.get(pk, Slowdown()).throttled_seconds]
    usual = median(cool) if cool else None
    for pk in kept.keys() & slowdowns.keys():
        seconds, (throttled, transferring) = kept[pk], slowdowns[pk]
        excess = min(throttled, seconds) if usual is None else max(seconds - usual, 0)
        to_heat = min(throttled, excess)
        if excess:
            yield pk, to_heat / seconds, min(transferring, excess - to_heat) / seconds
