"""What each workload cost in a period, and what the money went on. A run counts whole on the day that it ends."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.db.models import F, Max, QuerySet, Sum

from gridcost.accounts.models import Team
from gridcost.analytics.models import RunTotal
from gridcost.analytics.parts import PARTS
from gridcost.analytics.results import Result, Runs, by_workload, merged, per
from gridcost.analytics.spans import Grain, span_of
from gridcost.clock import DAY
from gridcost.ledger.figures import Totals, Use
from gridcost.ledger.selectors import costs

TREND_WEEKS = 12


@dataclass(frozen=True)
class Workload:
    """Over its ended runs, failures included."""

    name: str
    runs: int
    succeeded: int
    epochs: int
    figures: Totals
    cheapest: Result | None  # The setup with the lowest cost per epoch.
    dearest: Result | None  # None unless two have one.

    @property
    def cost_per_epoch(self) -> int | None:
        return per(self.figures, self.epochs)


@dataclass
class Trend:
    """A workload's cost per epoch."""

    before: int | None = None  # In the earlier period.
    weeks: list[int | None] = field(default_factory=lambda: [None] * TREND_WEEKS)  # The latest last.


@dataclass(frozen=True)
class Parts:
    amounts: dict[str, int]  # By the keys of `PARTS`, over the ended runs that reported epochs or steps.
    spent: int  # By all jobs, on the period's days.

    @property
    def covered(self) -> int:
        return sum(self.amounts.values())

    @property
    def share(self) -> float | None:
        """Of what was spent. Runs that began before the period can take it past the whole, at which it stops."""
        return min(self.covered / self.spent, 1) if self.spent > 0 else None


def workloads_in(
    start: date, end: date, team: Team | None = None, only: Collection[str] | None = None
) -> list[Workload]:
    """The largest spend first."""
    found = map(_workload, by_workload(Runs(team=team, period=(start, end)).results(only)).values())
    return sorted(found, key=lambda each: (-each.figures.amount, each.name))


def workloads_with_epoch_costs(start: date, end: date, team: Team | None) -> list[str]:
    """Their names, in the same order. It is far quicker."""
    found = _epoch_costs(Runs(team=team, period=(start, end)).totals())
    return [workload for (workload,), cost in found if workload and cost is not None]


def parts_in(start: date, end: date, team: Team | None = None) -> Parts:
    sums = Runs(team=team, period=(start, end)).totals().aggregate(*(Sum(name) for name in PARTS))
    spent = costs(start, end, where={"use": Use.JOB} | ({"team": team.name} if team else {})).total.amount
    return Parts({name: sums[f"{name}__sum"] or 0 for name in PARTS}, spent)


def trends(period: tuple[date, date], earlier: tuple[date, date], team: Team | None) -> dict[str, Trend]:
    """For any workload. The last week is the one in which the period ends."""
    starts = [span_of(period[1] - DAY, Grain.WEEK)[0]]
    while len(starts) < TREND_WEEKS:
        starts.insert(0, span_of(starts[0] - DAY, Grain.WEEK)[0])
    found: dict[str, Trend] = defaultdict(Trend)
    for (workload,), cost in _epoch_costs(Runs(team=team, period=earlier).totals()):
        found[workload].before = cost
    weeks = Runs(team=team).among(RunTotal.objects.filter(grain=Grain.WEEK, start__in=starts))
    for (workload, start), cost in _epoch_costs(weeks, "start"):
        found[workload].weeks[starts.index(start)] = cost
    return found


def _epoch_costs(totals: QuerySet[RunTotal], *more: str) -> Iterator[tuple[list[Any], int | None]]:
    """By workload, and by any `more` fields. The largest spend comes first."""
    unpriced = Max(F("unpriced_chip_hours") + F("unpriced_kwh") + F("unpriced_gib"))
    rows = totals.values_list("cohort__workload", *more).annotate(
        spent=Sum("amount"), done=Sum("epochs"), unpriced=unpriced
    )
    for *keys, amount, epochs, missing in rows.order_by("-spent", "cohort__workload"):
        yield keys, per(Totals(amount, unpriced_chip_hours=missing), epochs)


def _workload(results: Sequence[Result]) -> Workload:
    whole = merged(results)
    priced = sorted((cost, each.setup, each) for each in results if (cost := each.cost_per_epoch) is not None)
    cheapest, dearest = priced[0][2] if priced else None, priced[-1][2] if priced[1:] else None
    return Workload(whole.setup.workload, whole.runs, whole.succeeded, whole.epochs, whole.figures, cheapest, dearest)
