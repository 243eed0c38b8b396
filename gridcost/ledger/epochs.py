"""Dividing attempts' charges among their epochs. It is most of the work of pricing, so it is done only for news."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

from django.db.models import Q

from gridcost.ledger.model.charges import Charge, Component
from gridcost.ledger.model.inputs import Part
from gridcost.ledger.models import Divided, EpochCost
from gridcost.ledger.rows import AttemptDay
from gridcost.ledger.writing import rows_replace
from gridcost.storage import among

_NUMBERS = {component: number for number, component in enumerate(Component)}


class _Row(NamedTuple):
    """The fields of `EpochCost`."""

    day: date
    attempt_id: int | None
    epoch_id: int
    after: bool
    components: str
    measured_kwh: float
    estimated_kwh: float
    unpriced: bool


def epoch_costs_replace(days: Collection[date], charges: Mapping[AttemptDay, Sequence[Charge]], today: date) -> None:
    """Today is priced again and again, so it remembers from what each attempt's rows were made, and skips the same."""
    digests = {key: _digest(own) for key, own in charges.items() if key[0] == today}
    remembered = Divided.objects.filter(day=today).values_list("day", "attempt_id", "digest")
    same = {(day, pk) for day, pk, digest in remembered if digests.get((day, pk)) == digest} if digests else set()
    others = Q(day__in=days) & ~Q(day=today, attempt_id__in=among(pk for _, pk in same))
    old = EpochCost.objects.filter(others)
    rows_replace(old, _Row._fields, (row for key, own in charges.items() if key not in same for row in _rows(key, own)))
    fresh = ((*key, digest) for key, digest in digests.items() if key not in same)
    rows_replace(Divided.objects.filter(others), ("day", "attempt_id", "digest"), fresh)


def _digest(charges: Sequence[Charge]) -> int:
    """Of all that `_rows` reads, and of numbers alone, which hash alike in every process. But -1 hashes as -2 does."""
    numbers: list[object] = []
    for charge in charges:
        numbers += _NUMBERS[charge.component], 2 * charge.amount, charge.priced
        for parts, quantities, per_unit, measured, estimated in charge.items:
            numbers += (parts[0] is None, *filter(None, parts)), (per_unit, *quantities, *measured, *estimated)
    return hash(tuple(numbers))


def _rows(key: AttemptDay, charges: Sequence[Charge]) -> Iterator[_Row]:
    amounts: dict[Part | None, dict[str, int]] = defaultdict(dict)
    measured: dict[Part | None, float] = defaultdict(float)
    estimated: dict[Part | None, float] = defaultdict(float)
    unpriced: set[Part | None] = set()
    for charge in charges:
        component = charge.component.value
        for part, amount in charge.part_amounts():
            amounts[part][component] = amounts[part].get(component, 0) + amount
        for item in charge.items:
            for part, by_meter, by_estimate in zip(item.parts, item.measured_kwh, item.estimated_kwh, strict=False):
                measured[part] += by_meter
                estimated[part] += by_estimate
            if not charge.priced:
                unpriced.update(item.parts)
    for part, components in amounts.items():
        if part:
            text = _jsonb_form(tuple(components)).format_map(components)
            yield _Row(*key, *part, text, measured[part], estimated[part], part in unpriced)


@cache
def _jsonb_form(names: tuple[str, ...]) -> str:
    """As PostgreSQL writes it back, so that the two can be compared as text."""
    pairs = (f'"{name}": {{{name}}}' for name in sorted(names, key=lambda name: (len(name), name)))
    return "{{" + ", ".join(pairs) + "}}"
