"""The tables of scorecards. A figure is shown over its interval, or over why it has none."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

from django.template.defaultfilters import pluralize
from django.utils.html import format_html

from gridcost.analytics.evidence import FEWEST_RUNS
from gridcost.analytics.ranking import WEIGHED, Standing
from gridcost.analytics.results import Result
from gridcost.analytics.scorecards import FIGURES, IN_MONEY, OF_ORDERS, Score
from gridcost.exchange.writer import Field
from gridcost.web import formats
from gridcost.web.columns import Badge, Column, Cost, Duration, Money, Number, Ratio, Share, Text
from gridcost.web.tables import Table

Link = Callable[[Score], str]


class Percent(Column):
    css = "number"
    exported_as = float

    def write(self, value: Any) -> str:
        return formats.percent(value)


class FinePercent(Percent):
    """With many runs, an interval is narrower than a point."""

    def write(self, value: Any) -> str:
        return ">99.9%" if 0.9995 <= value < 1 - 1e-9 else "<0.1%" if 0 < value < 0.0005 else f"{value:.1%}"


@dataclass(frozen=True)
class Evidenced(Column):
    """One of a score's figures, written as `plain` writes it."""

    _: KW_ONLY
    name: str
    plain: Column
    currency: str
    scores: Sequence[Score]
    css = "number"

    def shown(self, values: Sequence[Any], currency: str) -> list[str]:
        return self.plain.shown(values, currency)

    def field(self, currency: str) -> Field:
        return self.plain.field(currency)

    def exported(self, value: Any) -> Any:
        return self.plain.exported(value)

    @cached_property
    def _extremes(self) -> list[Any]:
        """The values that decide the column's places."""
        values = sorted(filter(None, map(self.of, self.scores)))
        return values[:1] + values[-1:]

    def marked(self, row: Score, text: str) -> str:
        figure, noun = row.evidence[self.name], "order" if self.name in OF_ORDERS else "run"
        of_all_runs = noun == "run" and figure.runs == row.runs
        if figure.value is None or (noun == "run" and row.runs < FEWEST_RUNS):
            return text
        # Written with the column's values, so that they have the same places and the figure lies between them.
        bounds = [_bound(self.name, bound)(row) for bound in ("low", "high")]
        low, high, *_ = self.shown([*bounds, *self._extremes], self.currency)
        interval = "too few" if not figure.enough else low if low == high and low[0] in "<>" else f"{low} to {high}"
        runs = "" if of_all_runs else f"{figure.runs} {noun}{pluralize(figure.runs)}: "
        return format_html('{}<small class="interval">{}{}</small>', text, runs, interval)


def hardware_of(score: Result) -> str:
    return f"{formats.number(score.setup.chips)} × {score.setup.model or 'chips'}"


def label_of(score: Result, *, vendor: bool = True) -> str:
    """What most often tells rows apart comes first, as a long name is cut short."""
    setup = score.setup
    return " · ".join(filter(None, [hardware_of(score), setup.pool, setup.precision, setup.vendor if vendor else ""]))


def cost_table(scores: Sequence[Score], picked: Score | None, runs: Link, currency: str) -> Table:
    cheapest, unit = (scores[0].cost_per_epoch, scores[0].unit) if scores else (None, "epochs")
    throughput = f"{unit.capitalize()} per {formats.currency_sign(currency)}1"
    columns = [
        Text("Hardware", hardware_of, runs),
        Text("Vendor", "setup.vendor"),
        Text("Pool", "setup.pool"),
        Text("Precision", "setup.precision", on_page=any(score.setup.precision for score in scores)),
        Number("Runs", "runs", runs),
        _enough(lambda score: score.runs >= FEWEST_RUNS, scores),
        Cost("Spent", "figures", runs, on_page=any(score.figures.unpriced for score in scores)),
        *_figure(Number, "throughput_per_dollar", scores, currency, title=throughput),
        *_figure(Money, "cost_to_target", scores, currency, runs),
        Ratio(
            "Against the cheapest epoch",
            lambda s: s.cost_per_epoch / cheapest if s.cost_per_epoch and cheapest else None,
        ),
        *_figure(Money, "cost_per_epoch", scores, currency, runs),
    ]
    return Table("scorecard", columns, scores, empty="No run of it is priced yet.", is_current=lambda s: s is picked)


