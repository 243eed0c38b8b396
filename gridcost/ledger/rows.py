"""The ledger's rows for a window, worked out afresh from its inputs."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

from gridcost.clock import DAY
from gridcost.ledger.figures import MEASURES, Use
from gridcost.ledger.loading.claims import claims_load
from gridcost.ledger.loading.egress import egress_charges
from gridcost.ledger.loading.hardware import fleet_load
from gridcost.ledger.model.charges import Charge, Component
from gridcost.ledger.model.inputs import Payer
from gridcost.ledger.model.price import price
from gridcost.ledger.model.rates import Window
from gridcost.ledger.models import Adjustment
from gridcost.money import to_decimal
from telemetry.selectors import draws_read

_IDLE = Payer("")
_NO_MEASURES = (0,) * len(MEASURES)

AttemptDay = tuple[date, int | None]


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


class Rows(NamedTuple):
    entries: list[EntryRow]
    with_epochs: dict[AttemptDay, list[Charge]]  # The charges of the attempts that have any.


def rows_price(window: Window) -> Rows:
    fleet, claims = fleet_load(window), list(claims_load(window))
    rows, parted = Rows([], defaultdict(list)), {claim.payer for claim in claims if claim.parts}
    for charge in chain(price(fleet, claims, window, draws_read), egress_charges(fleet, claims, window)):
        rows.entries.append(_entry(charge))
        if isinstance(charge.holder, Payer) and charge.holder in parted:
            rows.with_epochs[charge.day, charge.holder.attempt].append(charge)
    rows.entries.extend(_adjustments(window.days[0].day, window.days[-1].day + DAY))
    return rows


def _entry(charge: Charge) -> EntryRow:
    payer = charge.holder if isinstance(charge.holder, Payer) else _IDLE
    use = Use.IDLE if payer is _IDLE else Use.JOB if payer.job else Use.UNATTRIBUTED
    key = EntryKey(charge.day, use, charge.component, charge.source, charge.unit, *payer, *charge.place)
    measures = tuple(map(charge.measures.get, MEASURES, _NO_MEASURES)) if charge.measures else _NO_MEASURES
    return EntryRow(key, charge.mean_rate(), charge.overclaimed, charge.quantity, charge.amount, measures)


def _adjustments(start: date, end: date) -> Iterable[EntryRow]:
    for row in Adjustment.objects.filter(day__gte=start, day__lt=end).order_by("id"):
        key = EntryKey(row.day, Use.ADJUSTMENT.value, Component.ADJUSTMENT.value, row.reason, "adjustments")
        yield EntryRow(key._replace(pool=row.pool, vendor=row.vendor), to_decimal(row.amount), False, 1, row.amount)
