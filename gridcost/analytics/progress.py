"""A run's cost as it went: by unit of work, so far, and still to come. Pure."""

from collections.abc import Sequence
from fractions import Fraction
from statistics import median
from typing import NamedTuple

from gridcost.analytics.results import per
from gridcost.analytics.runs import EpochRun, Run
from gridcost.jobs.models import Source, State
from gridcost.money import split

UNITS = ("epochs", "steps", "samples", "tokens")
# Prices and speeds drift, so the epochs to come are taken to cost what the latest did.
_LATEST = 10


class Finish(NamedTuple):
    epochs: int  # Still to complete.
    cost: int  # If nothing more is lost.
    all_in: int  # If start-up, gaps and lost work go on in the same proportion.
    seconds: float


def work_of(run: EpochRun, unit: str) -> int:
    """How many of one of `UNITS` it did. One that did not say did none."""
    return int(not run.epoch.interval) if unit == "epochs" else getattr(run.epoch, unit) or 0


def units_of(run: Run) -> list[str]:
    """Those in which every completed stretch of it was counted."""
    kept = [each for each in run.epochs if each.productive]
    return [unit for unit in UNITS if kept and all(work_of(each, unit) for each in kept)]


def all_in(run: Run, unit: str, lot: int = 1) -> int | None:
    """The whole cost, for each `lot` of the work that was kept. One token costs too little to write in micros."""
    done = sum(work_of(each, unit) for each in run.epochs if each.productive)
    if unit not in units_of(run) or all(attempt.source == Source.CLIENT for attempt in run.attempts):
        return None
    return per(run.figures, Fraction(done, lot))


def spent_by_epoch(run: Run) -> list[int]:
    """What the run had cost by the end of each of `run.epochs`, egress apart."""
    start_up, spent, totals = _start_up(run), 0, []
    for each in run.epochs:
        totals.append(spent := spent + start_up.pop(each.attempt, 0) + each.components.total())
        spent += each.gap_cost
    return totals


def to_finish(run: Run, planned_epochs: int) -> Finish | None:
    """For a run with a priced epoch. The epoch under way counts whole, less what it has cost so far."""
    latest = [each for each in run.epochs if each.productive and not each.epoch.interval][-_LATEST:]
    costs = [each.cost for each in latest if each.cost is not None]
    # A job may begin from another's checkpoint, so its first epoch need not be the first.
    before = max(min((each.epoch.number for each in run.epochs), default=1) - 1, 0)
    left = planned_epochs - before - run.epochs_completed
    if not (costs and run.parts) or run.figures.unpriced or left <= 0:
        return None
    under_way = sum(each.components.total() for each in run.epochs if not (each.lost or each.epoch.end))
    cost = max(round(left * median(costs)) - under_way - run.since_last_epoch, 0)
    kept = sum(each.components.total() for each in run.epochs if not each.lost)
    overhead = max((run.figures.amount - run.since_last_epoch) / kept, 1) if kept > 0 else 1
    return Finish(left, cost, round(cost * overhead), left * median(each.seconds or 0 for each in latest))


def usual_epochs(runs: Sequence[Run]) -> int | None:
    """How many the runs that succeeded took."""
    counts = [run.epochs_completed for run in runs if run.job.state == State.SUCCEEDED and run.epochs_completed]
    return round(median(counts)) if counts else None


def _start_up(run: Run) -> dict[int | None, int]:
    """By attempt: the run's start-up, shared by how long each took to reach an epoch. One that never did adds its
    whole time to the next that did.
    """
    first = {each.attempt: each.epoch.start for each in reversed(run.epochs)}
    seconds: dict[int | None, float] = {}
    waited = 0.0
    for number, attempt in enumerate(run.attempts, 1):
        assert attempt.start
        assert attempt.end
        waited += max((first.get(number, attempt.end) - attempt.start).total_seconds(), 0)
        if number in first:
            seconds[number], waited = waited, 0
    if not (run.parts and any(seconds.values())):
        return {}
    *shares, _ = split(run.parts["start_up"], [*seconds.values(), waited])
    return dict(zip(seconds, shares, strict=True))
