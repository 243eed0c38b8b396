"""Vendors compared on what they delivered for one workload, never on what they promise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.utils import timezone

from gridcost.analytics.contracts.deliveries import LeadTime, lead_times
from gridcost.analytics.evidence import Figure, median_of, rate_of, ratio_of, share_of, trimmed_mean
from gridcost.analytics.results import UNITS, Result, Runs, Setup, Tally
from gridcost.ledger.figures import DUST
from gridcost.money import MICROS

DEVICE_HOURS = 10_000
FIGURES = {
    "throughput_per_dollar": "Work for the money",
    "cost_per_epoch": "Cost per epoch",
    "cost_to_target": "Cost to target",
    "wall_seconds": "Time to target",
    "seconds_per_epoch": "Time per epoch",
    "kwh_per_epoch": "kWh per epoch",
    "carbon_kg_per_epoch": "kg of CO₂ per epoch",
    "success_ratio": "Succeeded",
    "goodput": "Goodput",
    "thermal_events_per_10k_hours": "Thermal events per 10,000 hours",
    "promised_lead_days": "Days promised",
    "lead_days": "Days to deliver",
}
OF_ORDERS = ("promised_lead_days", "lead_days")  # Their evidence is a number of orders, and not of runs.
IN_MONEY = ("cost_per_epoch", "cost_to_target")


@dataclass(frozen=True)
class Score(Result):
    """A result, with the evidence for each of its figures."""

    tally: Tally
    unit: str  # Of throughput. It is the same for every setup of a workload.
    orders: Sequence[LeadTime]  # Delivered, by its vendor and of its model.

    @property
    def benchmark_seconds(self) -> float | None:
        return trimmed_mean(self.tally.times, self.runs - self.succeeded)

    @cached_property
    def evidence(self) -> dict[str, Figure]:
        """Each of `FIGURES`, with its runs and its interval. Money is in micros."""
        priced, metered = not self.figures.unpriced, self.figures.unmetered_chip_hours < DUST
        has_carbon, sums = metered and self.figures.no_carbon_kwh < DUST, self.tally.sums
        per_micro = self._ratio(self.unit, "amount", known=priced and sums[self.unit] > 0)
        productive = self.tally.pairs("work_seconds", "reported_seconds", round(sums["reported"]))
        events, hours, watched = round(sums["thermal_events"]), sums["watched_hours"], round(sums["watched"])
        return {
            "throughput_per_dollar": per_micro.times(MICROS),
            "cost_per_epoch": self._ratio("amount", "epochs", known=priced),
            "cost_to_target": self._ratio("amount", "succeeded", known=priced),
            "wall_seconds": median_of(self.tally.times),
            "seconds_per_epoch": self._ratio("wall_seconds", "epochs", known=True),
            "kwh_per_epoch": self._ratio("kwh", "epochs", known=metered),
            "carbon_kg_per_epoch": self._ratio("carbon_kg", "epochs", known=has_carbon),
            "success_ratio": share_of(self.succeeded, self.runs),
            "goodput": ratio_of(productive, most=1) if self.progressed else Figure(),
            "thermal_events_per_10k_hours": rate_of(events, hours / DEVICE_HOURS, watched),
            "promised_lead_days": median_of([o.promised_days for o in self.orders if o.promised_days is not None]),
            "lead_days": median_of([order.delivered_days for order in self.orders]),
        }

    def _ratio(self, above: str, below: str, *, known: bool) -> Figure:
        return ratio_of(self.tally.pairs(above, below, self.runs)) if known else Figure()


class Scorecard:
    """Some runs' results, which are quick to read, and the scores of any of them, which are less so."""

    def __init__(self, runs: Runs) -> None:
        self.runs = runs
        self.results = sorted(runs.results(), key=_rank)  # By workload, and within each the cheapest epoch first.

    def scores(self, results: Sequence[Result] | None = None) -> list[Score]:
        """Of these results, or of all. A team's have no orders, which it may not see."""
        results = self.results if results is None else results
        orders, units = [] if self.runs.team else lead_times(timezone.localdate()), self._units()
        return [
            Score(
                **vars(result),
                tally=tally,
                unit=units.get(result.setup.workload, "epochs"),
                orders=[order for order in orders if _is_for(order, result.setup)],
            )
            for result, tally in zip(results, self.runs.tallies(results), strict=True)
        ]

    def _units(self) -> dict[str, str]:
        """For each workload, the finest measure of work that every run with any progress has reported."""
        lacking: dict[str, int] = {}
        for result in self.results:
            if result.progressed:
                lacking[result.setup.workload] = lacking.get(result.setup.workload, 0) | result.lacking
        return {
            workload: next((unit for bit, unit in enumerate(UNITS) if not bits & 1 << bit), "epochs")
            for workload, bits in lacking.items()
        }


def _is_for(order: LeadTime, setup: Setup) -> bool:
    return (order.vendor.casefold(), order.model) == (setup.vendor.casefold(), setup.model)


def _rank(result: Result) -> tuple[object, ...]:
    costs = result.cost_per_epoch, result.cost_to_target
    return result.setup.workload, *((cost is None, cost) for cost in costs), result.setup
