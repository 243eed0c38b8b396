"""The enforced budgets, as a plan spends them."""

from collections.abc import Sequence
from dataclasses import replace
from math import floor

from gridcost.policy.rules import KWH, Signal, Standing, Worst
from scheduler.planner.choices import Choice
from scheduler.planner.obstacles import Obstacle
from scheduler.planner.snapshot import HOUR_S, Job, Snapshot, Stock

# A shortened time limit leaves this much unspent, for the rounding of the exact price.
_CUSHION = 0.999


class _Account:
    """One budget in one period. A plan asks it a hundred thousand times, so it keeps figures apart from words."""

    def __init__(self, standing: Standing) -> None:
        self.standing, self.remaining = standing, standing.remaining
        self.opens_s, self.closes_s = standing.opens.timestamp(), standing.closes.timestamp()
        self._refusals: dict[tuple[Worst, int], str] = {}

    def covers(self, worst: Worst) -> bool:
        return 0 < self.remaining >= worst.in_unit(self.standing.unit) and not self.cannot_tell(worst)

    def cannot_tell(self, worst: Worst) -> bool:
        return worst.unmetered if self.standing.unit == KWH else worst.unpriced

    def refusal(self, worst: Worst) -> str:
        if (key := (worst, self.remaining)) not in self._refusals:
            held = self.standing.held + self.standing.remaining - self.remaining
            self._refusals[key] = replace(self.standing, held=held).refusal(worst)
        return self._refusals[key]


class Purse:
    def __init__(self, snapshot: Snapshot) -> None:
        self._now_s = snapshot.now_s
        accounts = (_Account(standing) for standing in snapshot.budgets if standing.enforced)
        self._accounts = [account for account in accounts if self._now_s < account.closes_s]
        self._by_scope: dict[tuple[str, str], list[_Account]] = {}
        self._conserving = {account for account in self._accounts if account.standing.signal is Signal.CONSERVE}

    def conserving(self, job: Job) -> str:
        """The name of a budget above the job whose forecast passes its amount, if there is one."""
        if not self._conserving:
            return ""
        return next((a.standing.name for a in self._reached(job, self._now_s) if a in self._conserving), "")

    def overdrawn(self, job: Job) -> str:
        """The name of a budget that is over its amount, and that the running job is held against."""
        accounts = self._reached(job, job.run.until_s if job.run else self._now_s)
        return next((account.standing.name for account in accounts if account.remaining < 0), "")

    def affords(self, job: Job, choice: Choice) -> bool:
        """For a job that can checkpoint, this may shorten the choice's time limit to what can be paid for."""
        if not (accounts := self._reached_by(job, choice)):
            return True
        if _cover(accounts, worst := worst_case(job, choice)):
            return True
        if not job.need.resumable or not (seconds := _affordable_s(job, choice, worst, accounts)):
            return False
        if fits := _cover(accounts, worst_case(job, choice, seconds)):
            choice.time_limit_s = seconds
        return fits

    def refusal(self, job: Job, choice: Choice) -> tuple[str, Obstacle]:
        """Why a choice that it cannot afford is out of reach."""
        worst = worst_case(job, choice)
        account = next(account for account in self._reached_by(job, choice) if not account.covers(worst))
        lacks_price = account.remaining > 0 and account.cannot_tell(worst)
        return account.refusal(worst), Obstacle.PRICE if lacks_price else Obstacle.BUDGET

    def hold(self, job: Job, choice: Choice) -> None:
        worst = worst_case(job, choice)
        for account in self._reached_by(job, choice):
            account.remaining -= worst.in_unit(account.standing.unit)

    def give_back(self, job: Job, stock: Stock) -> None:
        """Count on getting back what is held for the time that a stopping job will not use."""
        assert job.run
        unused_s = max(job.run.until_s - self._now_s - job.notice_s - stock.pool.teardown_s, 0)
        unused = _worst(stock, job.run.use.chips, unused_s)
        for account in self._reached(job, job.run.until_s):
            account.remaining += unused.in_unit(account.standing.unit)

    def _reached_by(self, job: Job, choice: Choice) -> list[_Account]:
        return self._reached(job, choice.until_s(job, self._now_s) + choice.option.stock.pool.start_within_s)

    def _reached(self, job: Job, until_s: float) -> list[_Account]:
        scope = job.need.team, job.project
        if scope not in self._by_scope:
            self._by_scope[scope] = [account for account in self._accounts if account.standing.scope.covers(*scope)]
        return [account for account in self._by_scope[scope] if account.opens_s <= until_s]


def worst_case(job: Job, choice: Choice, time_limit_s: float | None = None) -> Worst:
    seconds = choice.until_s(job, 0) + (0 if time_limit_s is None else time_limit_s - choice.time_limit_s)
    worst = _worst(choice.option.stock, choice.option.ask.request.chips, seconds, choice.egress)
    if choice.unrated_site and not worst.unpriced:
        return worst._replace(unpriced=True, missing_price=f"Site {choice.unrated_site} has no egress rate")
    return worst


def _worst(stock: Stock, chips: int, seconds: float, egress: float = 0) -> Worst:
    _, micros, kwh, missing = stock.ceiling(seconds)
    chip_hours = chips * seconds / HOUR_S
    amount = round((micros or 0) * chip_hours + egress)
    return Worst(amount, (kwh or 0) * chip_hours, micros is None, kwh is None, missing)


def _cover(accounts: Sequence[_Account], worst: Worst) -> bool:
    for account in accounts:  # noqa: SIM110 (a generator takes three times as long)
        if not account.covers(worst):
            return False
    return True


def _affordable_s(job: Job, choice: Choice, whole: Worst, accounts: Sequence[_Account]) -> float:
    """The longest time limit that fits, or 0 if that is too short to be worth a start."""
    none, share = worst_case(job, choice, 0), 1.0
    for account in accounts:
        fixed, most = none.in_unit(account.standing.unit), whole.in_unit(account.standing.unit)
        if most > max(account.remaining, fixed):
            share = min(share, (account.remaining - fixed) / (most - fixed))
    seconds = floor(choice.time_limit_s * share * _CUSHION)
    return seconds if seconds >= max(job.min_run_s, 2 * choice.option.stock.pool.start_up_s, 1) else 0
