"""What each workload cost in a period, and what the money went on. A run counts whole on the day that it ends."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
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


@dataclass(frozen=True)
class Outline:
    """What one quick reading of a period's runs tells."""

    parts: Parts
    with_epoch_cost: list[str]  # The workloads that have one, the largest spend first.


def workloads_in(
    start: date, end: date, team: Team | None = None, only: Collection[str] | None = None
) -> list[Workload]:
    """The largest spend first."""
    found = map(_workload, by_workload(Runs(team=team, period=(start, end)).results(only)).values())
    return sorted(found, key=lambda each: (-each.figures.amount, each.name))


def outline_in(start: date, end: date, team: Team | None = None) -> Outline:
    sums = {f"all_{name}": Sum(name) for name in PARTS}
    rows = list(_by_workload(Runs(team=team, period=(start, end)).totals()).annotate(**sums))
    spent = costs(start, end, where={"use": Use.JOB} | ({"team": team.name} if team else {})).total.amount
    parts = Parts({name: sum(row[f"all_{name}"] for row in rows) for name in PARTS}, spent)
    return Outline(parts, [row["workload"] for row in rows if row["workload"] and _epoch_cost(row) is not None])


def trends(period: tuple[date, date], earlier: tuple[date, date], team: Team | None) -> dict[str, Trend]:
    """For any workload. The last week is the one in which the period ends."""
    starts = [span_of(period[1] - DAY, Grain.WEEK)[0]]
    while len(starts) < TREND_WEEKS:
        starts.insert(0, span_of(starts[0] - DAY, Grain.WEEK)[0])
    found: dict[str, Trend] = defaultdict(Trend)
    for row in _by_workload(Runs(team=team, period=earlier).totals()):
        found[row["workload"]].before = _epoch_cost(row)
    weeks = Runs(team=team).among(RunTotal.objects.filter(grain=Grain.WEEK, start__in=starts))
    for row in _by_workload(weeks, "start"):
        found[row["workload"]].weeks[starts.index(row["start"])] = _epoch_cost(row)
    return found


def _by_workload(totals: QuerySet[RunTotal], *more: str) -> QuerySet[Any, Any]:
    """And by any `more` fields. The largest spend comes first."""
    unpriced = Max(F("unpriced_chip_hours") + F("unpriced_kwh") + F("unpriced_gib"))
    groups = totals.values(*more, workload=F("cohort__workload"))
    sums: QuerySet[Any, Any] = groups.annotate(spent=Sum("amount"), done=Sum("epochs"), unpriced=unpriced)
    return sums.order_by("-spent", "workload")


def _epoch_cost(row: Mapping[str, Any]) -> int | None:
    return per(Totals(row["spent"], unpriced_chip_hours=row["unpriced"]), row["done"])


def _workload(results: Sequence[Result]) -> Workload:
    whole = merged(results)
    priced = sorted((cost, each.setup, each) for each in results if (cost := each.cost_per_epoch) is not None)
    cheapest, dearest = priced[0][2] if priced else None, priced[-1][2] if priced[1:] else None
    return Workload(whole.setup.workload, whole.runs, whole.succeeded, whole.epochs, whole.figures, cheapest, dearest)
