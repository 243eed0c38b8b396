"""What ended runs cost and delivered, by setup, from stored totals. A run counts whole on the day that it ends."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np
from django.contrib.postgres.aggregates import BitOr
from django.db.models import Q, QuerySet, Sum
from numpy.typing import NDArray

from gridcost.accounts.models import Team
from gridcost.analytics.evidence import Pairs
from gridcost.analytics.models import Cohort, RunTotal
from gridcost.analytics.spans import Grain, cover
from gridcost.ledger.figures import FIGURES, MEASURES, Totals
from gridcost.storage import among, is_among, plain_rows

# Steps come last: what one is worth depends on the size of the batch.
UNITS = ("tokens", "samples", "epochs", "steps")
# The ratios that have an interval, which needs the sums of their two sides' squares and of their product.
_RATIOS = (
    *((unit, "amount") for unit in UNITS),
    ("amount", "succeeded"),
    *((name, "epochs") for name in ("wall_seconds", "kwh", "carbon_kg")),
    ("work_seconds", "reported_seconds"),
)
# The order of `RunTotal.products`. Stored totals depend on it.
PRODUCTS = sorted({(min(pair), max(pair)) for a, b in _RATIOS for pair in ((a, a), (a, b), (b, b))})
_TALLIED = (
    *("amount", "measured_kwh", "estimated_kwh", "carbon_kg", *UNITS, "succeeded", "wall_seconds", "work_seconds"),
    *("reported", "reported_seconds", "watched", "watched_hours", "thermal_events"),
)


class Setup(NamedTuple):
    """What runs must share to be compared as one. A run that moved names each thing that it ran on, joined by " + "."""

    workload: str
    vendor: str
    model: str
    pool: str
    chips: float
    precision: str


@dataclass(frozen=True)
class Result:
    """Over a setup's ended runs, failures included, since those were paid for too."""

    setup: Setup
    cohorts: frozenset[int]
    runs: int
    succeeded: int
    epochs: int
    figures: Totals
    progressed: int  # The runs that reported any work.
    lacking: int  # A bit for each of `UNITS` in which one of those did not.

    @property
    def cost_per_epoch(self) -> int | None:
        return per(self.figures, self.epochs)

    @property
    def cost_to_target(self) -> int | None:
        return per(self.figures, self.succeeded)


@dataclass(frozen=True)
class Tally:
    """The rest of what a scorecard needs of some runs."""

    sums: Mapping[str, float]
    products: Mapping[tuple[str, str], float]
    times: NDArray[np.float64]  # The wall seconds of each that succeeded.

    def pairs(self, above: str, below: str, runs: int) -> Pairs:
        keys = (above, above), (min(above, below), max(above, below)), (below, below)
        return Pairs(runs, self.sums[above], self.sums[below], *(self.products[key] for key in keys))


