"""Scenarios, drawn."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from gridcost.analytics.scenarios.appraisal import Appraisal
from gridcost.analytics.scenarios.flows import Way
from gridcost.money import MICROS
from gridcost.web.charts import Chart, Trace, scatter
from gridcost.web.colours import SERIES_COLOURS
from gridcost.web.formats import currency_sign, money, whole_money

_PERCENTS = range(5, 101)


def way_colour(way: Way) -> str:
    return f"series-{list(Way).index(way)}"


def nth_colour(index: int) -> str:
    return f"series-{index % SERIES_COLOURS}"


def paid_chart(lines: Iterable[tuple[str, str, Appraisal]], currency: str) -> Chart:
    """A line for each (name, colour, result). Where one falls below another, it has paid back."""
    sign = currency_sign(currency)
    traces = [
        _line(name, colour, range(len(result.cumulative)), result.cumulative, partial(whole_money, currency=currency))
        for name, colour, result in lines
    ]
    layout = {"xaxis": {"title": {"text": "Months"}, "dtick": 6}, "yaxis": {"tickprefix": sign, "tickformat": ",~r"}}
    return Chart("Present value of what has been paid, by month", traces, layout)


def utilisation_chart(results: Sequence[Appraisal], currency: str) -> Chart:
    """The cost of an epoch or, where none is known, of a busy chip-hour. A dotted line marks the plan."""
    sign, plan = currency_sign(currency), results[0].plan
    traces = [
        _line(
            each.way.label,
            way_colour(each.way),
            _PERCENTS,
            each.unit_costs(_PERCENTS),
            partial(money, currency=currency),
        )
        for each in results
    ]
    at = plan.utilisation_percent
    # The cost of idle hardware has no bound, and would flatten the crossing.
    top = max(2.5 * results[0].renting.unit_costs([100])[0], *(1.3 * each.unit_costs([at])[0] for each in results))
    mark = {
        "type": "line",
        "yref": "paper",
        "x0": at,
        "x1": at,
        "y0": 0,
        "y1": 1,
        "name": "The plan",
        "showlegend": True,
    }
    layout = {
        "xaxis": {"title": {"text": "Utilisation"}, "ticksuffix": "%", "range": [0, 101]},
        "yaxis": {"tickprefix": sign, "tickformat": ",.3r", "range": [0, top / MICROS]},
        "shapes": [mark | {"line": {"color": "--ink", "width": 1, "dash": "dot"}}],
    }
    return Chart("Unit cost against utilisation", traces, layout)


def _line(name: str, colour: str, x: Sequence[int], micros: Sequence[int], write: Callable[[int], str]) -> Trace:
    return scatter(name, colour, x, [amount / MICROS for amount in micros], list(map(write, micros)), "lines")
