"""Whether a pool on trial has passed its gates. A gate is decided only when its whole interval is on one side."""

from dataclasses import dataclass
from datetime import date
from math import exp, hypot, log

from gridcost.analytics.evidence import Figure
from gridcost.analytics.models import Pilot
from gridcost.analytics.results import Runs, merged
from gridcost.analytics.scorecards import Scorecard

MET, NOT_MET, UNDECIDED = "met", "not met", "too little evidence"
_FIRST_DAY, _LAST_DAY = date(1970, 1, 1), date(2200, 1, 1)


@dataclass(frozen=True)
class Gate:
    """Throughput is a share of the baseline's, success a share of runs, and events are per 10,000 device-hours."""

    name: str  # One of `scorecards.FIGURES`.
    threshold: float
    at_least: bool
    pilot: Figure
    baseline: Figure

    @property
    def verdict(self) -> str:
        if self.pilot.low is None or self.pilot.high is None:
            return UNDECIDED
        passed = {
            end >= self.threshold if self.at_least else end <= self.threshold
            for end in (self.pilot.low, self.pilot.high)
        }
        return UNDECIDED if len(passed) > 1 else MET if passed.pop() else NOT_MET


@dataclass(frozen=True)
class Trial:
    pilot: Pilot
    gates: list[Gate]

    @property
    def verdict(self) -> str:
        verdicts = {gate.verdict for gate in self.gates}
        return next((verdict for verdict in (NOT_MET, UNDECIDED) if verdict in verdicts), MET)


def trials() -> list[Trial]:
    return [_trial(pilot) for pilot in Pilot.objects.select_related("pool", "baseline").order_by("name")]


def _trial(pilot: Pilot) -> Trial:
    period = (pilot.start or _FIRST_DAY, min(pilot.end or _LAST_DAY, _LAST_DAY)) if pilot.start or pilot.end else None
    card = Scorecard(Runs(pilot.workload, period=period))
    tried, baseline = (_pooled(card, pool.name) for pool in (pilot.pool, pilot.baseline))
    gates = []
    if pilot.min_throughput_percent is not None:
        name = "throughput_per_dollar"
        ours, theirs = tried.get(name, Figure()), baseline.get(name, Figure())
        unit = Figure(1 if theirs.value else None, theirs.runs)
        gates.append(Gate(name, pilot.min_throughput_percent / 100, True, _relative(ours, theirs), unit))
    success = None if pilot.min_success_percent is None else pilot.min_success_percent / 100
    absolute = [("success_ratio", success, True), ("thermal_events_per_10k_hours", pilot.max_thermal_events, False)]
    gates += [
        Gate(name, threshold, at_least, tried.get(name, Figure()), baseline.get(name, Figure()))
        for name, threshold, at_least in absolute
        if threshold is not None
    ]
    return Trial(pilot, gates)


def _pooled(card: Scorecard, pool: str) -> dict[str, Figure]:
    """The figures of all the pool's runs, whatever their size and precision."""
    own = [result for result in card.results if result.setup.pool == pool]
    return card.scores([merged(own)])[0].evidence if own else {}


def _relative(ours: Figure, theirs: Figure) -> Figure:
    """One over the other. The two are independent, so their errors add in quadrature, on a scale of logarithms."""
    if ours.value is None or not theirs.value:
        return Figure(runs=ours.runs)
    value = ours.value / theirs.value
    if not (ours.high and theirs.high):
        return Figure(value, ours.runs)
    factor = exp(hypot(log(ours.high / ours.value), log(theirs.high / theirs.value)))
    return Figure(value, ours.runs, value / factor, value * factor)
