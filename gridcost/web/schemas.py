"""Shapes that many routes return."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any, Generic, TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, Schema
from pydantic import BaseModel, PlainSerializer, WithJsonSchema

from gridcost.chains import Chain
from gridcost.ledger.figures import MEASURES, Totals
from gridcost.money import to_decimal
from gridcost.web.addresses import with_query

Row = TypeVar("Row")


def money_text(micros: int) -> str:
    return f"{to_decimal(micros):f}"


# Given as micros, written as a decimal string.
Money = Annotated[
    int,
    PlainSerializer(money_text, return_type=str),
    WithJsonSchema({"type": "string", "pattern": r"^-?\d+\.\d{6}$", "examples": ["12.500000"]}),
]
# As on pages. Nearer the ends of the calendar, a day's neighbours and its midnight in UTC do not exist.
Day = Annotated[date, Field(ge=date(1970, 1, 1), le=date(2199, 12, 31))]


class Rows(Schema, Generic[Row]):
    rows: list[Row]
    next: str | None = None


class Page(Schema):
    """Which rows of a list to return."""

    limit: int = Field(10_000, ge=1, le=100_000)
    offset: int = Field(0, ge=0, le=10**9)

    def of(
        self, request: HttpRequest, rows: Sequence[Row] | QuerySet[Any, Row] | Chain[Row]
    ) -> tuple[list[Row], str | None]:
        """Return those rows, and the address of the next ones if there are any."""
        end = self.offset + self.limit
        found = list(rows[self.offset : end + 1])
        following = request.build_absolute_uri(with_query(request, {"offset": end}))
        return found[: self.limit], following if len(found) > self.limit else None


class Quantities(BaseModel):
    """Each quantity is counted once, priced or not."""

    chip_hours: float = Field(description="Of accelerators.")
    core_hours: float
    measured_kwh: float = Field(description="Before PUE.")
    estimated_kwh: float
    carbon_kg: float
    egress_gib: float
    unpriced_chip_hours: float = Field(description="With no rate, and so in no amount.")
    unpriced_kwh: float
    unpriced_gib: float
    unmetered_chip_hours: float = Field(description="With no reading and no watts to estimate from, so in no kWh.")
    no_carbon_kwh: float = Field(description="At sites with no carbon intensity, so not in `carbon_kg`.")


def quantities_of(totals: Totals) -> dict[str, object]:
    """The fields of `Quantities`."""
    return dict(zip(MEASURES, totals[1:], strict=True))
