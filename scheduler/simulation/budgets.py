"""Enforced budgets in simulated time."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from gridcost.accounts.models import Organisation
from gridcost.clock import DAY, day_of
from gridcost.money import MICROS
from gridcost.policy.rules import KWH, Scope, Standing
from gridcost.policy.selectors import standings_enforced
from scheduler.planner.snapshot import HOUR_S, Snapshot
from scheduler.simulation.replay import Attempt, Policy, Replay, Task

AFTERWARDS = timedelta(days=366)  # How long after the last job's submission a budget may still hold it up.


def budgets_for(tasks: Sequence[Task]) -> list[Standing]:
    """As they stood on the morning of the first job's submission, and with no forecast."""
    times = [datetime.fromtimestamp(task.job.submitted_s, UTC) for task in tasks]
    first, payers = min(times), {Scope(task.job.need.team, task.job.project) for task in tasks}
    eve = day_of(first, Organisation.current().zone) - DAY
    return [
        replace(each, spent=each.spent_by_day(eve).get(eve, 0), held=0, forecast=None)
        for each in standings_enforced(payers, first, max(times) + AFTERWARDS)
    ]


class Budgeted(Replay):
    """Charges the jobs to the grid's budgets as they run, and holds the rest of their worst cases."""

    def __init__(self, grid: Snapshot, policy: Policy, *, least_s: float) -> None:
        super().__init__(grid, policy, least_s=least_s)
        self._spent = [float(budget.spent) for budget in grid.budgets]
        self._spans_s = [(budget.opens.timestamp(), budget.closes.timestamp()) for budget in grid.budgets]

    def snapshot(self) -> Snapshot:
        reach_s = self.now_s + max((job.time_left_s for job in self.jobs.values()), default=0) + DAY.total_seconds()
        budgets = [
            replace(budget, spent=round(spent), held=round(self._held(budget, opens_s)))
            for budget, spent, (opens_s, closes_s) in zip(self.grid.budgets, self._spent, self._spans_s, strict=True)
            if self.now_s < closes_s and opens_s <= reach_s
        ]
        return replace(super().snapshot(), budgets=budgets)

    def advance(self, to_s: float) -> None:
        for n, (budget, (opens_s, closes_s)) in enumerate(zip(self.grid.budgets, self._spans_s, strict=True)):
            for attempt in self._under(budget) if opens_s < to_s and self.now_s < closes_s else ():
                seconds = max(min(self.end_s(attempt), to_s, closes_s) - max(self.now_s, opens_s), 0)
                self._spent[n] += _used(budget, attempt, seconds, attempt.stock.full)
        super().advance(to_s)

    def _held(self, budget: Standing, opens_s: float) -> float:
        reaching = (attempt for attempt in self._under(budget) if attempt.run.until_s >= opens_s)
        return sum(_used(budget, a, a.run.until_s - self.now_s, a.stock.ceilings[0].micros) for a in reaching)

    def _under(self, budget: Standing) -> list[Attempt]:
        return [each for each in self.attempts.values() if budget.scope.covers(each.job.need.team, each.job.project)]


def _used(budget: Standing, attempt: Attempt, seconds: float, micros: float | None) -> float:
    """In the budget's unit. Energy is taken at the chips' peak, and a chip with no rate of its own at its ceiling."""
    ceiling = attempt.stock.ceilings[0]
    hourly = (ceiling.kwh or 0) * MICROS if budget.unit == KWH else ceiling.micros if micros is None else micros
    return (hourly or 0) * attempt.run.use.chips * seconds / HOUR_S
