"""Months, their close, and the check of the whole ledger."""

from datetime import date, datetime
from typing import Literal

from django.http import HttpRequest
from ninja import Field, Router, Schema

from gridcost.accounts.roles import Permission
from gridcost.ledger.closing import close_obstacles, month_close
from gridcost.ledger.months import Month, month_named, month_of_books, months
from gridcost.ledger.reconciliation.selectors import months_billed
from gridcost.ledger.verifying import verify
from gridcost.web.access import Bearer, actor_of
from gridcost.web.schemas import Money, Rows

router = Router(tags=["Close and reconciliation"])
READS, CLOSES = Bearer(Permission.READ_ALL), Bearer(Permission.CLOSE)


class MonthRow(Schema):
    month: str = Field(examples=["2026-01"])
    state: Literal["running", "unpriced", "open", "closed"]
    total: Money = Field(description="All that is posted in it, corrections of earlier months included.")
    corrected: Money = Field(description="The corrections that name it, which are posted in later months.")
    closed_at: datetime | None
    closed_by: str | None


class MonthDetail(MonthRow):
    obstacles: list[str] = Field(description="Why it cannot be closed.")


class Verdict(Schema):
    ok: bool
    discrepancies: list[str]


@router.get("/months", auth=READS, response=Rows[MonthRow], summary="Months, the latest first")
def month_rows(request: HttpRequest) -> dict[str, object]:
    return {"rows": [_row(month) for month in months(also=months_billed())]}


@router.get("/months/{month}", auth=READS, response=MonthDetail, summary="A month, and what stands in its way")
def month_detail(request: HttpRequest, month: str) -> dict[str, object]:
    found = month_of_books(month_named(month))
    return _row(found) | {"obstacles": close_obstacles(found.start)}


@router.post("/months/{month}/close", auth=CLOSES, response=MonthRow, summary="Close a month, for good")
def close(request: HttpRequest, month: str) -> dict[str, object]:
    return _row(month_of_books(month_close(month_named(month), actor_of(request)).month))


@router.post("/verify", auth=CLOSES, response=Verdict, summary="Check the ledger")
def verdict(request: HttpRequest, start: date | None = None, end: date | None = None) -> dict[str, object]:
    """It prices every day, or those from `start` up to `end`, again, which takes as long as it did before."""
    discrepancies = verify(start or date.min, end or date.max)
    return {"ok": not discrepancies, "discrepancies": discrepancies}


def _row(month: Month) -> dict[str, object]:
    closed = {name: month.closed and getattr(month.closed, name) for name in ("closed_at", "closed_by")}
    return {
        "month": month.name,
        "state": month.state,
        "total": month.figures.amount,
        "corrected": month.corrected,
    } | closed
