"""A period's spending, day upon day, against the amount."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from django.utils import timezone

from gridcost.clock import days
from gridcost.money import MICROS
from gridcost.policy.rules import KWH, Standing
from gridcost.web.charts import Chart, Trace
from gridcost.web.formats import currency_sign, money_places


def cumulative_chart(standing: Standing) -> Chart:
    spent = standing.spent_by_day(timezone.localdate())
    in_kwh = standing.unit == KWH
    prefix, suffix = ("", f" {KWH}") if in_kwh else (currency_sign(standing.unit), "")
    places = 1 if in_kwh else money_places([standing.amount or standing.spent], standing.unit)
    hover = f"{prefix}%{{y:,.{places}f}}{suffix}"
    period = list(days(standing.start, standing.end))
    amount = _line("Budget", dict.fromkeys(period, standing.amount), color="--ink", width=1.5, dash="dash")
    traces = [
        *_forecast(standing),
        *([amount] if standing.budget_id else []),
        _line("Spent", spent, color="--accent", width=2.5) | {"mode": "lines+markers", "marker": {"size": 5}},
    ]
    if standing.held and spent:
        held = _line("With what is held", {max(spent): standing.spent + standing.held})
        traces.append(held | {"mode": "markers", "marker": {"color": "--energy", "size": 10, "symbol": "diamond"}})
    layout = {
        "xaxis": {"type": "date", "tickformat": "%-d %b", "hoverformat": "By the end of %-d %b %Y"},
        "yaxis": {"tickprefix": prefix, "ticksuffix": suffix, "tickformat": ",~r"},
    }
    description = f"Spending from {standing.dates}. {standing.reason if standing.budget_id else 'It has no budget.'}"
    return Chart(description, [trace | {"hovertemplate": hover} for trace in traces], layout)


def _forecast(standing: Standing) -> list[Trace]:
    if standing.forecast is None:
        return []
    ahead, expected, low, high = zip(*standing.forecast.points, strict=True)
    edge = {"legendgroup": "band", "showlegend": False}
    return [
        _line("Low", dict(zip(ahead, low, strict=True)), color="--band", width=0) | edge,
        _line("High", dict(zip(ahead, high, strict=True)), color="--band", width=0)
        | edge
        | {"fill": "tonexty", "fillcolor": "--band"},
        _line("Forecast", dict(zip(ahead, expected, strict=True)), color="--accent", width=2, dash="dot"),
    ]


def _line(name: str, millionths: Mapping[date, int], **line: Any) -> Trace:
    y = [value / MICROS for value in millionths.values()]
    return {"type": "scatter", "mode": "lines", "name": name, "x": list(millionths), "y": y, "line": line}