@dataclass(frozen=True)
class Runs:
    """Those of a workload or of all, of a team or of all, that ended in a period or at any time."""

    workload: str | None = None
    team: Team | None = None
    period: tuple[date, date] | None = None

    def totals(self) -> QuerySet[RunTotal]:
        """Rows that hold each of the runs once. With no workload chosen, runs that name none are among them."""
        return self.among(self._spans(Grain.EVER))

    def among(self, rows: QuerySet[RunTotal]) -> QuerySet[RunTotal]:
        """Those of the workload and the team."""
        return rows.filter(is_among("cohort", self._cohorts().values("pk"))) if self.workload or self.team else rows

    def results(self, only: Collection[str] | None = None) -> list[Result]:
        """Of `only` these workloads, or of all."""
        cohorts, totals = self._cohorts().exclude(workload=""), self.totals()
        if only is not None:
            cohorts = cohorts.filter(workload__among=only)
            totals = self._spans(Grain.EVER).filter(is_among("cohort", cohorts.values("pk")))
        sums: list[Any] = [Sum(name) for name in ("runs", "succeeded", "epochs", "progressed", *FIGURES)]
        rows = totals.values_list("cohort").annotate(bits=BitOr("lacking")).annotate(*sums)
        by_cohort = {row[0]: row for row in plain_rows(rows)}
        alike = defaultdict(list)
        for pk, *setup in cohorts.values_list("pk", *Setup._fields):
            if pk in by_cohort:
                result = _result(Setup._make(setup), by_cohort[pk])
                alike[result.setup].append(result)
        return [merged(teams) if teams[1:] else teams[0] for teams in alike.values()]

    def tallies(self, results: Sequence[Result]) -> list[Tally]:
        """One for each of `results`, which share no cohort."""
        if not results:
            return []
        index = {cohort: number for number, result in enumerate(results) for cohort in result.cohorts}
        sums, times = np.zeros((len(results), len(_TALLIED) + len(PRODUCTS))), defaultdict(list)
        rows = self._spans(Grain.EVER).filter(cohort__in=among(index)).values_list("cohort", "products", *_TALLIED)
        for cohort, products, *tallied in plain_rows(rows):
            sums[index[cohort]] += [*tallied, *products]
        months = self._spans(Grain.MONTH).filter(cohort__in=among(index))
        for cohort, packed in plain_rows(months.values_list("cohort", "times")):
            times[index[cohort]].append(packed)
        return [_tally(row, b"".join(times[number])) for number, row in enumerate(sums.tolist())]

    def _cohorts(self) -> QuerySet[Cohort]:
        cohorts = Cohort.objects.filter(workload=self.workload) if self.workload else Cohort.objects.all()
        return cohorts.filter(team=self.team) if self.team else cohorts

    def _spans(self, for_all_time: Grain) -> QuerySet[RunTotal]:
        if self.period is None:
            return RunTotal.objects.filter(grain=for_all_time)
        spans = (Q(grain=grain, start__gte=start, start__lt=end) for grain, start, end in cover(*self.period))
        return RunTotal.objects.filter(reduce(or_, spans, Q(pk__in=[])))


def per(figures: Totals, count: int | Fraction) -> int | None:
    """A cost per something. With part of the cost unpriced, it would be too low, so there is none."""
    if not count or figures.unpriced:
        return None
    # This is `round(Fraction(amount, count))` without the cost of a Fraction: a ranking takes thousands.
    whole, rest = divmod(figures.amount * count.denominator, count.numerator)
    return whole + (2 * rest + whole % 2 > count.numerator)


def merged(results: Sequence[Result]) -> Result:
    """Several setups as one, under the name of the first."""
    counts = {name: sum(getattr(each, name) for each in results) for name in ("runs", "succeeded", "epochs")}
    return Result(
        results[0].setup,
        frozenset().union(*(each.cohorts for each in results)),
        **counts,
        figures=Totals.of(each.figures for each in results),
        progressed=sum(each.progressed for each in results),
        lacking=reduce(or_, (each.lacking for each in results)),
    )


def by_workload(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[result.setup.workload].append(result)
    return groups


def workloads(team: Team | None = None) -> list[str]:
    """Those with an ended run."""
    cohorts = Cohort.objects.filter(team=team) if team else Cohort.objects.all()
    return list(cohorts.exclude(workload="").order_by("workload").values_list("workload", flat=True).distinct())


def _result(setup: Setup, row: Sequence[Any]) -> Result:
    cohort, lacking, *whole = row[: -len(MEASURES)]
    runs, succeeded, epochs, progressed, amount = map(int, whole)
    figures = Totals(amount, *row[-len(MEASURES) :])
    return Result(setup, frozenset([cohort]), runs, succeeded, epochs, figures, progressed, lacking)


def _tally(row: Sequence[float], times: bytes) -> Tally:
    sums = dict(zip(_TALLIED, row, strict=False))
    sums["kwh"] = sums["measured_kwh"] + sums["estimated_kwh"]
    return Tally(
        sums, dict(zip(PRODUCTS, row[len(_TALLIED) :], strict=True)), np.frombuffer(times, ">f8").astype(float)
    )
