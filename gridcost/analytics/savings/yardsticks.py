"""What a workload's runs usually cost and send, which a job is then held against."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.db.models import Aggregate, Count, FloatField, Q, QuerySet, Sum

from gridcost.accounts.models import Team
from gridcost.analytics.evidence import FEWEST_RUNS
from gridcost.analytics.models import RunSummary
from gridcost.analytics.results import UNITS, Setup
from gridcost.analytics.savings.work import committed_pools, fully_priced

LOOK_BACK = timedelta(days=90)
# Steps are left out: what one is worth depends on the size of the batch.
_UNITS = tuple(unit for unit in UNITS if unit != "steps")
_PROGRESSED = Q(*(Q(**{f"{name}__gt": 0}) for name in (*UNITS, "work_seconds")), _connector=Q.OR)


class Yardstick(NamedTuple):
    """What a setup's runs cost for each unit of their work, failures included."""

    setup: Setup
    runs: int
    compute: dict[str, float]
    cash: dict[str, float]


class Median(Aggregate):
    template = "percentile_cont(0.5) WITHIN GROUP (ORDER BY %(expressions)s)"
    output_field = FloatField()


def comparable_runs(start: date, end: date, team: Team | None) -> QuerySet[RunSummary]:
    """Those of the period and of the days before it."""
    runs = RunSummary.objects.filter(fully_priced(), day__gte=start - LOOK_BACK, day__lt=end)
    return (runs.filter(cohort__team=team) if team else runs).exclude(cohort__workload="")


def yardsticks(runs: QuerySet[RunSummary], slack: Collection[int]) -> dict[str, dict[Setup, Yardstick]]:
    """By workload. Only a setup that has reached the target shows that the work can be done there."""
    told = runs.filter(_PROGRESSED | Q(succeeded=False)).exclude(job__in=slack)
    sums: dict[str, Any] = {name: Sum(f"{name}_cost") for name in ("compute", "power", "rental")}
    sums |= {"runs": Count("pk"), "successes": Count("pk", filter=Q(succeeded=True))}
    sums |= {f"all_{unit}": Sum(unit) for unit in _UNITS}
    sums |= {f"without_{unit}": Count("pk", filter=_PROGRESSED & Q(**{unit: 0})) for unit in _UNITS}
    keys, committed = [f"cohort__{name}" for name in Setup._fields], committed_pools()
    found: dict[str, dict[Setup, Yardstick]] = defaultdict(dict)
    for row in told.values(*keys).annotate(**sums).filter(successes__gt=0):
        setup = Setup._make(row[key] for key in keys)
        cash = row["power"] + (row["rental"] if committed.isdisjoint(setup.pool.split(" + ")) else 0)
        done = {unit: row[f"all_{unit}"] for unit in _UNITS if not row[f"without_{unit}"]}
        each = ({unit: amount / count for unit, count in done.items()} for amount in (row["compute"], cash))
        found[setup.workload][setup] = Yardstick(setup, row["runs"], *each)
    return found


def usual_egress(runs: QuerySet[RunSummary]) -> dict[str, tuple[float, int]]:
    """By workload: the median GiB, and of how many runs. One that sent nothing may only be unmetered."""
    sent = runs.filter(succeeded=True).exclude(egress_gib=0).values_list("cohort__workload")
    rows = sent.annotate(gib=Median("egress_gib"), runs=Count("pk")).filter(runs__gte=FEWEST_RUNS)
    return {workload: (gib, count) for workload, gib, count in rows}
