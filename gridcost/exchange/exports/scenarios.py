"""Every saved scenario, with a row for each way that it has a price for. They look ahead, so no period applies."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from gridcost.analytics.models import Scenario
from gridcost.analytics.scenarios.appraisal import AMOUNTS, Appraisal
from gridcost.analytics.scenarios.flows import PARTS, Assumptions
from gridcost.exchange.exports import Export, Request
from gridcost.exchange.writer import Field
from gridcost.money import to_decimal

FIELDS = [
    *(Field(name) for name in ("scenario", "model", "workload", "way")),
    Field("chosen", bool),
    Field("currency"),
    *(Field(name, Decimal) for name in (*AMOUNTS, *PARTS)),
    Field("break_even", float),
    Field("payback_months", int),
    *(Field(name, int if name in ("chips", "years") else float) for name in Assumptions._fields),
]


def _rows(request: Request) -> Iterator[Sequence[Any]]:
    for scenario in Scenario.objects.order_by("name"):
        for way in (plan := scenario.assumptions).ways:
            result = Appraisal(plan, way)
            amounts = *(getattr(result, name) for name in AMOUNTS), *result.parts.values()
            yield [
                *(scenario.name, scenario.model, scenario.workload, way.value, way == scenario.way),
                request.organisation.currency,
                *(None if micros is None else to_decimal(micros) for micros in amounts),
                *(result.break_even and round(result.break_even, 6), result.payback_months),
                *(getattr(scenario, name) for name in Assumptions._fields),
            ]


EXPORT = Export(
    "scenarios", "Saved scenarios, with their assumptions, whatever the period", FIELDS, _rows, has_period=False
)