def speed_table(scores: Sequence[Score], runs: Link, currency: str) -> Table:
    trimmed = sum(score.benchmark_seconds is not None for score in scores)  # It is for a few runs that rarely fail.
    columns = [
        Text("Setup", label_of, runs),
        *(
            column
            for name in ("seconds_per_epoch", "wall_seconds")
            for column in _figure(Duration, name, scores, currency)
        ),
        Duration("Trimmed mean", "benchmark_seconds", on_page=2 * trimmed >= len(scores)),
        *(
            column
            for name in ("kwh_per_epoch", "carbon_kg_per_epoch")
            for column in _figure(Number, name, scores, currency)
        ),
        Percent("Energy measured", lambda s: s.figures.measured_kwh / s.figures.kwh if s.figures.kwh else None),
    ]
    return Table("speed", columns, scores)


def reliability_table(scores: Sequence[Score], runs: Link, currency: str) -> Table:
    columns = [
        Text("Setup", label_of, runs),
        *(column for name in ("success_ratio", "goodput") for column in _figure(FinePercent, name, scores, currency)),
        *_figure(Number, "thermal_events_per_10k_hours", scores, currency),
        *(
            column
            for name in OF_ORDERS
            if any(s.orders for s in scores)
            for column in _figure(Number, name, scores, currency)
        ),
    ]
    return Table("reliability", columns, scores)


def standings_table(standings: Sequence[Standing]) -> Table:
    def mark(name: str) -> Percent:
        return Percent(WEIGHED[name], lambda standing: standing.marks[name])

    columns = [
        Text("Rank", "rank"),
        Text("Vendor", "vendor"),
        Number("Runs", "runs"),
        _enough(lambda standing: standing.enough, standings),
        *map(mark, standings[0].marks if standings else ()),
        Share("Overall", lambda standing: standing.points / 100),
    ]
    return Table("ranking", columns, standings)


def entries_table(standings: Sequence[Standing], link: Link, currency: str) -> Table:
    scores = [entry for standing in standings for entry in standing.entries]
    columns = [
        Text("Workload", "setup.workload", link),
        Text("Vendor", "setup.vendor"),
        Text("Setup", lambda score: label_of(score, vendor=False), link),
        Number("Runs", "runs"),
        *(column for name in IN_MONEY for column in _figure(Money, name, scores, currency)),
    ]
    return Table("entries", columns, sorted(scores, key=lambda entry: entry.setup.workload))


def _enough(is_enough: Callable[[Any], bool], rows: Sequence[Any]) -> Badge:
    return Badge(
        "Evidence", lambda row: "enough" if is_enough(row) else "too few runs", on_page=not all(map(is_enough, rows))
    )


def _figure(
    kind: type[Column], name: str, scores: Sequence[Score], currency: str, link: Link | None = None, title: str = ""
) -> list[Column]:
    """Its column on the page, and those that a download has for its evidence."""
    title, value = title or FIGURES[name], _bound(name, "value")
    return [
        Evidenced(title, value, link, name=name, plain=kind(title, value), currency=currency, scores=scores),
        *(kind(f"{title}, {bound}", _bound(name, bound), on_page=False) for bound in ("low", "high")),
        Number(f"{title}, runs", lambda score: score.evidence[name].runs, on_page=False),
    ]


def _bound(name: str, part: str) -> Callable[[Score], float | None]:
    def of(score: Score) -> float | None:
        value: float | None = getattr(score.evidence[name], part)
        return round(value) if value is not None and name in IN_MONEY else value

    return of
