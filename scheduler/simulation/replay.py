"""A priced grid in simulated time. A subclass can give it weather: heat, or spot capacity that comes and goes."""

from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil, inf
from statistics import fmean

from scheduler.planner.decisions import Cause, Decision, Refuse, Start, Stop
from scheduler.planner.snapshot import HOUR_S, Job, Run, Snapshot, Stock, Use

Policy = Callable[[Snapshot], list[Decision]]
_INSTANT_S = 1e-3


@dataclass(frozen=True)
class Task:
    """A job as it is submitted, and what its epochs really take on each model."""

    job: Job
    epoch_s: Mapping[str, float]


@dataclass
class Outcome:
    """Money is micros. A job that did not finish has missed its deadline, if it had one."""

    full: float = 0
    marginal: float = 0
    starts: int = 0
    deadlines: int = 0
    missed: int = 0
    unfinished: int = 0
    completions_s: list[float] = field(default_factory=list)  # From each job's submission to its end.

    @property
    def mean_completion_s(self) -> float | None:
        return fmean(self.completions_s) if self.completions_s else None

    @property
    def p99_completion_s(self) -> float | None:
        return sorted(self.completions_s)[ceil(0.99 * len(self.completions_s)) - 1] if self.completions_s else None


@dataclass(slots=True)
class Attempt:
    job: Job
    run: Run
    stock: Stock
    epoch_s: float
    working_from_s: float


class Replay:
    """Plans at each event, but no more often than `least_s`, and at least every `most_s` while there are jobs."""

    def __init__(self, grid: Snapshot, policy: Policy, *, least_s: float = 0, most_s: float = 1800) -> None:
        self.grid, self.policy, self.least_s, self.most_s = grid, policy, least_s, most_s
        self.now_s, self.outcome = 0.0, Outcome()
        self.jobs: dict[str, Job] = {}
        self.attempts: dict[str, Attempt] = {}
        self._truths: dict[str, Mapping[str, float]] = {}

    def play(self, tasks: Sequence[Task], until_s: float = inf) -> Outcome:
        coming = deque(sorted(tasks, key=lambda task: task.job.submitted_s))
        self.outcome.deadlines = sum(task.job.deadline_s is not None for task in tasks)
        self.now_s = coming[0].job.submitted_s if coming else 0
        while (coming or self.jobs) and self.now_s < until_s:
            while coming and coming[0].job.submitted_s <= self.now_s:
                task = coming.popleft()
                self.jobs[task.job.name], self._truths[task.job.name] = replace(task.job), task.epoch_s
            self._decide()
            if self.is_stuck() and not coming:
                break
            events_s = [coming[0].job.submitted_s if coming else inf, *map(self.end_s, self.attempts.values())]
            next_s = min(*events_s, until_s, self.now_s + self.most_s if self.jobs else inf)
            if next_s < inf:
                self.advance(max(next_s, self.now_s + self.least_s))
        for job in list(self.jobs.values()):
            self._leave(job, None)
        return self.outcome

    def snapshot(self) -> Snapshot:
        return replace(self.grid, now_s=self.now_s, jobs=list(self.jobs.values()))

    def is_stuck(self) -> bool:
        return not self.attempts

    def pace(self, attempt: Attempt) -> float:
        """The share of its usual speed at which an attempt is going."""
        return 1

    def act(self, decision: Decision) -> None:
        if isinstance(decision, Start):
            self._start(decision)
        elif isinstance(decision, Stop):
            attempt = self.attempts[decision.job]
            attempt.run.stopping, attempt.run.moving = True, decision.cause is Cause.MOVED
            attempt.run.until_s = self.now_s + attempt.job.notice_s
        elif isinstance(decision, Refuse):
            self._leave(self.jobs[decision.job], None)

    def advance(self, to_s: float) -> None:
        chip_seconds: Counter[Stock] = Counter()
        for attempt in list(self.attempts.values()):
            job, end_s = attempt.job, self.end_s(attempt)
            seconds = min(end_s, to_s) - self.now_s
            chip_seconds.update({attempt.stock: attempt.run.use.chips * seconds})
            job.time_left_s -= seconds
            if not attempt.run.stopping:
                worked_s = max(min(end_s, to_s) - max(attempt.working_from_s, self.now_s), 0)
                job.epochs_left = (job.epochs_left or 0) - worked_s * self.pace(attempt) / attempt.epoch_s
            if end_s <= to_s:
                self.end(attempt, end_s)
        for stock, held in chip_seconds.items():
            self._bill(stock, held / HOUR_S, (to_s - self.now_s) / HOUR_S)
        self.now_s = to_s

    def end(self, attempt: Attempt, at_s: float) -> None:
        job = attempt.job
        del self.attempts[job.name]
        job.run, job.waiting_since_s, job.interruptions = None, at_s, job.interruptions + 1
        if (job.epochs_left or 0) * attempt.epoch_s < _INSTANT_S:
            self._leave(job, at_s)
        elif job.time_left_s < 1:
            self._leave(job, None)

    def _decide(self) -> None:
        for decision in self.policy(self.snapshot()):
            self.act(decision)

    def _start(self, start: Start) -> None:
        job = self.jobs[start.job]
        use, until_s = Use(start.stock.name, start.chips, start.hosts), self.now_s + start.time_limit_s + job.notice_s
        job.run = Run(use=use, shape=start.shape, started_s=self.now_s, until_s=until_s)
        epoch_s, working_from_s = self._truths[job.name][start.shape.model], self.now_s + start.stock.pool.start_up_s
        self.attempts[job.name] = Attempt(job, job.run, start.stock, epoch_s, working_from_s)
        self.outcome.starts += 1

    def end_s(self, attempt: Attempt) -> float:
        if attempt.run.stopping:
            return attempt.run.until_s
        work_s = (attempt.job.epochs_left or 0) * attempt.epoch_s / self.pace(attempt)
        return min(max(attempt.working_from_s, self.now_s) + work_s, attempt.run.until_s)

    def _bill(self, stock: Stock, chip_hours: float, hours: float) -> None:
        prepaid = min(chip_hours, stock.commitment.chips * hours) if stock.commitment else 0
        assert stock.full is not None and stock.marginal is not None  # noqa: PT018
        self.outcome.full += (chip_hours - prepaid) * stock.full
        self.outcome.full += prepaid * (stock.commitment.full or 0) if stock.commitment else 0
        self.outcome.marginal += (chip_hours - prepaid) * stock.marginal

    def _leave(self, job: Job, finished_s: float | None) -> None:
        del self.jobs[job.name]
        if finished_s is None:
            self.outcome.unfinished += 1
        else:
            self.outcome.completions_s.append(finished_s - job.submitted_s)
        if job.deadline_s is not None:
            self.outcome.missed += finished_s is None or finished_s > job.deadline_s + _INSTANT_S
