"""Egress over a period: its chart, and the days on which a destination cost far more than it usually does."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from gridcost.analytics.forecasts import HISTORY
from gridcost.analytics.spikes import spikes
from gridcost.clock import days
from gridcost.ledger.figures import Totals
from gridcost.money import MICROS
from gridcost.plant.egress import egress_read
from gridcost.web.charts import Chart, Series, money_chart
from gridcost.web.colours import name_colours
from gridcost.web.lines import time_axis
from gridcost.web.monitoring.charts import amounts_chart, step_days
from gridcost.web.scope import Scope

UNNAMED = {"destination": "Not known", "team": "No team", "site": "No site"}


class EgressSpike(NamedTuple):
    day: date
    destination: str
    figures: Totals
    usual: int
    team: str  # The one that paid most of it.


def spikes_of(scope: Scope) -> list[EgressSpike]:
    """The latest first."""
    start, end = scope.period
    by_day = egress_read(start - HISTORY, end, ["destination", "day"], scope.where)
    daily: dict[str, dict[date, int]] = defaultdict(dict)
    for (destination, day), figures in by_day.items():
        daily[destination][day] = figures.amount
    found = [(spike, name) for name, amounts in daily.items() for spike in spikes(amounts, start)]
    paid = egress_read(
        start, end, ["day", "destination", "team"], {**scope.where, "day__in": [s.day for s, _ in found]}
    )
    teams = {(day, name): team for day, name, team in sorted(paid, key=lambda key: paid[key].amount)}
    rows = [EgressSpike(s.day, name, by_day[name, s.day], s.usual, teams[s.day, name]) for s, name in found]
    return sorted(rows, key=lambda row: (row.day, row.figures.amount), reverse=True)


def ranked(scope: Scope, group: str) -> list[tuple[str, Totals]]:
    """The dearest first."""
    found = [(name, figures) for (name,), figures in egress_read(*scope.period, [group], scope.where).items()]
    return sorted(found, key=lambda row: (-row[1].amount, -row[1].egress_gib, row[0]))


def colours_of(rows: Sequence[tuple[str, Totals]]) -> dict[str, str]:
    return name_colours(name for name, _ in rows if name)


def egress_chart(
    scope: Scope, group: str, colours: Mapping[str, str], unusual: Sequence[EgressSpike], currency: str | None
) -> Chart | None:
    """Of cost or, with no currency, of GiB. A mark stands above each step that has a spike."""
    period, steps = scope.period, scope.period.steps()
    position = {day: n for n, step in enumerate(steps.values()) for day in days(*step)}
    sums = {name: [0.0] * len(steps) for name in (*colours, "")}
    for (day, name), figures in egress_read(*period, ["day", group], scope.where).items():
        sums[name if name in colours else ""][position[day]] += figures.amount if currency else figures.egress_gib
    bars = {
        (name or "Others", colours.get(name, "other")): [a or None for a in by] for name, by in sums.items() if any(by)
    }
    drawn: Chart | None
    description, x = f"Egress each {period.grain}, by {group}", step_days(period)
    if currency and bars:
        series = [Series(*key, [a and round(a) for a in amounts]) for key, amounts in bars.items()]
        links = [scope.during(step).url("entries", component="egress") for step in steps.values()]
        drawn = money_chart(description, x, currency, bars=series, links=links, x_axis=time_axis(period.grain, len(x)))
    elif not (drawn := amounts_chart(description, period, "GiB", bars, "stack")):
        return None
    tops = {
        n: sum(by[n] for by in sums.values()) / (MICROS if currency else 1) for n in (position[s.day] for s in unusual)
    }
    mark = {"text": "▼", "showarrow": False, "yanchor": "bottom", "font": {"color": "--bad", "size": 13}}
    marks = [mark | {"x": x[n], "y": top, "hovertext": "A spike"} for n, top in tops.items()]
    return replace(drawn, layout=drawn.layout | {"annotations": marks})
