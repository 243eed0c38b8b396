"""Charts of racks' power and heat."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.utils import timezone

from gridcost.clock import DAY, days, from_ms
from gridcost.plant.hours import Hours, known
from gridcost.plant.layout import Place
from gridcost.plant.models import RackDay
from gridcost.web.charts import Chart, Trace, label
from gridcost.web.formats import number
from gridcost.web.lines import time_axis
from gridcost.web.monitoring.racks import WARMTHS, rack_name, warmth_of
from gridcost.web.periods import Period
from telemetry.times import DAY_MS

# The tiles' colours. They are translucent, so that they suit the light page and the dark one.
_COLOURS = ("91,140,255,0.16", "91,140,255,0.34", "255,197,61,0.5", "255,138,32,0.7", "240,68,82,0.9")
_HEAT_SCALE = [[warmth / len(WARMTHS), f"rgba({colour})"] for warmth, colour in enumerate(_COLOURS)]


class Course(NamedTuple):
    """A rack's figures at each of some hours or days."""

    hover: str  # How an x is written.
    x: list[str]
    watts: list[float | None]
    celsius: list[float | None]
    margins: list[float | None]
    throttled: list[float | None]

    @staticmethod
    def hourly(found: Iterable[tuple[range, Hours]]) -> "Course":
        course = Course("%-d %b %Y, %H:%M", [], [], [], [], [])
        for starts_ms, hours in found:
            course.x.extend(_local(from_ms(ms)) for ms in starts_ms)
            figures = hours.peak_watts, hours.peak_celsius, hours.margin_celsius, hours.throttled_seconds
            for values, new in zip(course[2:], figures, strict=True):
                values.extend(known(new.round(1).tolist()))
        return course

    @staticmethod
    def daily(found: Sequence[RackDay]) -> "Course":
        by_day = {row.day: row for row in found}
        shown = list(days(found[0].day, found[-1].day + DAY)) if found else []
        names = ("peak_watts", "peak_celsius", "margin_celsius", "throttled_seconds")
        return Course(
            "%-d %b %Y",
            list(map(str, shown)),
            *([getattr(by_day.get(day), name, None) for day in shown] for name in names),
        )


def heat_calendar(places: Sequence[Place], rows: Iterable[tuple[Any, ...]], period: Period) -> Chart | None:
    """Each rack's hottest reading of each day, from (site, rack, day, celsius, margin), coloured by margin."""
    cells = {
        (Place(site, rack), day): (celsius, margin) for site, rack, day, celsius, margin in rows if margin is not None
    }
    if not cells:
        return None
    shown = list(days(min(day for _, day in cells), max(day for _, day in cells) + DAY))
    grid = [[cells.get((place, day)) for day in shown] for place in places]
    trace = {
        "type": "heatmap",
        "x": list(map(str, shown)),
        "y": [label(f"{place.site or 'No site'} · {rack_name(place)}") for place in places],
        "z": [[cell and warmth_of(cell[1]) for cell in row] for row in grid],
        "customdata": [[cell and round(cell[0]) for cell in row] for row in grid],
        "hovertemplate": "%{y}, %{x}: %{customdata} °C<extra></extra>",
        **{"zmin": 0, "zmax": len(WARMTHS), "colorscale": _HEAT_SCALE, "showscale": False, "hoverongaps": False},
        **{"xgap": 2 if period.grain == "day" else 0, "ygap": 3},
    }
    y_axis = {"type": "category", "autorange": "reversed", "showgrid": False, "ticks": "", "ticklabelstandoff": 8}
    layout = {"height": 48 + 26 * len(places), "hovermode": "closest", "showlegend": False}
    layout |= {"xaxis": time_axis("day", len(shown)), "yaxis": y_axis}
    return Chart("The hottest racks’ peak temperature on each day", [trace], layout)


def power_chart(course: Course, limit_watts: float | None) -> Chart | None:
    if not any(course.watts):
        return None
    traces = [_line("Power", "energy", course.x, [watts and watts / 1000 for watts in course.watts], "kW")]
    if limit_watts:
        traces.append(_limit(course.x, limit_watts / 1000, "kW"))
    return Chart("The rack’s power against its limit", traces, _layout(course, "kW", "tozero"))


def heat_chart(course: Course) -> Chart | None:
    limits = [c + m for c, m in zip(course.celsius, course.margins, strict=True) if c is not None and m is not None]
    if not limits:
        return None
    traces = [_line("Hottest device", "cooling", course.x, course.celsius, "°C"), _limit(course.x, min(limits), "°C")]
    if hot := [(x, c) for x, c, seconds in zip(course.x, course.celsius, course.throttled, strict=True) if seconds]:
        x, y = zip(*hot, strict=True)
        marks = {"mode": "markers", "marker": {"color": "--bad", "size": 6}}
        traces.append(_line("Throttled", "bad", x, y, "°C") | marks)
    return Chart("The rack’s hottest device against its limit", traces, _layout(course, "°C", "normal"))


def _line(name: str, colour: str, x: Sequence[str], y: Sequence[float | None], unit: str) -> Trace:
    mode = "lines" if sum(value is not None for value in y) > 2 else "lines+markers"
    line = {"color": f"--{colour}", "width": 1.5}
    return {
        "type": "scatter",
        "mode": mode,
        "name": name,
        "x": x,
        "y": y,
        "line": line,
        "hovertemplate": f"%{{y:,.1f}} {unit}",
    }


def _limit(x: Sequence[str], level: float, unit: str) -> Trace:
    dashed = {"mode": "lines", "line": {"color": "--ink", "width": 1.5, "dash": "dash"}, "hoverinfo": "skip"}
    return {
        "type": "scatter",
        "name": f"Limit, {number(level)} {unit}",
        "x": [x[0], x[-1]],
        "y": [level, level],
        **dashed,
    }


def _layout(course: Course, unit: str, range_mode: str) -> dict[str, Any]:
    """Both of a rack's charts span the same time."""
    stops = [{"dtickrange": [None, DAY_MS - 1], "value": "%-d %b, %H:%M"}]
    x_axis = {"type": "date", "tickformat": "%-d %b", "tickformatstops": stops, "range": [course.x[0], course.x[-1]]}
    return {
        "xaxis": x_axis | {"hoverformat": course.hover},
        "yaxis": {"ticksuffix": f" {unit}", "rangemode": range_mode},
    }


def _local(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%Y-%m-%d %H:%M}"
