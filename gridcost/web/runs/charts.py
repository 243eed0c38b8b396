"""The charts of a job's page."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import cycle
from math import ceil, isfinite

from gridcost.analytics.progress import all_in, spent_by_epoch, units_of, work_of
from gridcost.analytics.runs import EpochRun, Run
from gridcost.ledger.model.charges import Component
from gridcost.money import MICROS
from gridcost.web.charts import Chart, Series, Trace, money_axis, money_chart, scatter
from gridcost.web.colours import SERIES_COLOURS
from gridcost.web.formats import duration, money, number
from gridcost.web.runs.reasons import name_of

# How many of each unit a cost is given for, and what that is called.
LOTS = {
    "epochs": (1, "epoch"),
    "steps": (1000, "1,000 steps"),
    "samples": (10**6, "million samples"),
    "tokens": (10**6, "million tokens"),
}
FEWEST_SLOTS = 6  # So that two epochs are not drawn as two walls.
MOST_POINTS = 400  # Of a line.
_MARKS = {
    "Restart": ("ink", "triangle-right"),
    "Lost": ("bad", "x"),
    "Throttled": ("warn", "triangle-up"),
    "Stalled": ("series-2", "square"),
}

Dot = tuple[float, float, str]


def cost_chart(run: Run, best: Run | None, unit: str, currency: str) -> Chart | None:
    """A bar for each epoch, by component, under a mark for whatever befell it."""
    lot, called = LOTS[unit]
    if not (epochs := [each for each in run.epochs if each.components.total() and work_of(each, unit)]):
        return None
    bars = [
        Series(name.capitalize(), name, [round(each.components[name] * lot / work_of(each, unit)) for each in epochs])
        for name in Component
        if any(each.components[name] for each in epochs)
    ]
    x = [f"{each.epoch.number}, lost in attempt {each.attempt}" if each.lost else each.epoch.number for each in epochs]
    title = "First step" if run.by_steps else "Epoch"
    axis: dict[str, object] = {"type": "category", "title": {"text": title}, "nticks": 16}
    if len(x) < FEWEST_SLOTS:
        axis["range"] = [(len(x) - 1 - FEWEST_SLOTS) / 2, (len(x) - 1 + FEWEST_SLOTS) / 2]
    chart = money_chart(f"The cost per {called}, by component", x, currency, bars=bars, x_axis=axis)
    tops = [sum(max(amount or 0, 0) for amount in bar) / MICROS for bar in zip(*(s.amounts for s in bars), strict=True)]
    levels = {f"All-in cost per {called}": all_in(run, unit, lot)}
    if best and best is not run and unit == "epochs":
        levels[f"An epoch of {best.job.name}"] = best.median_epoch_cost
    return replace(chart, traces=[*chart.traces, *_marks(epochs, x, tops)]).with_levels(levels)


def loss_chart(runs: Sequence[Run], currency: str) -> Chart | None:
    """The first of `runs` is the page's own, and decides whether there is a chart."""

    def dots(run: Run) -> list[Dot]:
        return [
            (spent / MICROS, loss, f"{name_of(each)}: loss {number(loss)} after {money(spent, currency)}")
            for each, spent in zip(run.epochs, spent_by_epoch(run), strict=True)
            if each.productive and each.cost is not None and (loss := each.epoch.loss) is not None and isfinite(loss)
        ]

    x_axis = money_axis(currency, [run.figures.amount for run in runs]) | {"title": {"text": "Spent so far"}}
    layout = {"hovermode": "closest", "xaxis": x_axis | {"rangemode": "tozero"}, "yaxis": {"rangemode": "normal"}}
    traces = _overlaid([run for run in runs if run is runs[0] or not run.figures.unpriced], dots)
    return Chart("Loss against the cost so far", traces, layout) if traces else None


def overlay_chart(runs: Sequence[Run], unit: str, currency: str) -> Chart | None:
    lot, called = LOTS[unit]
    by_steps = runs[0].by_steps

    def dots(run: Run) -> list[Dot]:
        kept = [each for each in run.epochs if each.productive and each.epoch.interval == by_steps]
        costs = [(each, round(each.cost * lot / work_of(each, unit))) for each in kept if each.cost is not None]
        return [(each.epoch.number, cost / MICROS, f"{name_of(each)}: {money(cost, currency)}") for each, cost in costs]

    traces = _overlaid([run for run in runs if unit in units_of(run)], dots) if unit in units_of(runs[0]) else []
    y_axis = money_axis(currency, [round(max(trace["y"]) * MICROS) for trace in traces])
    layout = {"hovermode": "closest", "xaxis": {"title": {"text": "Step" if by_steps else "Epoch"}}, "yaxis": y_axis}
    return Chart(f"Each run's cost per {called}", traces, layout) if len(traces) > 1 else None


def _overlaid(runs: Sequence[Run], dots_of: Callable[[Run], list[Dot]]) -> list[Trace]:
    traces = []
    for run, colour in zip(runs[:SERIES_COLOURS], cycle(range(SERIES_COLOURS))):
        if dots := dots_of(run):
            x, y, notes = zip(*dots[:: -ceil(len(dots) / MOST_POINTS)][::-1], strict=True)
            trace = scatter(run.job.name, f"series-{colour}", x, y, notes, "lines" if len(dots) > 1 else "markers")
            trace["line"]["width"] = 3 if run is runs[0] else 1.25
            traces.append(trace)
        elif run is runs[0]:
            break
    return traces


def _marks(epochs: Sequence[EpochRun], x: Sequence[object], tops: Sequence[float]) -> list[Trace]:
    found: dict[str, list[tuple[object, float, str]]] = {name: [] for name in _MARKS}
    for each, before, at, top in zip(epochs, [None, *epochs], x, tops, strict=False):
        throttled, stalled = each.slowdown
        notes = {
            "Restart": each.attempt != (before.attempt if before else 1) and f"Attempt {each.attempt} began",
            "Lost": each.lost and "Its work was not kept",
            "Throttled": throttled and f"For {duration(throttled)}",
            "Stalled": stalled and f"For up to {duration(stalled)}",
        }
        for height, (name, note) in enumerate(((name, note) for name, note in notes.items() if note), 1):
            found[name].append((at, top + max(tops) * 0.06 * height, str(note)))
    return [_mark(name, marks) for name, marks in found.items() if marks]


def _mark(name: str, marks: Sequence[tuple[object, float, str]]) -> Trace:
    (colour, symbol), (x, y, notes) = _MARKS[name], zip(*marks, strict=True)
    trace = scatter(name, colour, x, y, notes, "markers")
    return trace | {"marker": trace["marker"] | {"symbol": symbol, "size": 9}}
