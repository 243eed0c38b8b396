"""Jobs that were idle or starved, or whose workload is measured to run for less in another way."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from gridcost.analytics.results import Setup
from gridcost.analytics.savings.activity import Activity, activity_of
from gridcost.analytics.savings.findings import MARGIN, Finding, Kind
from gridcost.analytics.savings.work import Paid
from gridcost.analytics.savings.yardsticks import Yardstick
from gridcost.analytics.wording import counted
from gridcost.jobs.models import Job

IDLE_BELOW, STARVED_BELOW, WELL_FED = 0.05, 0.6, 0.9
FULL, MIXED = ("fp32", "tf32"), ("bf16", "fp16", "fp8")


class Rivals(NamedTuple):
    """The other ways in which a setup's workload has run, each with the words for it."""

    mixed: list[tuple[Yardstick, str]]
    elsewhere: list[tuple[Yardstick, str]]


class Gain(NamedTuple):
    amount: float
    cash: float
    evidence: str


def slack_jobs(jobs: QuerySet[Job]) -> dict[int, Activity]:
    """By id, those that were seen to leave their chips idle or starved."""
    return {job: each for job, each in activity_of(jobs).items() if each.busy < STARVED_BELOW}


def findings(
    judged: Sequence[Paid], slack: Mapping[int, Activity], yardsticks: Mapping[str, Mapping[Setup, Yardstick]]
) -> Iterator[Finding]:
    rivals: dict[Setup, Rivals] = {}
    for paid in judged:
        known = yardsticks.get(paid.workload, {})
        own = known.get(paid.setup) if paid.setup else None
        if paid.pk in slack:
            yield from _slack(paid, slack[paid.pk], own)
        if paid.setup:
            if paid.setup not in rivals:
                rivals[paid.setup] = _rivals(paid.setup, known.values())
            yield from _alternatives(paid, rivals[paid.setup], own)


def _gain(paid: Paid, other: Yardstick, runs_are: str, own: Yardstick | None = None) -> Gain | None:
    """What the job's work costs by the other yardstick. Given its `own`, one run's bad luck is not put down to it."""
    unit = next((unit for unit in other.compute if unit in paid.done), None)
    if unit is None or paid.compute <= 0:
        return None
    usual = own.compute.get(unit, 0) * paid.done[unit] if own else 0
    cost, instead = min(paid.compute, usual or paid.compute), other.compute[unit] * paid.done[unit]
    if instead > cost * (1 - MARGIN):
        return None
    cash = paid.cash * cost / paid.compute - other.cash[unit] * paid.done[unit]
    evidence = f"{counted(other.runs, 'run')} {runs_are} cost {1 - instead / cost:.0%} less per {unit[:-1]}."
    return Gain(cost - instead, cash, evidence)


def _slack(paid: Paid, activity: Activity, own: Yardstick | None) -> Iterator[Finding]:
    seen = f"Its chips were {activity.busy:.0%} busy, in {counted(activity.readings, 'reading')} on {activity.host}."
    if activity.busy < IDLE_BELOW and not paid.done:
        yield paid.finding(Kind.IDLE, paid.compute, paid.cash, seen)
    elif own and paid.done:
        if gain := _gain(paid, own, "on the same hardware and precision"):
            yield paid.finding(Kind.STARVED, gain.amount, gain.cash, f"{seen} {gain.evidence}", compared=True)
    else:
        share = 1 - activity.busy / WELL_FED
        evidence = f"{seen} With no run to compare, this assumes that they could be {WELL_FED:.0%} busy."
        # Energy follows the work, so less time saves only rent.
        rent = paid.cash if paid.cash == paid.compute else 0
        fixed = paid.compute - paid.cash + rent
        yield paid.finding(Kind.STARVED, share * fixed, share * rent, evidence, measured=False)


def _rivals(setup: Setup, known: Iterable[Yardstick]) -> Rivals:
    rivals = Rivals([], [])
    for other in known:
        same_hardware = (other.setup.model, other.setup.pool) == (setup.model, setup.pool)
        precision = other.setup.precision.lower()
        if same_hardware and setup.precision.lower() in FULL and precision in MIXED:
            rivals.mixed.append((other, f"in {precision} on the same hardware"))
        elif not same_hardware and precision == setup.precision.lower() and " + " not in other.setup.pool:
            hardware = f"{other.setup.chips:g} × {other.setup.model}"
            rivals.elsewhere.append((other, f"on {hardware} in the pool {other.setup.pool}"))
    return rivals


def _alternatives(paid: Paid, rivals: Rivals, own: Yardstick | None) -> Iterator[Finding]:
    if best := _best(_gain(paid, *rival, own) for rival in rivals.mixed):
        yield paid.finding(Kind.PRECISION, *best, compared=True)
    if best := _best(_gain(paid, *rival, own) for rival in rivals.elsewhere):
        evidence = f"{best.evidence} This assumes free chips there."
        yield paid.finding(Kind.HARDWARE, best.amount, best.cash, evidence, compared=True, measured=False)


def _best(gains: Iterable[Gain | None]) -> Gain | None:
    """Leaving chips that are already paid for, to rent others, saves nothing."""
    return max((gain for gain in gains if gain and gain.cash >= 0), default=None)
