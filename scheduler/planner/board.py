"""The state of a plan in progress."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from operator import attrgetter

from scheduler.planner.choices import CONSERVING_SCORES, SCORES, Choice, best_first, choice_of
from scheduler.planner.decisions import Cause, Decision, Kept, Start, Stop, Wait
from scheduler.planner.fit import is_borrowing
from scheduler.planner.grid import Grid, Options
from scheduler.planner.limits import Request, prepaid_key
from scheduler.planner.obstacles import Obstacle
from scheduler.planner.options import Ask, Booking, Option
from scheduler.planner.order import rank
from scheduler.planner.purse import Purse
from scheduler.planner.room import Room
from scheduler.planner.snapshot import Job, Snapshot, Stock, Use

RAMP_S = 60


@dataclass(slots=True, eq=False)
class Entry:
    """A job, with what the plan has worked out about it."""

    job: Job
    options: Options
    choices: list[Choice] = field(default_factory=list)  # For a new attempt.
    stay: Choice | None = None  # For the attempt that is running, unless it is being stopped.
    booking: Booking | None = None
    rank: tuple[float, ...] = ()
    position: int = 0

    def wait(self, reason: str, obstacle: Obstacle, kept: Kept | None = None) -> Wait:
        return Wait(self.job.name, reason, obstacle, self.rank, kept)

    def may_be_stopped(self, now_s: float) -> bool:
        """Each interruption lengthens the job's minimum run, so that it always gains more than it loses."""
        job = self.job
        if not (self.stay and job.run and job.need.resumable):
            return False
        least_s = max(job.min_run_s, job.interruptions * self.stay.option.stock.pool.start_up_s)
        return now_s - job.run.started_s >= least_s

    def times_its_cap(self) -> float:
        """What the running attempt's epochs cost, over the job's `max_cost_per_epoch`. 0 if either is unknown."""
        cap = self.job.need.max_cost_per_epoch
        return (self.stay.option.epoch_cost or 0) / cap if self.stay and cap else 0


class Board:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.now_s = snapshot, snapshot.now_s
        self.grid, self.purse = Grid(snapshot), Purse(snapshot)
        self.decisions: list[Decision] = []
        self.stops = 0
        self.ramped_watts: dict[str, float] = defaultdict(float)  # By pool: the load that has just been added.

        self.entries = [Entry(job, self.grid.options(job.need)) for job in snapshot.jobs]
        outside = [self._booking(use, self._ask(use), inf) for use in snapshot.outside]
        running = [(entry, self._book(entry)) for entry in self.entries if entry.job.run]
        for entry in self.entries:
            self._price(entry)
        self.room = Room(self.grid.capacities, self.now_s)
        for booking in outside + [entry.booking for entry, _ in running if entry.booking]:
            self.room.take(booking)
        for entry, ask in running:
            self._settle(entry, ask)

        for entry in self.entries:
            entry.rank = rank(entry.job, [*entry.choices, entry.stay] if entry.stay else entry.choices, self.now_s)
        self.entries.sort(key=attrgetter("rank"))
        for position, entry in enumerate(self.entries):
            entry.position = position
        self.running = [entry for entry in reversed(self.entries) if entry.stay]  # The least deserving first.

    @cached_property
    def wanted(self) -> set[Stock]:
        """The stocks that a waiting job has both the right and the money to use."""
        return {
            choice.option.stock
            for entry in self.entries
            if not entry.job.run and entry.job.not_before_s <= self.now_s
            for choice in entry.choices
            if not is_borrowing(entry.job.need, choice.option.stock) and self.purse.affords(entry.job, replace(choice))
        }

    def ranked(self, job: Job, choices: list[Choice]) -> list[Choice]:
        return best_first(job, choices, CONSERVING_SCORES if self.purse.conserving(job) else SCORES)

    def start(self, job: Job, choice: Choice, hosts: list[int], reason: str) -> Start:
        (stock, shape, ask), limit_s = choice.option, choice.time_limit_s
        self.room.take(ask.booking(hosts, choice.until_s(job, self.now_s)))
        self.purse.hold(job, choice)
        names, shortened = stock.named(hosts), limit_s < job.time_left_s
        return Start(job.name, reason, stock, shape, ask.request.chips, names, limit_s, shortened, round(choice.egress))

    def earmark(self, job: Job, choice: Choice, hosts: list[int]) -> None:
        """Keep room and money for a job that will start in a later plan."""
        self.room.earmark(choice.option.ask.booking(hosts, choice.until_s(job, self.now_s)))
        self.purse.hold(job, choice)

    def stop(self, entry: Entry, cause: Cause, reason: str) -> None:
        assert entry.booking
        self.room.release(entry.booking)
        entry.stay, self.stops = None, self.stops + 1
        self.decisions.append(Stop(entry.job.name, reason, cause))

    def _ask(self, use: Use, job: Job | None = None) -> Ask:
        team, gbps = (job.need.team, job.need.bandwidth_gbps) if job else ("", 0)
        return self.grid.ask(Request(team, self.grid.stocks[use.stock], use.chips, bandwidth_gbps=gbps))

    def _booking(self, use: Use, ask: Ask, until_s: float) -> Booking:
        return ask.booking([ask.layout.index[host] for host in use.hosts] if ask.layout else [], until_s)

    def _book(self, entry: Entry) -> Ask:
        run = entry.job.run
        assert run
        ask = self._ask(run.use, entry.job)
        entry.booking = self._booking(run.use, ask, run.until_s)
        return ask

    def _price(self, entry: Entry) -> None:
        job = entry.job
        if not job.run or job.need.resumable:
            entry.choices = [choice_of(job, option, self.grid) for option in entry.options.usable]

    def _settle(self, entry: Entry, ask: Ask) -> None:
        job, stock = entry.job, ask.request.stock
        assert job.run and entry.booking  # noqa: PT018
        if self.now_s - job.run.started_s < RAMP_S:
            self.ramped_watts[stock.pool.name] += job.run.use.chips * (stock.load_watts or 0)
        if job.run.stopping:
            self.room.release(entry.booking)
            return
        if self._is_within_commitment(stock):
            ask = self.grid.ask(ask.request._replace(prepaid=True))
        entry.stay = choice_of(job, Option(stock, job.run.shape, ask), self.grid, staying=True)

    def _is_within_commitment(self, stock: Stock) -> bool:
        return stock.commitment is not None and self.room.left_now(self.grid.slots[prepaid_key(stock)]) >= 0
