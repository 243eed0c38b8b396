"""The ledger's rows for a window, worked out afresh from its inputs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

from gridcost.clock import DAY
from gridcost.ledger.figures import MEASURES, Use
from gridcost.ledger.loading.claims import claims_load
from gridcost.ledger.loading.egress import egress_charges
from gridcost.ledger.loading.hardware import fleet_load
from gridcost.ledger.model.charges import Charge, Component, Kwh
from gridcost.ledger.model.inputs import Part, Payer
from gridcost.ledger.model.price import price
from gridcost.ledger.model.rates import Window
from gridcost.ledger.models import Adjustment
from gridcost.money import to_decimal
from telemetry.selectors import draws_read

_IDLE = Payer("")
_NO_KWH = 0.0, 0.0
_NO_MEASURES = (0,) * len(MEASURES)


class EntryKey(NamedTuple):
    """What tells one entry from another."""

    day: date
    use: str
    component: str
    source: str
    unit: str
    job: str = ""
    attempt_id: int | None = None
    team: str = ""
    project: str = ""
    pool: str = ""
    model: str = ""
    site: str = ""
    vendor: str = ""
    host: str = ""


class EntryRow(NamedTuple):
    key: EntryKey
    rate: Decimal | None
    overclaimed: bool
    quantity: float
    amount: int
    measures: tuple[float, ...] = _NO_MEASURES
    corrects: date | None = None


class PartRow(NamedTuple):
    """The fields of `models.EpochCost`."""

    day: date
    attempt_id: int | None
    epoch_id: int
    after: bool
    components: dict[str, int]
    measured_kwh: float
    estimated_kwh: float
    unpriced: bool


@dataclass(slots=True)
class _Parts:
    """Of one day of an attempt, by part."""

    amounts: dict[Part | None, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))
    kwh: dict[Part | None, Kwh] = field(default_factory=dict)
    unpriced: set[Part | None] = field(default_factory=set)

    def add(self, charge: Charge) -> None:
        component = charge.component.value
        for part, amount in charge.part_amounts():
            components = self.amounts[part]
            components[component] = components.get(component, 0) + amount
        for part, (measured, estimated) in charge.kwh:
            so_far = self.kwh.get(part, _NO_KWH)
            self.kwh[part] = so_far[0] + measured, so_far[1] + estimated
        if not charge.priced:
            self.unpriced.update(charge.parts)

    def rows(self, day: date, attempt: int | None) -> Iterator[PartRow]:
        for part, components in self.amounts.items():
            if part:
                yield PartRow(day, attempt, *part, components, *self.kwh.get(part, _NO_KWH), part in self.unpriced)


class Rows(NamedTuple):
    entries: list[EntryRow]
    parts: list[PartRow]


def rows_price(window: Window) -> Rows:
    fleet, claims = fleet_load(window), list(claims_load(window))
    entries, parts = [], defaultdict[tuple[date, int | None], _Parts](_Parts)
    for charge in chain(price(fleet, claims, window, draws_read), egress_charges(fleet, claims, window)):
        entries.append(_entry(charge))
        if any(charge.parts) and isinstance(charge.holder, Payer):
            parts[charge.day, charge.holder.attempt].add(charge)
    entries.extend(_adjustments(window.days[0].day, window.days[-1].day + DAY))
    return Rows(entries, [row for key, of_attempt in parts.items() for row in of_attempt.rows(*key)])


def _entry(charge: Charge) -> EntryRow:
    payer = charge.holder if isinstance(charge.holder, Payer) else _IDLE
    use = Use.IDLE if payer is _IDLE else Use.JOB if payer.job else Use.UNATTRIBUTED
    key = EntryKey(charge.day, use.value, charge.component.value, charge.source, charge.unit, *payer, *charge.place)
    rate = round(charge.exact / Decimal(charge.quantity or 1), 12) if charge.priced else None
    measures = tuple(map(charge.measures.get, MEASURES, _NO_MEASURES)) if charge.measures else _NO_MEASURES
    return EntryRow(key, rate, charge.overclaimed, charge.quantity, charge.amount, measures)


def _adjustments(start: date, end: date) -> Iterable[EntryRow]:
    for row in Adjustment.objects.filter(day__gte=start, day__lt=end).order_by("id"):
        key = EntryKey(row.day, Use.ADJUSTMENT.value, Component.ADJUSTMENT.value, row.reason, "adjustments")
        yield EntryRow(key._replace(pool=row.pool, vendor=row.vendor), to_decimal(row.amount), False, 1, row.amount)
