"""One rank for each vendor, from weighted figures on the workloads that all of them have run."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from gridcost.analytics.evidence import FEWEST_RUNS
from gridcost.analytics.results import Result
from gridcost.analytics.scorecards import FIGURES, Score, Scorecard

WEIGHED = {name: title for name, title in FIGURES.items() if name != "promised_lead_days"}
DEFAULT_WEIGHTS = dict.fromkeys(WEIGHED, 0) | {
    "throughput_per_dollar": 20,
    "cost_to_target": 30,
    "wall_seconds": 15,
    "kwh_per_epoch": 10,
    "success_ratio": 10,
    "goodput": 5,
    "thermal_events_per_10k_hours": 5,
    "lead_days": 5,
}
MOST_WEIGHT = 100
_HIGHER_IS_BETTER = ("throughput_per_dollar", "success_ratio", "goodput")
# The best of these is often zero, which no ratio can be taken to, so one is added to each.
_COUNTS = ("thermal_events_per_10k_hours", "lead_days")
_NEEDING_SUCCESS = ("cost_to_target", "wall_seconds")


@dataclass(frozen=True)
class Standing:
    vendor: str
    rank: int
    points: float  # Out of 100, which is being the best at everything that counts.
    marks: dict[str, float]  # From 0 to 1, by figure.
    entries: list[Score]  # The setup that stood for it on each workload.

    @property
    def runs(self) -> int:
        return sum(entry.runs for entry in self.entries)

    @property
    def enough(self) -> bool:
        return all(entry.runs >= FEWEST_RUNS for entry in self.entries)


@dataclass(frozen=True)
class Ranking:
    standings: list[Standing]
    shared: list[str]
    not_shared: list[str]  # The workloads that only some of the vendors have run.
    not_counted: list[str]  # The figures that have a weight, and that some vendor lacks on every workload.


def _vendors_by_workload(results: Iterable[Result]) -> dict[str, set[str]]:
    """A run that moved between vendors speaks for none of them."""
    vendors = defaultdict(set)
    for setup in (result.setup for result in results):
        if setup.vendor and " + " not in setup.vendor:
            vendors[setup.workload].add(setup.vendor)
    return vendors


def vendors_of(results: Iterable[Result]) -> list[str]:
    return sorted(set().union(*_vendors_by_workload(results).values()))


def ranking(card: Scorecard, vendors: Collection[str], weights: Mapping[str, float]) -> Ranking:
    """With no `vendors`, it ranks those of the workload that most have run."""
    ran = _vendors_by_workload(card.results)
    most_run = max([set(), *ran.values()], key=len)
    chosen = sorted(set(vendors) or most_run)
    shared = sorted(workload for workload, found in ran.items() if found.issuperset(chosen))
    best = {(s.setup.workload, s.setup.vendor): s for s in sorted(card.results, key=_preference, reverse=True)}
    scores = iter(card.scores([best[workload, vendor] for workload in shared for vendor in chosen]))
    entries = [[next(scores) for _ in chosen] for _ in shared]
    wanted = [name for name in WEIGHED if weights.get(name)]
    marks = {name: found for name in wanted if (found := _mean_marks(name, entries))}
    whole = sum(weights[name] for name in marks)
    points = [100 * sum(weights[name] * marks[name][i] for name in marks) / whole for i in range(len(chosen)) if marks]
    standings = [
        Standing(
            vendor=chosen[i],
            rank=1 + sum(other > own for other in points),
            points=own,
            marks={name: marks[name][i] for name in marks},
            entries=[rivals[i] for rivals in entries],
        )
        for i, own in enumerate(points)
    ]
    not_shared = sorted(workload for workload in ran.keys() - shared if not ran[workload].isdisjoint(chosen))
    not_counted = [name for name in wanted if name not in marks]
    return Ranking(sorted(standings, key=lambda standing: standing.rank), shared, not_shared, not_counted)


def _preference(score: Result) -> tuple[object, ...]:
    """A vendor is judged on its cheapest way to the target, of those with enough runs if it has any."""
    costs = score.cost_to_target, score.cost_per_epoch
    return score.runs < FEWEST_RUNS, *((cost is None, cost) for cost in costs), score.setup


def _mean_marks(name: str, entries: Sequence[Sequence[Score]]) -> list[float]:
    """Each vendor's mark, over the workloads on which all have the figure."""
    marks = []
    for rivals in entries:
        values = [_value(name, score) for score in rivals]
        if len(known := [value for value in values if value is not None]) == len(values):
            marks.append(_marks(name, known))
    return [fmean(own) for own in zip(*marks, strict=True)]


def _value(name: str, score: Score) -> float | None:
    # Never reaching the target is the worst result, and not a missing one.
    return float("inf") if name in _NEEDING_SUCCESS and not score.succeeded else score.evidence[name].value


def _marks(name: str, values: Sequence[float]) -> list[float]:
    """The best has 1, and one that is half as good has 0.5."""
    values = [max(value, 0) + (name in _COUNTS) for value in values]
    best = max(values) if name in _HIGHER_IS_BETTER else min(values)
    return [1 if value == best else min(value, best) / max(value, best) for value in values]
