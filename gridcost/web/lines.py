"""The ledger's groups as lines that people read: named, largest first, with idle on a line of its own."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gridcost.ledger.figures import Totals, Use
from gridcost.ledger.selectors import CostRow
from gridcost.ledger.spreading import PAYERS
from gridcost.web.charts import Chart, Series, money_chart
from gridcost.web.colours import name_colours, vendor_colours
from gridcost.web.scope import Scope

USES = {Use.JOB: "Jobs", Use.IDLE: "Idle", Use.UNATTRIBUTED: "Unattributed", Use.ADJUSTMENT: "Adjustments"}

_FIXED_COLOURS = {Use.JOB: "series-0", Use.IDLE: "idle", Use.UNATTRIBUTED: "other", Use.ADJUSTMENT: "adjustment"}


class Key(NamedTuple):
    """A line's name, the filters that select it, and its colour if that is fixed."""

    label: str
    filters: tuple[tuple[str, str], ...]
    colour: str = ""
    is_named: bool = True


class Line(NamedTuple):
    key: Key
    figures: Totals
    scope: Scope  # Of this line alone.


def groups_for(group: str) -> list[str]:
    """What has no payer is told apart by its use."""
    return [group, "use"] if group in PAYERS else [group]


def key_of(group: str, row: CostRow) -> Key:
    name = row.keys[group]
    if group == "component":
        return Key(name.capitalize(), ((group, name),), name)
    if group == "use":
        return Key(USES[name], ((group, name),), _FIXED_COLOURS[name])
    if name:
        return Key(name, ((group, name),))
    if group not in PAYERS:
        return Key(f"No {group}", ((group, ""),), "other", is_named=False)
    use = row.keys["use"]
    label, colour = (f"No {group}", "other") if use == Use.JOB else (USES[use], _FIXED_COLOURS[use])
    return Key(label, ((group, ""), ("use", use)), colour, is_named=False)


def lines(scope: Scope, group: str, rows: Iterable[CostRow] | None = None) -> list[Line]:
    """Return a line for each value of `group`. `rows` saves a query if the caller has them, however finely cut."""
    found = defaultdict(list)
    for row in scope.costs(*groups_for(group)).rows if rows is None else rows:
        found[key_of(group, row)].append(row.figures)
    unsorted = [Line(key, Totals.of(parts), scope.narrowed(**dict(key.filters))) for key, parts in found.items()]
    return sorted(unsorted, key=lambda line: (not line.key.is_named, -line.figures.amount))


def abridged(scope: Scope, ranked: Sequence[Line], most: int) -> list[Line]:
    """Put the named lines beyond the first few on one line, so that idle is still seen and all still add up."""
    named = [line for line in ranked if line.key.is_named]
    if len(named) <= most:
        return list(ranked)
    rest = named[most - 1 :]
    others = Line(Key(f"{len(rest):,} others", ()), Totals.of(line.figures for line in rest), scope)
    return [*named[: most - 1], others, *ranked[len(named) :]]


def colours(group: str, ranked: Sequence[Line]) -> dict[Key, str]:
    """Colour the lines whose colour is fixed, and the largest of the rest."""
    names = [line.key.label for line in ranked if not line.key.colour]
    by_name = vendor_colours(names) if group == "vendor" else name_colours(names)
    return {key: colour for key, _, _ in ranked if (colour := key.colour or by_name.get(key.label))}


def trend(scope: Scope, group: str, currency: str, grain: str = "") -> tuple[list[Line], Chart]:
    """Return the lines of `group`, and their cost over time, in which each bar leads to its entries."""
    grain = grain or scope.period.grain
    steps = scope.period.steps(grain)
    rows = scope.costs(grain, *groups_for(group)).rows
    ranked = lines(scope, group, rows)
    coloured, rest = colours(group, ranked), Key("Others", ())
    drawn = [line.key for line in ranked if line.key in coloured] + [rest] * (len(ranked) > len(coloured))
    amounts = {key: dict.fromkeys(steps, 0) for key in drawn}
    for row in rows:
        key = key_of(group, row)
        amounts[key if key in coloured else rest][row.keys[grain]] += row.figures.amount
    step_urls = [scope.during(step).url("entries") for step in steps.values()]
    bars = [Series(key.label, coloured.get(key, "other"), [a or None for a in amounts[key].values()]) for key in drawn]
    x = [step.start if grain == "day" else step.start.replace(day=1) for step in steps.values()]
    description = f"Cost each {grain}, by {group}"
    return ranked, money_chart(description, x, currency, bars=bars, links=step_urls, x_axis=time_axis(grain, len(x)))


def time_axis(grain: str, count: int) -> dict[str, object]:
    if grain == "month":
        return {"type": "date", "tickformat": "%b %Y", "hoverformat": "%B %Y", "dtick": "M1" if count < 7 else None}
    return {"type": "date", "tickformat": "%-d %b", "hoverformat": "%a %-d %b %Y", "dtick": "D1" if count < 8 else None}
