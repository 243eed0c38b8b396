"""What a plan comes to, and how far that depends on each assumption. Pure. Amounts are micros."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from gridcost.analytics.scenarios.flows import PARTS, Assumptions, Flow, Way, flows
from gridcost.money import MICROS

AMOUNTS = ("tco", "present_cost", "saving", "cost_per_chip_hour", "cost_per_epoch")
SWING = 0.2
_UNVARIED = ("chips", "years", "chip_hours_per_epoch")
_MOST = {"utilisation_percent": 100, "resale_percent": 100, "spot_lost_percent": 99}


class Swing(NamedTuple):
    """The saving on renting on demand, with one assumption lower and then higher by `SWING`."""

    name: str
    lower: int
    higher: int

    @property
    def reach(self) -> int:
        return abs(self.higher - self.lower)


@dataclass(frozen=True)
class Appraisal:
    plan: Assumptions
    way: Way

    @cached_property
    def _flows(self) -> list[Flow]:
        return flows(self.plan, self.way)

    @cached_property
    def parts(self) -> dict[str, int]:
        """Not discounted, by the keys of `PARTS`."""
        return {name: round(MICROS * sum(month.get(name, 0) for month in self._flows)) for name in PARTS}

    @property
    def tco(self) -> int:
        return sum(self.parts.values())

    @cached_property
    def cumulative(self) -> list[int]:
        """The present value of what has been paid, at the start and by the end of each month."""
        paid = (sum(flow.values()) * worth for flow, worth in zip(self._flows, self.plan.discounts, strict=True))
        return [round(MICROS * amount) for amount in accumulate(paid)]

    @property
    def present_cost(self) -> int:
        return self.cumulative[-1]

    @property
    def cost_per_chip_hour(self) -> int:
        return round(self._levelised)

    @property
    def cost_per_epoch(self) -> int | None:
        return round(self._levelised * hours) if (hours := self.plan.chip_hours_per_epoch) else None

    @property
    def _levelised(self) -> float:
        """The flat price of a busy chip-hour that has the same present cost."""
        return self.present_cost / (self.plan.busy_hours * sum(self.plan.discounts[1:]))

    def unit_costs(self, utilisation_percents: Iterable[float]) -> list[int]:
        """Of an epoch or, where none is known, of a busy chip-hour. Two points fix the rest, as in `break_even`."""
        half, full = (self.varied(utilisation_percent=percent)._levelised for percent in (50, 100))
        hours = self.plan.chip_hours_per_epoch or 1
        return [round(hours * (full + (half - full) * (100 / percent - 1))) for percent in utilisation_percents]

    @cached_property
    def renting(self) -> "Appraisal":
        return Appraisal(self.plan, Way.ON_DEMAND)

    @property
    def saving(self) -> int:
        """On renting on demand, in present value."""
        return self.renting.present_cost - self.present_cost

    @cached_property
    def break_even(self) -> float | None:
        """The utilisation at which it costs what renting on demand does. None if the two never cross.

        Every cost is linear in utilisation, so two points fix the crossing.
        """
        idle, full = (self.varied(utilisation_percent=percent).saving for percent in (0, 100))
        return idle / (idle - full) if idle * full < 0 or (idle and not full) else None

    @property
    def payback_months(self) -> int | None:
        """The month from which a purchase has cost no more than renting on demand, and stays so."""
        if self.way != Way.BUY or self.saving < 0:
            return None
        paid = enumerate(zip(self.cumulative, self.renting.cumulative, strict=True))
        return max((month + 1 for month, (owning, renting) in paid if owning > renting), default=0)

    def varied(self, **changes: Any) -> "Appraisal":
        return Appraisal(self.plan._replace(**changes), self.way)

    def sensitivity(self) -> list[Swing]:
        """The assumptions that matter, the weightiest first."""
        given = [name for name in self.plan._fields if name not in _UNVARIED and getattr(self.plan, name)]
        swings = [Swing(name, self._swung(name, 1 - SWING), self._swung(name, 1 + SWING)) for name in given]
        return sorted((swing for swing in swings if swing.reach), key=lambda swing: -swing.reach)

    def _swung(self, name: str, factor: float) -> int:
        floor = 1 if name == "pue" else 0  # Only the overhead of a PUE can vary.
        value = floor + (getattr(self.plan, name) - floor) * factor
        return self.varied(**{name: min(value, _MOST.get(name, value))}).saving
