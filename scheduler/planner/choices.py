"""What each option would mean for one job, and which is best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf

from scheduler.planner.grid import Grid
from scheduler.planner.options import Option
from scheduler.planner.snapshot import HOUR_S, Job, Stock

GIGABITS_PER_GIB = 8 * 2**30 / 1e9
STAYING_DISCOUNT = 0.95  # A move must save more than this leaves, so that close calls do not flap.
SPOT_RESTARTS = 2  # Spot is on time only while the deadline leaves room for this many more starts.


@dataclass(slots=True)
class Choice:
    option: Option
    seconds: float  # Until the job's work is expected to be done.
    late_s: float  # By how much it may miss the deadline.
    marginal: float  # What it adds to the organisation's bills. Infinite if it is unpriced.
    full: float
    egress: float  # The part of both that is for sending data.
    time_limit_s: float
    staying: bool = False
    unrated_site: str = ""  # It sends data out of this site, which has no egress rate.

    def until_s(self, job: Job, now_s: float) -> float:
        return now_s + self.time_limit_s + job.notice_s + self.option.stock.pool.teardown_s

    def can_be_on_time(self, job: Job, now_s: float) -> bool:
        """Whether the job has a deadline, and would meet it if it went as fast as expected."""
        return job.deadline_s is not None and now_s + self.seconds <= job.deadline_s


def choice_of(job: Job, option: Option, grid: Grid, *, staying: bool = False) -> Choice:
    stock, speed = option.stock, option.shape.speed
    pool = stock.pool
    transfer_s, egress, unrated = (
        _transfers(job, stock, grid, staying) if job.data or job.onward or job.egress_gib else (0, 0, "")
    )
    if speed.epoch_s and job.epochs_left is not None:
        work_s = job.epochs_left * speed.epoch_s
        seconds = max(work_s - job.run.unreported_s, 0) if staying and job.run else work_s + pool.start_up_s
    else:
        seconds = job.time_left_s * speed.pace + (pool.start_up_s if job.run and not staying else 0)
    seconds += transfer_s + (job.notice_s if job.run and not staying else 0)

    late_s = 0.0
    if job.deadline_s is not None:
        risk_s = SPOT_RESTARTS * (pool.start_up_s + job.notice_s) if stock.spot else 0
        late_s = max(grid.snapshot.now_s + seconds * (1 + speed.doubt) + risk_s - job.deadline_s, 0)
    hours = seconds / HOUR_S * (STAYING_DISCOUNT if staying else 1)
    marginal = inf if (hourly := option.marginal) is None else hourly * hours
    full = inf if (hourly := option.full) is None else hourly * hours
    return Choice(option, seconds, late_s, marginal + egress, full + egress, egress, job.time_left_s, staying, unrated)


def _transfers(job: Job, stock: Stock, grid: Grid, staying: bool) -> tuple[float, float, str]:
    """The seconds and the egress of bringing in what the job needs, and of sending on what it makes.

    A site with no egress rate is taken to have the highest that any has, so that it never wins by the lack.
    """
    arriving = [data for data in job.data if data.pool != stock.pool.name and not staying]
    gib = sum(data.gib for data in arriving)
    sent = [(data.site, data.gib) for data in arriving if data.site != stock.site]
    sent += [(stock.site, job.egress_gib)] if job.egress_gib else []
    if job.onward:
        following = [option.stock for option in grid.options(job.onward.need).usable]
        if all(other.pool.name != stock.pool.name for other in following):
            gib += job.onward.gib
        if all(other.site != stock.site for other in following):
            sent.append((stock.site, job.onward.gib))
    prices = grid.snapshot.egress_per_gib
    egress = sum(each * prices.get(site, max(prices.values(), default=0)) for site, each in sent)
    unrated = next((site for site, _ in sent if site not in prices), "")
    return gib * GIGABITS_PER_GIB / stock.pool.transfer_gbps, egress, unrated


def would_time_out(job: Job, choice: Choice) -> bool:
    return choice.option.shape.speed.epoch_s is not None and choice.seconds > job.time_left_s


def is_congested(job: Job, choice: Choice) -> bool:
    return bool(choice.option.stock.pool.congestion) and not choice.staying


def crowds_accelerators(job: Job, choice: Choice) -> bool:
    """Their jobs may need more cores than they ask for."""
    return choice.option.stock.spare_cores


# A job would rather wait than take one of these, unless it has no other kind.
AVOIDED: list[Callable[[Job, Choice], bool]] = [would_time_out, crowds_accelerators, is_congested]

# The first that differs decides, and lower is better.
Score = Callable[[Choice], float]
SCORES: list[Score] = [
    lambda choice: choice.late_s,
    lambda choice: choice.marginal,
    lambda choice: choice.full,
    lambda choice: choice.seconds,
]
# While a budget's forecast passes its amount.
CONSERVING_SCORES: list[Score] = [lambda choice: choice.full, *SCORES]


def best_first(job: Job, choices: list[Choice], scores: Sequence[Score]) -> list[Choice]:
    if len(choices) < 2:
        return choices
    for avoided in AVOIDED:
        choices = [choice for choice in choices if not avoided(job, choice)] or choices
    return sorted(choices, key=lambda choice: [score(choice) for score in scores])
