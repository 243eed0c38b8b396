"""The charts of a workload's curves."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import cycle
from statistics import median_high
from typing import Any

import numpy as np

from gridcost.analytics.curves import BreakEven, Point
from gridcost.money import MICROS
from gridcost.web.charts import Chart, Trace, money_axis, scatter
from gridcost.web.colours import SERIES_COLOURS
from gridcost.web.curves.labels import offer_label, setting_label, unit_of
from gridcost.web.formats import duration, money, number, percent

_SHARES = [n / 100 for n in range(5, 101)]
_DASHES = {"on_demand": "dash", "spot": "dot"}
# A curve grows without bound towards no use, so the axis ends at this many times the middle one's cost at full use.
_HEADROOM = 2
_TICKS = 6
_HEIGHT = {"height": 360, "hovermode": "closest"}
_RING = {"color": "--ink", "size": 11, "symbol": "circle-open", "line": {"width": 2}}

Line = tuple[str, Sequence[Point]]


def utilisation_chart(points: Sequence[Point], marked: Sequence[BreakEven], currency: str) -> Chart:
    traces = []
    for point, colour in zip(points, cycle(range(SERIES_COLOURS))):
        costs = [point.cost(share) or 0 for share in _SHARES]
        notes = [f"{money(cost, currency)} at {percent(share)}" for cost, share in zip(costs, _SHARES, strict=True)]
        trace = scatter(offer_label(point), f"series-{colour}", _SHARES, _units(costs), notes, mode="lines")
        trace["line"]["dash"] = _DASHES.get(point.offer.terms if point.offer else "", "solid")
        traces.append(trace)
    if marked:
        shares, costs = [each.utilisation for each in marked], [each.cost or 0 for each in marked]
        notes = [f"{offer_label(each.above)} from {percent(each.utilisation)}" for each in marked]
        traces.append(scatter("Break-even", "ink", shares, _units(costs), notes, mode="markers") | {"marker": _RING})
    top = _HEADROOM * max([median_high(point.cost() or 0 for point in points), *(each.cost or 0 for each in marked)])
    layout = {
        "xaxis": _axis("Share of the time that the hardware is busy", tickformat=".0%", range=[0, 1.01]),
        "yaxis": money_axis(currency, [top]) | {"range": [0, top / MICROS]},
    }
    return Chart("Cost per epoch against utilisation", traces, _HEIGHT | layout)


def chips_chart(lines: Sequence[Line], currency: str) -> Chart:
    sizes = sorted({point.speed.chips for _, line in lines for point in line})
    units = " or ".join(sorted({f"{unit_of(line[0])}s" for _, line in lines}))
    axis = _axis(units.capitalize(), type="log", tickvals=sizes, ticktext=[number(size) for size in sizes])
    return _cost_chart(f"Cost per epoch against the number of {units}", lines, lambda p: p.speed.chips, axis, currency)


def shared_colours(lines: Sequence[Line]) -> dict[str, int]:
    """By the lines' names. Charts that stand side by side give the same hardware the same colour."""
    hardware = list(dict.fromkeys(offer_label(line[0]) for _, line in lines))
    return {name: hardware.index(offer_label(line[0])) % SERIES_COLOURS for name, line in lines}


def power_cost_chart(lines: Sequence[Line], colours: Mapping[str, int], currency: str) -> Chart:
    axis = _axis("Power limit of a chip", ticksuffix=" W")
    return _cost_chart("Cost per epoch against the power limit", lines, _limit, axis, currency, colours)


def power_energy_chart(lines: Sequence[Line], colours: Mapping[str, int], currency: str) -> Chart:
    layout = {"xaxis": _axis("Power limit of a chip", ticksuffix=" W"), "yaxis": {"ticksuffix": " kWh"}}
    traces = _traces(lines, _limit, lambda point: point.speed.kwh, currency, colours)
    return Chart("Energy per epoch against the power limit", traces, _HEIGHT | layout)


def frontier_chart(lines: Sequence[Line], frontier: Sequence[Point], currency: str) -> Chart:
    seconds = [point.speed.seconds for _, line in lines for point in line]
    ticks = np.geomspace(min(seconds), max(seconds), _TICKS).tolist()
    axis = _axis("Time per epoch", type="log", tickvals=ticks, ticktext=[*map(duration, ticks)])
    chart = _cost_chart("Cost per epoch against its time", lines, lambda p: p.speed.seconds, axis, currency)
    [edge] = _traces([("Frontier", frontier)], lambda point: point.speed.seconds, _cost, currency)
    edge |= {"marker": _RING, "line": {"color": "--ink", "width": 1, "shape": "hv"}}
    return Chart(chart.description, [*(trace | {"mode": "markers"} for trace in chart.traces), edge], chart.layout)


def _cost_chart(
    description: str,
    lines: Sequence[Line],
    x: Callable[[Point], float],
    axis: dict[str, Any],
    currency: str,
    colours: Mapping[str, int] | None = None,
) -> Chart:
    y_axis = money_axis(currency, [point.cost() or 0 for _, line in lines for point in line])
    return Chart(description, _traces(lines, x, _cost, currency, colours), _HEIGHT | {"xaxis": axis, "yaxis": y_axis})


def _traces(
    lines: Sequence[Line],
    x: Callable[[Point], float],
    y: Callable[[Point], float | None],
    currency: str,
    colours: Mapping[str, int] | None = None,
) -> list[Trace]:
    chosen = [colours[name] for name, _ in lines] if colours else cycle(range(SERIES_COLOURS))
    return [
        scatter(name, f"series-{colour}", [*map(x, line)], [*map(y, line)], [_note(point, currency) for point in line])
        for (name, line), colour in zip(lines, chosen, strict=False)
    ]


def _note(point: Point, currency: str) -> str:
    figures = money(point.cost(), currency), duration(point.speed.seconds), f"{number(point.speed.kwh)} kWh"
    return f"{setting_label(point)}: {', '.join(figures)}"


def _axis(title: str, **more: object) -> dict[str, Any]:
    return {"title": {"text": title}, **more}


def _limit(point: Point) -> float:
    return point.speed.power_limit_watts or 0


def _cost(point: Point) -> float | None:
    return point.price.at(1) / MICROS if point.price else None


def _units(amounts: Iterable[int]) -> list[float]:
    return [micros / MICROS for micros in amounts]
