"""Quantity × rate, rounded to micros so that nothing is gained or lost."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache
from math import fsum
from typing import NamedTuple, TypeAlias

from gridcost.ledger.model.inputs import Part, Payer, Place
from gridcost.ledger.model.rates import Period, Rate
from gridcost.money import MICROS, apportion

_MICROS, _FREE = Decimal(MICROS), Decimal()
# It is slow, and one line's hours or kWh are charged for several components in turn.
_exactly = lru_cache(256)(Decimal)


class Component(StrEnum):
    CAPITAL = "capital"
    SUPPORT = "support"
    FACILITY = "facility"
    ENERGY = "energy"
    COOLING = "cooling"
    RENTAL = "rental"
    EGRESS = "egress"
    ADJUSTMENT = "adjustment"


class Unplaced(NamedTuple):
    """Stands, on each host, for all the jobs of one period that name the pool and no host."""

    period: Period


# None is idle.
Holder: TypeAlias = Payer | Unplaced | None


class Line(NamedTuple):
    """Whose some quantities are, and when. There is one quantity for each of the parts, which all differ."""

    day: date
    holder: Holder
    parts: Sequence[Part | None] = (None,)
    overclaimed: bool = False


class Item(NamedTuple):
    """What one line added to a charge, by part."""

    parts: Sequence[Part | None]
    quantities: Sequence[float]
    per_unit: Decimal
    measured_kwh: Sequence[float]  # Both are empty where the charge counts no energy.
    estimated_kwh: Sequence[float]


@dataclass(slots=True)
class Charge:
    """One holder's cost for one day, component and source."""

    day: date
    holder: Holder
    place: Place
    component: Component
    unit: str
    source: str
    priced: bool
    quantity: float = 0
    exact: Decimal = Decimal()
    amount: int = 0
    overclaimed: bool = False
    measures: dict[str, float] = field(default_factory=dict)  # Named as in `ledger.models.Figures`.
    items: list[Item] = field(default_factory=list)

    def mean_rate(self) -> Decimal | None:
        return round(self.exact / _exactly(self.quantity or 1), 12) if self.priced else None

    def part_amounts(self) -> Iterator[tuple[Part | None, int]]:
        """They add up to its own amount."""
        exact: dict[Part | None, Decimal] = {}
        for parts, quantities, per_unit, _, _ in self.items:
            costs = zip(parts, [_exactly(quantity) * per_unit for quantity in quantities], strict=True)
            exact.update([(part, exact.get(part, _FREE) + cost) for part, cost in costs] if exact else costs)
        return zip(exact, apportion(self.amount, [cost * _MICROS for cost in exact.values()]), strict=True)


class Tab:
    """Gathers the charges for one host or pool.

    Those of one day, component and source are rounded together, to the amount that is `due` if there is one.
    """

    def __init__(self, place: Place) -> None:
        self._place = place
        self._groups: dict[Hashable, dict[Holder, Charge]] = defaultdict(dict)
        self._due: dict[Hashable, int] = {}

    def add(
        self,
        line: Line,
        component: Component,
        quantities: Sequence[float],
        unit: str,
        rate: Rate,
        measures: Mapping[str, float] | None = None,
        *,
        kwh: tuple[Sequence[float], Sequence[float]] | None = None,
        alone: bool = False,
    ) -> None:
        """`measures` are of the whole line, so one of several parts also gives their measured and estimated `kwh`.

        `alone` is for a price per use, which is rounded by itself since it is no share of anything.
        """
        group = self._groups[line.day, component, rate.source, line.holder if alone else None]
        if (charge := group.get(line.holder)) is None:
            place = self._place._replace(site=rate.site, vendor=rate.vendor) if rate.vendor else self._place
            charge = Charge(line.day, line.holder, place, component, unit, rate.source, rate.per_unit is not None)
            group[line.holder] = charge
        quantity, per_unit = fsum(quantities), rate.per_unit or _FREE
        charge.quantity += quantity
        charge.exact += _exactly(quantity) * per_unit
        charge.overclaimed |= line.overclaimed
        if measures:
            for name, value in measures.items():
                charge.measures[name] = charge.measures.get(name, 0) + value
            if not kwh and "estimated_kwh" in measures:
                kwh = [measures.get("measured_kwh", 0)], [measures["estimated_kwh"]]
        charge.items.append(Item(line.parts, quantities, per_unit, *kwh or ((), ())))

    def due(self, day: date, component: Component, source: str, micros: int) -> None:
        key = day, component, source, None
        self._due[key] = self._due.get(key, 0) + micros

    def settle(self) -> Iterator[Charge]:
        for key, group in self._groups.items():
            exact = [charge.exact * _MICROS for charge in group.values()]
            total = self._due[key] if key in self._due else round(sum(exact))
            for charge, amount in zip(group.values(), apportion(total, exact), strict=True):
                charge.amount = amount
                yield charge


def carbon(kwh: float, kg_per_kwh: float | None) -> dict[str, float]:
    return {"no_carbon_kwh": kwh} if kg_per_kwh is None else {"carbon_kg": kwh * kg_per_kwh}
