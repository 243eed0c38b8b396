"""A bill's lines, summed without losing a digit."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal, localcontext
from typing import NamedTuple

from gridcost.ledger.reconciliation.models import WHOLE_ARITHMETIC, BillCharge
from gridcost.ledger.reconciliation.versions import line_print


class Bill(NamedTuple):
    vendor: str
    account: str
    month: date

    def __str__(self) -> str:
        return f"{self.vendor}'s bill for {self.month:%Y-%m}" + (f" (account {self.account})" if self.account else "")


class Description(NamedTuple):
    category: str
    is_correction: bool
    is_committed: bool
    service_category: str
    service: str
    description: str
    unit: str
    currency: str

    @classmethod
    def of(cls, charge: BillCharge) -> "Description":
        return cls(*(getattr(charge, name) for name in cls._fields))


class Line(NamedTuple):
    bill: Bill
    description: Description
    period: str
    names: tuple[str, ...]  # Whatever else tells it from other lines, such as its resource.
    quantity: Decimal | None
    billed: Decimal
    effective: Decimal


@dataclass
class Part:
    """A `BillPart` that is being read."""

    file: str
    bill: Bill
    sums: dict[Description, tuple[Decimal | None, Decimal, Decimal]] = field(default_factory=dict)
    prints: list[bytes] = field(default_factory=list)
    shapes: set[tuple[bool, ...]] = field(default_factory=set)  # Which names its lines have.

    def add(self, line: Line) -> None:
        quantity, billed, effective = self.sums.get(line.description) or (Decimal(), Decimal(), Decimal())
        quantity = None if quantity is None or line.quantity is None else quantity + line.quantity
        self.sums[line.description] = quantity, billed + line.billed, effective + line.effective
        about = line.description
        names = about.category, about.service, about.description, about.unit, *line.names
        self.shapes.add(tuple(map(bool, names)))
        others = " ".join((about.currency, _digits(line.quantity), _digits(line.effective)))
        self.prints.append(line_print(line.period, "\n".join(names), f"\n{_digits(line.billed)}\n", others))

    @property
    def names_given(self) -> int:
        return sum(any(column) << bit for bit, column in enumerate(zip(*self.shapes, strict=True)))


def _digits(figure: Decimal | None) -> str:
    """The same for 5 and 5.00."""
    return str(figure.normalize()) if figure else "0"


def parts_of(file: str, lines: Iterable[Line]) -> list[Part]:
    parts: dict[Bill, Part] = {}
    with localcontext(WHOLE_ARITHMETIC):
        for line in lines:
            (parts.get(line.bill) or parts.setdefault(line.bill, Part(file, line.bill))).add(line)
    return list(parts.values())


def by_currency(amounts: Iterable[tuple[str, Decimal]]) -> dict[str, Decimal]:
    totals: dict[str, Decimal] = defaultdict(Decimal)
    with localcontext(WHOLE_ARITHMETIC):
        for currency, amount in amounts:
            totals[currency] += amount
        return {currency: totals[currency].normalize() for currency in sorted(totals)}


def stated_words(totals: Mapping[str, Decimal]) -> str:
    """As in "100.00 EUR and 18.0066386184 USD"."""
    return " and ".join(f"{_every_digit(amount)} {currency}" for currency, amount in totals.items())


def _every_digit(amount: Decimal) -> str:
    places = -int(amount.normalize(WHOLE_ARITHMETIC).as_tuple().exponent)
    return f"{amount:,.{max(places, 2)}f}"
