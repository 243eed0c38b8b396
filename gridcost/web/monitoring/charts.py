"""Bars of a physical quantity over a period."""

from collections.abc import Mapping, Sequence

from gridcost.clock import month_of
from gridcost.web.charts import Chart, label
from gridcost.web.lines import time_axis
from gridcost.web.periods import Period


def amounts_chart(
    description: str, period: Period, unit: str, bars: Mapping[tuple[str, str], Sequence[float | None]], mode: str
) -> Chart | None:
    """`bars` has an amount for each of the period's steps, by name and colour. `mode` is "stack" or "group"."""
    x = step_days(period)
    traces = [
        {"type": "bar", "name": label(name), "x": x, "y": list(amounts), "marker": {"color": f"--{colour}"}}
        | {"hovertemplate": f"%{{y:,.3~r}} {unit}"}
        for (name, colour), amounts in bars.items()
        if any(amounts)
    ]
    y_axis = {"ticksuffix": f" {unit}", "tickformat": ",~r"}
    layout = {"barmode": mode, "xaxis": time_axis(period.grain, len(x)), "yaxis": y_axis}
    return Chart(description, traces, layout) if traces else None


def step_days(period: Period) -> list[str]:
    """Where each step stands on a time axis."""
    return [str(step.start if period.grain == "day" else month_of(step.start)) for step in period.steps().values()]
