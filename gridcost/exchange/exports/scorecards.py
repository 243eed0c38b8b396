"""Vendors compared on the runs that ended in a period."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from gridcost.analytics.results import Runs
from gridcost.analytics.scorecards import FIGURES, IN_MONEY, Score, Scorecard
from gridcost.exchange.exports import Export, Request
from gridcost.exchange.writer import Field
from gridcost.money import to_decimal
from gridcost.storage import snapshot

_QUANTITIES = ("measured_kwh", "estimated_kwh", "unpriced_chip_hours", "unpriced_kwh")
FIELDS = [
    *(Field(name) for name in ("workload", "vendor", "model", "pool")),
    Field("chips", float),
    Field("precision"),
    *(Field(name, int) for name in ("runs", "succeeded", "epochs")),
    Field("cost", Decimal),
    Field("currency"),
    Field("unit"),
    *(Field(name, float) for name in ("benchmark_seconds", *_QUANTITIES)),
    *(
        Field(f"{name}{suffix}", int if suffix == "_runs" else Decimal if name in IN_MONEY else float)
        for name in FIGURES
        for suffix in ("", "_low", "_high", "_runs")
    ),
]


def _rows(request: Request) -> Iterator[Sequence[Any]]:
    with snapshot():
        scores = Scorecard(Runs(period=(request.start, request.end))).scores()
    for score in scores:
        figures = score.figures
        measures = score.benchmark_seconds, *(getattr(figures, name) for name in _QUANTITIES)
        yield [
            *(*score.setup, score.runs, score.succeeded, score.epochs),
            *(to_decimal(figures.amount), request.organisation.currency, score.unit),
            *(value and round(value, 6) for value in measures),
            *(cell for name in FIGURES for cell in _cells(score, name)),
        ]


def _cells(score: Score, name: str) -> list[Any]:
    value, runs, low, high = score.evidence[name]
    if name in IN_MONEY:
        return [*(None if micros is None else to_decimal(round(micros)) for micros in (value, low, high)), runs]
    return [*(each and float(f"{each:.9g}") for each in (value, low, high)), runs]


EXPORT = Export("scorecards", "Each workload's cost, speed and reliability, by vendor and hardware", FIELDS, _rows)
