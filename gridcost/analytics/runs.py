"""What a job's cost went on: its epochs, and everything that was not one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median

from gridcost.analytics.parts import Slowdown, cut_short, lost_epochs, parts_of
from gridcost.analytics.results import per
from gridcost.analytics.slowdowns import slowdowns_of
from gridcost.analytics.stays import stays_of
from gridcost.jobs.models import ENDED, Attempt, Epoch, Job, Source, State
from gridcost.ledger.figures import Totals
from gridcost.ledger.model.charges import Component
from gridcost.ledger.models import EpochCost, JobTotal


@dataclass
class EpochRun:
    """One run of one epoch."""

    epoch: Epoch
    attempt: int | None = None  # Counted from 1. None: it lies outside every attempt, and so has no cost.
    components: Counter[str] = field(default_factory=Counter)
    measured_kwh: float = 0
    estimated_kwh: float = 0
    gap_cost: int = 0  # Of the time from its end to whatever followed.
    unpriced: bool = False
    pending: bool = False  # The ledger has not yet priced the running attempt as far as this epoch's end.
    lost: bool = False  # It was interrupted, or had to be run again.
    slowdown: Slowdown = field(default_factory=Slowdown)

    @property
    def cost(self) -> int | None:
        return None if self.attempt is None or self.unpriced or self.pending else self.components.total()

    @property
    def kwh(self) -> float | None:
        return self.measured_kwh + self.estimated_kwh or None

    @property
    def seconds(self) -> float | None:
        return (self.epoch.end - self.epoch.start).total_seconds() if self.epoch.end else None

    @property
    def productive(self) -> bool:
        return self.epoch.end is not None and not self.lost


@dataclass(frozen=True)
class Run:
    """A job and its cost. Figures that need epochs, or a full price, are None without them."""

    job: Job
    attempts: list[Attempt]  # Those that started, in order.
    figures: Totals
    components: dict[str, int]
    overclaimed: bool
    epochs: list[EpochRun]
    parts: dict[str, int] | None  # By the keys of `PARTS`.

    @cached_property
    def _completed(self) -> list[EpochRun]:
        return [run for run in self.epochs if run.productive and not run.epoch.interval]

    @property
    def by_steps(self) -> bool:
        """It has no epochs, and reports intervals of its steps."""
        return bool(self.epochs) and self.epochs[0].epoch.interval

    @property
    def epochs_completed(self) -> int:
        return len(self._completed)

    @property
    def cost_per_epoch(self) -> int | None:
        """All-in: the whole cost over the distinct epochs that were completed."""
        described = any(attempt.source != Source.CLIENT for attempt in self.attempts)
        so_far = self.figures._replace(
            amount=self.figures.amount - sum(e.components.total() for e in self.epochs if e.pending)
        )
        return per(so_far, sum(not run.pending for run in self._completed)) if described else None

    @property
    def since_last_epoch(self) -> int:
        """What it has cost, while running, since then. An epoch that is only reported once it ends is in this."""
        return self.epochs[-1].gap_cost if self.epochs and self.epochs[-1].attempt == self._running else 0

    @property
    def _running(self) -> int:
        """The number of the attempt that is running, or 0."""
        return len(self.attempts) if self.attempts and self.attempts[-1].state == State.RUNNING else 0

    @property
    def lost_cost(self) -> int | None:
        return self.parts["lost"] if self.parts else None

    @cached_property
    def median_epoch_seconds(self) -> float | None:
        seconds = [epoch.seconds for epoch in self._completed if epoch.seconds is not None]
        return median(seconds) if seconds else None

    @cached_property
    def median_epoch_cost(self) -> int | None:
        """An epoch's own cost: that of its interval alone."""
        costs = [epoch.cost for epoch in self._completed if epoch.cost is not None]
        return round(median(costs)) if costs else None


def runs_of(jobs: Iterable[Job]) -> list[Run]:
    """The runs of these jobs, in a fixed number of queries."""
    jobs = list(jobs)
    totals = JobTotal.objects.in_bulk([job.pk for job in jobs])
    attempts, epochs, costs = defaultdict(list), defaultdict(list), defaultdict(list)
    for attempt in Attempt.objects.filter(job__in=jobs).exclude(start=None).select_related("pool").order_by("start"):
        attempts[attempt.job_id].append(attempt)
    for epoch in Epoch.objects.filter(job__in=jobs).order_by("start", "number"):
        epochs[epoch.job_id].append(epoch)
    job_of = {attempt.pk: attempt.job_id for found in attempts.values() for attempt in found}
    for cost in EpochCost.objects.filter(epoch_id__in=Epoch.objects.filter(job__in=jobs).values("pk")).order_by("day"):
        costs[job_of.get(cost.attempt_id)].append(cost)
    slowdowns = slowdowns_of(epochs, stays_of(epochs.keys()))
    return [
        _run(job, attempts[job.pk], totals.get(job.pk), epochs[job.pk], costs[job.pk], slowdowns.get(job.pk, {}))
        for job in jobs
    ]


def _run(
    job: Job,
    attempts: list[Attempt],
    total: JobTotal | None,
    reported: Sequence[Epoch],
    costs: Sequence[EpochCost],
    slowdowns: Mapping[int, Slowdown],
) -> Run:
    figures, components = (total.figures, total.components) if total else (Totals(), {})
    lost = lost_epochs(reported, attempts[-1].start if attempts and attempts[-1].state == State.RUNNING else None)
    epochs = [EpochRun(each, lost=each.pk in lost, slowdown=slowdowns.get(each.pk, Slowdown())) for each in reported]
    _charge(epochs, attempts, costs)
    if attempts and attempts[-1].state not in ENDED and attempts[-1].source != Source.FILE:
        _mark_pending(epochs, attempts[-1], costs)
    charges = [(cost.attempt_id, cost.epoch_id, cost.after, sum(cost.components.values())) for cost in costs]
    parts = parts_of(
        *(figures.amount, components.get(Component.EGRESS, 0), reported, charges),
        lost=lost,
        interrupted=cut_short(attempts),
        slowdowns=slowdowns,
    )
    ordered = {name.value: components[name] for name in Component if name in components}
    return Run(job, attempts, figures, ordered, bool(total and total.overclaimed), epochs, parts if epochs else None)


def _charge(epochs: Sequence[EpochRun], attempts: Sequence[Attempt], costs: Sequence[EpochCost]) -> None:
    numbers = {attempt.pk: number for number, attempt in enumerate(attempts, 1)}
    by_id = {run.epoch.pk: run for run in epochs}
    for cost in costs:
        if (run := by_id.get(cost.epoch_id)) and cost.after:
            run.gap_cost += sum(cost.components.values())
        elif run:
            run.attempt = numbers[cost.attempt_id]
            run.components.update(cost.components)
            run.measured_kwh += cost.measured_kwh
            run.estimated_kwh += cost.estimated_kwh
            run.unpriced |= cost.unpriced


def _mark_pending(epochs: Sequence[EpochRun], live: Attempt, costs: Sequence[EpochCost]) -> None:
    """Epochs are reported before they are priced. One is whole once something after it has a cost."""
    reached = {(cost.epoch_id, cost.after) for cost in costs}
    for run in reversed(epochs):
        if (run.epoch.pk, True) in reached or (live.start and run.epoch.start < live.start):
            return
        run.pending = True
        if (run.epoch.pk, False) in reached:
            return
