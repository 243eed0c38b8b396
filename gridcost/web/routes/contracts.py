"""Contracts, orders, breaches and commitments. The first two are written by importing them."""

from datetime import date

from django.http import HttpRequest
from django.utils import timezone
from ninja import Field, Query, Router, Schema

from gridcost.accounts.roles import Permission
from gridcost.analytics.contracts.breaches import breaches
from gridcost.analytics.contracts.commitments import reservations, spendings
from gridcost.analytics.contracts.deliveries import deliveries
from gridcost.ledger.selectors import priced_until
from gridcost.web.access import Bearer
from gridcost.web.context import organisation_of
from gridcost.web.schemas import Money, Page, Rows

router = Router(tags=["Contracts"], auth=Bearer(Permission.READ_ALL))


class TermRow(Schema):
    start: date = Field(validation_alias="term.start")
    end: date = Field(validation_alias="term.end")
    state: str = Field(validation_alias="term.state", description="upcoming, active, expiring or ended")
    used: float | None = Field(description="A share of what is committed.")


class ContractRow(TermRow):
    contract: str = Field(validation_alias="contract.name")
    vendor: str = Field(validation_alias="contract.vendor")
    committed: Money | None
    spent: Money
    unpriced: bool = Field(description="Part of the spend is not known, and is not in `spent`.")
    shortfall: Money | None = Field(description="Left unspent at the end, at this pace.")


class CommitmentRow(TermRow):
    pool: str = Field(validation_alias="rate.pool.name")
    model: str = Field(validation_alias="rate.model")
    chips: int = Field(validation_alias="rate.chips")
    chip_hours: float = Field(description="So far.")
    unused_chip_hours: float
    unused_cost: Money | None


class OrderRow(Schema):
    order: str = Field(validation_alias="order.name")
    contract: str = Field(validation_alias="order.contract.name")
    kind: str = Field(validation_alias="order.kind")
    model: str = Field(validation_alias="order.model")
    chips: int = Field(validation_alias="order.chips")
    value: Money | None
    ordered: date = Field(validation_alias="order.ordered")
    due: date | None = Field(validation_alias="order.due")
    delivered: date | None = Field(validation_alias="order.delivered")
    state: str = Field(description="awaited, overdue, delivered or late")
    days_late: int | None
    penalty: Money | None


class BreachRow(Schema):
    contract: str = Field(validation_alias="contract.name")
    term: str = Field(description="delivery, replacement or energy")
    subject: str = Field(description="The order, or the workload.")
    evidence: str
    penalty: Money | None = Field(description="Null if the contract sets none, or the order has no value.")


def _today(request: HttpRequest) -> date:
    return timezone.localdate(timezone=organisation_of(request).zone)


@router.get("/contracts", response=Rows[ContractRow], summary="Contracts, and their committed spend")
def contract_list(request: HttpRequest, page: Query[Page]) -> dict[str, object]:
    rows, following = page.of(request, spendings(_today(request)))
    return {"rows": rows, "next": following}


@router.get("/orders", response=Rows[OrderRow], summary="Orders, against their promised days")
def order_list(request: HttpRequest, page: Query[Page]) -> dict[str, object]:
    rows, following = page.of(request, deliveries(_today(request)))
    return {"rows": rows, "next": following}


@router.get("/breaches", response=Rows[BreachRow], summary="Breaches, with the penalty due")
def breach_list(request: HttpRequest, page: Query[Page]) -> dict[str, object]:
    rows, following = page.of(request, breaches(deliveries(_today(request))))
    return {"rows": rows, "next": following}


@router.get("/commitments", response=Rows[CommitmentRow], summary="Committed chips, used and expiring")
def commitment_list(request: HttpRequest, page: Query[Page]) -> dict[str, object]:
    rows, following = page.of(request, reservations(priced_until() or timezone.now(), organisation_of(request).zone))
    return {"rows": rows, "next": following}
