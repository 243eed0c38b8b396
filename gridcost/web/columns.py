"""The kinds of column that a table may have. Each knows how to show a value, and how to hand it to a download."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import date, datetime
from decimal import Decimal
from operator import attrgetter
from typing import Any, ClassVar

from django.utils.html import format_html

from gridcost.exchange.writer import Field
from gridcost.money import to_decimal
from gridcost.web import formats


@dataclass(frozen=True)
class Column:
    """`value` is a row's attribute, or a function of the row. `order` is the field by which a queryset sorts."""

    title: str
    value: str | Callable[[Any], Any]
    link: Callable[[Any], str | None] | None = None
    order: str | None = None
    on_page: bool = True  # A download has room for more columns than a page.

    css: ClassVar[str] = "name"
    sums: ClassVar[bool] = False
    exported_as: ClassVar[type] = str

    def of(self, row: Any) -> Any:
        value = attrgetter(self.value)(row) if isinstance(self.value, str) else self.value(row)
        return None if value == "" else value

    def link_of(self, row: Any) -> str | None:
        return self.link(row) if self.link and self.of(row) is not None else None

    def shown(self, values: Sequence[Any], currency: str) -> list[str]:
        """Write a whole column at once, so that its figures have the same places and line up."""
        return [formats.MISSING if value is None else self.write(value) for value in values]

    def shown_with_total(self, values: Sequence[Any], total: Any, currency: str) -> list[str]:
        return self.shown([*values, total], currency)

    def write(self, value: Any) -> str:
        return str(value)

    def marked(self, row: Any, text: str) -> str:
        """Add to a cell whatever depends on more of the row than its value."""
        return text

    def field(self, currency: str) -> Field:
        return Field(self.title, self.exported_as)

    def exported(self, value: Any) -> Any:
        return value


class Text(Column):
    """A name, kept to one line."""


class Wrapped(Column):
    """A few words, which take a second line to leave room for the figures."""

    css = "wrapped"


class Prose(Column):
    css = "prose"


class Action(Column):
    css = "whole"


class Day(Column):
    css = "whole"
    exported_as: ClassVar[type] = date

    def write(self, value: Any) -> str:
        return formats.when(value)


class Moment(Day):
    exported_as = datetime


class Badge(Column):
    css = "whole"

    def write(self, value: Any) -> str:
        return formats.badge(value)


@dataclass(frozen=True)
class Keyed(Column):
    """A name, after the colour that it has in the chart."""

    _: KW_ONLY
    colour: Callable[[Any], object]

    def marked(self, row: Any, text: str) -> str:
        colour = self.colour(row)
        return (
            format_html('<span class="swatch" style="background: var(--{})"></span>{}', colour, text)
            if colour
            else text
        )


class Number(Column):
    css = "number"
    sums = True
    exported_as = float

    def shown(self, values: Sequence[Any], currency: str) -> list[str]:
        places = formats.number_places(value for value in values if value is not None)
        return [formats.number(value, places) for value in values]

    def exported(self, value: Any) -> Any:
        return float(value) if isinstance(value, Decimal) else value


class Duration(Column):
    css = "number"

    def write(self, value: Any) -> str:
        return formats.duration(value)

    def field(self, currency: str) -> Field:
        return Field(f"{self.title} (seconds)", float)


class Share(Column):
    css = "number share"
    exported_as = float

    def write(self, value: Any) -> str:
        bar = '{}<span class="meter"><span style="width: {}%"></span></span>'
        return format_html(bar, formats.percent(value), round(100 * min(1, max(0, value))))


class Change(Column):
    css = "number"
    sums = True
    exported_as = float

    def write(self, value: Any) -> str:
        return formats.change(value)


class Ratio(Column):
    css = "number"
    exported_as = float

    def write(self, value: Any) -> str:
        return f"{value:,.2f}×"


class Price(Column):
    """A decimal as it was given, and its currency, which is blank for the organisation's."""

    css = "number"

    def of(self, row: Any) -> Any:
        amount, currency = super().of(row)
        return None if amount is None else (amount, currency)

    def shown(self, values: Sequence[Any], currency: str) -> list[str]:
        return [formats.price(value[0], value[1] or currency) if value else formats.MISSING for value in values]

    def field(self, currency: str) -> Field:
        return Field(self.title, Decimal, places=12)

    def exported(self, value: Any) -> Any:
        return value and value[0].normalize()


class Money(Column):
    """Micros of the organisation's currency."""

    css = "number"
    sums = True

    def shown(self, values: Sequence[Any], currency: str) -> list[str]:
        places = formats.money_places((value or 0 for value in values), currency)
        return [formats.money(value, currency, places) for value in values]

    def shown_with_total(self, values: Sequence[Any], total: Any, currency: str) -> list[str]:
        """Round so that the rows add up to the total, counting those on other pages as one."""
        rounded, places = formats.money_rounded([value or 0 for value in values], total, currency)
        # A cost that rounds to nothing is still a cost: as one micro it is written "<$0.01".
        cells = [value and (cell or int(value > 0)) for value, cell in zip(values, rounded, strict=True)]
        return [formats.money(value, currency, places) for value in (*cells, total)]

    def field(self, currency: str) -> Field:
        return Field(f"{self.title} ({currency})", Decimal)

    def exported(self, value: Any) -> Any:
        return None if value is None else to_decimal(value)


class UnitCost(Money):
    """Workloads' epochs differ a thousandfold, so each has places of its own."""

    sums = False

    def shown(self, values: Sequence[Any], currency: str) -> list[str]:
        return [formats.money(value, currency) for value in values]


class Difference(Money):
    def marked(self, row: Any, text: str) -> str:
        return formats.plus(text, self.of(row))


class Cost(Money):
    """The amount of a row's `Totals`. Usage with no rate is never left to look free."""

    def of(self, row: Any) -> Any:
        figures = super().of(row)
        return figures and figures.amount

    def marked(self, row: Any, text: str) -> str:
        figures = super().of(row)
        return unpriced_marked(text, figures.amount) if figures and figures.unpriced else text


def unpriced_marked(text: str, amount: int) -> str:
    return format_html("{} {}", formats.badge("part unpriced"), text) if amount else formats.badge("unpriced")


class Quantity(Column):
    """A number and its unit, with digits enough to multiply by."""

    css = "number"
    exported_as = float

    def write(self, value: Any) -> str:
        number = _significant(value[0])
        unit = value[1].removesuffix("s") if number == 1 else value[1]
        return format_html('{} <span class="muted">{}</span>', f"{number:,f}", unit)

    def exported(self, value: Any) -> Any:
        return value and value[0]


class Rate(Column):
    """The price of one unit, in the organisation's currency."""

    css = "number"

    def shown(self, values: Sequence[Any], currency: str) -> list[str]:
        return [formats.MISSING if v is None else f"× {formats.price(_significant(v), currency)}" for v in values]

    def field(self, currency: str) -> Field:
        return Field(f"{self.title} ({currency})", Decimal, places=12)


def _significant(value: float | Decimal) -> Decimal:
    return Decimal(f"{value:.6g}").normalize()
