"""What a budget would do, before it is saved."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from django.conf import settings
from django.utils.module_loading import import_string

from gridcost.accounts.models import Organisation
from gridcost.clock import DAY, day_of, month_of
from gridcost.jobs.models import Job
from gridcost.policy.models import Budget, PeriodKind
from gridcost.policy.periods import Period, period_nearest, periods_between
from gridcost.policy.rules import Standing, Worst, room, with_hold
from gridcost.policy.selectors import payer_of, standings_in
from gridcost.policy.services import budget_check
from gridcost.storage import snapshot

PERIODS_BACK = 3
Queued = tuple[Job, Worst, datetime]  # A job, its worst case, and when it would end at the latest.


class Verdict(NamedTuple):
    job: str
    worst: int | None  # In the budget's unit, unless some of it has no price or no known draw.
    refusal: str  # Blank if it fits.


class Hindsight(NamedTuple):
    standing: Standing
    ran_out: date | None


@dataclass(frozen=True)
class Preview:
    standing: Standing
    queue: list[Verdict]  # The queued jobs that it covers, in their order, as if each that fits had started.
    past: list[Hindsight]  # The same amount, held against the periods before.

    @property
    def blocked(self) -> int:
        return sum(bool(verdict.refusal) for verdict in self.queue)


@snapshot()
def preview(budget: Budget, now: datetime) -> Preview:
    budget_check(budget)
    zone = Organisation.current().zone
    others = Budget.objects.filter(name=budget.name).exclude(pk=budget.pk).exclude(start=budget.start)
    versions, today = [budget, *others], day_of(now, zone)
    period = period_nearest(versions, max(today, budget.start or today))
    queued = _queued(budget, now)
    last = day_of(max((until for _, _, until in queued), default=now), zone)
    standing, *reached = standings_in([period, *periods_between(versions, today, last)], now)
    return Preview(standing, list(_verdicts(reached, queued, standing.unit, now)), _hindsight(budget, period, now))


def _queued(budget: Budget, now: datetime) -> list[Queued]:
    queued = import_string(settings.QUEUED_WORST_CASES)(now)
    return [each for each in queued if budget.scope.covers(*payer_of(each[0]))]


def _verdicts(standings: Sequence[Standing], queued: Sequence[Queued], unit: str, now: datetime) -> Iterator[Verdict]:
    for job, worst, until in queued:
        refusal = room(standings, *payer_of(job), now, until).refusal(worst)
        if not refusal:
            standings = with_hold(standings, *payer_of(job), now, until, worst)
        yield Verdict(job.name, worst.in_unit(unit) if worst.is_known_in(unit) else None, refusal)


def _hindsight(budget: Budget, present: Period, now: datetime) -> list[Hindsight]:
    always = copy(budget)
    always.start, always.end = present.start.replace(year=present.start.year - PERIODS_BACK, day=1), None
    periods = [present]
    while budget.period != PeriodKind.FIXED and len(periods) <= PERIODS_BACK:
        periods.append(period_nearest([always], month_of(periods[-1].start) - DAY))
    used = (standing for standing in standings_in(periods[1:], now) if standing.spent and standing.closes <= now)
    return [Hindsight(standing, _ran_out(standing)) for standing in used]


def _ran_out(standing: Standing) -> date | None:
    return next((day for day, spent in standing.spent_by_day(standing.end).items() if spent > standing.amount), None)
