"""The tables of a workload's curves."""

from collections.abc import Callable, Sequence
from typing import Any

from django.utils.html import format_html

from gridcost.analytics.curves import BreakEven, Point
from gridcost.money import MICROS
from gridcost.web.columns import Column, Duration, Money, Number, Quantity, Share, Text
from gridcost.web.curves.labels import basis_label, offer_label, setting_label
from gridcost.web.formats import money, money_places
from gridcost.web.tables import Table

_SHOWN_AT = (0.25, 0.5, 0.75, 1)
_HOURLY = {"Fixed cost an hour": "fixed_per_hour", "Idle energy an hour": "idle_per_hour", "Own energy or rent": "own"}


class FineMoney(Money):
    """Where epochs are cheap, settings differ by less than a cent, and there are many epochs."""

    def shown(self, values: Sequence[Any], currency: str) -> list[str]:
        amounts = [value or 0 for value in values]
        places = max(money_places(amounts, currency), 4 if max(amounts, default=0) < 5 * MICROS else 0)
        return [money(value, currency, places) for value in values]


class Energy(Number):
    def marked(self, row: Point, text: str) -> str:
        return format_html('<span class="muted">estimated</span> {}', text) if row.speed.estimated else text


def utilisation_table(points: Sequence[Point]) -> Table:
    def at(share: float) -> FineMoney:
        return FineMoney(f"At {share:.0%}", lambda point: point.cost(share))

    return Table("curves", [*_described(), *map(at, _SHOWN_AT)], points)


def arithmetic_table(points: Sequence[Point]) -> Table:
    def term(title: str) -> FineMoney:
        return FineMoney(title, lambda point: round(getattr(point.price, _HOURLY[title])))

    hours = Quantity("Hours per epoch", lambda point: (point.price.hours, "h"))
    return Table("arithmetic", [Text("Hardware", offer_label), hours, *map(term, _HOURLY)], points)


def break_evens_table(found: Sequence[BreakEven]) -> Table:
    columns = [
        Text("Cheaper when busier", lambda each: offer_label(each.above)),
        Text("Cheaper when quieter", lambda each: offer_label(each.below)),
        Share("Break-even", "utilisation"),
        FineMoney("Cost per epoch there", "cost"),
    ]
    return Table("break-evens", columns, found, page_size=10, empty="No two curves cross.")


def points_table(name: str, points: Sequence[Point], marked: Callable[[Point], bool] = lambda _: False) -> Table:
    columns = [
        *_described(),
        Number("Chips", "speed.chips", on_page=False),
        Number("Batch size", "speed.batch_size", on_page=False),
        Number("Power limit (W)", "speed.power_limit_watts", on_page=False),
        Energy("kWh per epoch", "speed.kwh"),
        FineMoney("Cost per epoch", lambda point: point.cost()),
    ]
    return Table(name, columns, points, page_size=15, is_current=marked)


def _described() -> list[Column]:
    return [
        Text("Hardware", offer_label),
        Text("Run with", setting_label),
        Text("Speed from", basis_label),
        Duration("Time per epoch", "speed.seconds"),
    ]
