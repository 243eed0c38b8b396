"""Contracts and orders: breaches with their penalties, and commitments."""

from collections.abc import Sequence
from types import SimpleNamespace

from django.http import HttpRequest, HttpResponseBase
from django.urls import path, reverse
from django.utils import timezone

from gridcost.accounts.roles import Actor, Permission
from gridcost.analytics.contracts.breaches import Breach, breaches
from gridcost.analytics.contracts.commitments import Reservation, Spending, reservations, spendings
from gridcost.analytics.contracts.deliveries import Delivery, deliveries
from gridcost.analytics.models import Order
from gridcost.ledger.selectors import priced_until
from gridcost.storage import snapshot
from gridcost.web.access import actor_of, requires
from gridcost.web.addresses import address
from gridcost.web.columns import Badge, Day, Money, Number, Prose, Share, Text, Wrapped
from gridcost.web.context import organisation_of
from gridcost.web.decisions.editing import Editor
from gridcost.web.decisions.forms import ContractForm, OrderForm
from gridcost.web.downloads import render_page
from gridcost.web.navigation import Link, Section
from gridcost.web.periods import Period
from gridcost.web.tables import Table

CONTRACTS = Editor(ContractForm, "contracts", "contracts")
ORDERS = Editor(OrderForm, "contracts", "contracts/orders")


@requires(Permission.READ_ALL)
@snapshot()
def contracts(request: HttpRequest) -> HttpResponseBase:
    actor, today, zone = actor_of(request), timezone.localdate(), organisation_of(request).zone
    orders, spent = deliveries(today), spendings(today)
    reserved = reservations(priced_until() or timezone.now(), zone)
    broken = _breaches(actor, breaches(orders))
    context = {
        "breaches": broken,
        "penalties": broken.total and broken.total.penalty,
        "contracts": _contracts(actor, spent),
        "orders": _orders(actor, orders),
        "commitments": _commitments(reserved),
        "overdue": sum(each.state == "overdue" for each in orders),
        "awaited": sum(not each.arrived for each in orders),
        "expiring": sum(each.term.state == "expiring" for each in spent)
        + sum(each.term.state == "expiring" for each in reserved),
    }
    return render_page(request, "decisions/contracts.html", context)


def _breaches(actor: Actor, rows: Sequence[Breach]) -> Table:
    def evidence(breach: Breach) -> str | None:
        runs = address(reverse("scorecards"), {"workload": breach.subject})
        return ORDERS.link(actor, breach.order) if breach.order else runs

    columns = [
        Text("Contract", "contract.name", lambda row: CONTRACTS.link(actor, row.contract)),
        Text("Term", lambda row: row.term.capitalize()),
        Text("On", "subject", evidence),
        Prose("What happened", "evidence"),
        Money("Penalty due", "penalty"),
    ]
    known = [row.penalty for row in rows if row.penalty is not None]
    total = SimpleNamespace(penalty=sum(known)) if known or not rows else None
    return Table("breaches", columns, rows, total, "Every promise has been kept so far.")


def _contracts(actor: Actor, rows: Sequence[Spending]) -> Table:
    columns = [
        Text("Contract", "contract.name", lambda row: CONTRACTS.link(actor, row.contract)),
        Wrapped("Vendor", "contract.vendor"),
        Day("Starts", "term.start", on_page=False),
        Day("Ends", "term.end"),
        Badge("State", "term.state"),
        Money("Committed", "committed"),
        Money("Spent", "spent"),
        Badge("Note", lambda row: "part unpriced" if row.unpriced else None, on_page=any(row.unpriced for row in rows)),
        Share("Used", "used"),
        Money("Still to spend", "remaining"),
        Money("Shortfall at this pace", "shortfall"),
    ]
    return Table("contracts", columns, rows)


def _orders(actor: Actor, rows: Sequence[Delivery]) -> Table:
    def substitutes(row: Delivery) -> str:
        return address(reverse("substitutes"), {"model": row.order.model, "chips": row.order.chips})

    def is_wanting(row: Delivery) -> bool:
        return row.state == "overdue" and row.order.kind == Order.Kind.PURCHASE

    columns = [
        Text("Order", "order.name", lambda row: ORDERS.link(actor, row.order)),
        Text("Contract", "order.contract.name", on_page=False),
        Text("Vendor", "order.contract.vendor"),
        Text("Kind", lambda row: row.order.kind.capitalize()),
        Text("For", lambda row: f"{row.order.chips:,} × {row.order.model}"),
        Day("Ordered", "order.ordered", on_page=False),
        Day("Due", "order.due"),
        Day("Delivered", "order.delivered"),
        Badge("State", "state"),
        Number("Days late", "days_late"),
        Money("Value", "value"),
        Text(
            "Meanwhile",
            lambda row: "Substitutes" if is_wanting(row) else None,
            substitutes,
            on_page=any(map(is_wanting, rows)),
        ),
    ]
    return Table("orders", columns, rows, empty="No orders yet.")


def _commitments(rows: Sequence[Reservation]) -> Table:
    def unused(row: Reservation) -> str:
        where = {"pool": row.rate.pool.name, "model": row.rate.model, "use": "idle"}
        return address(reverse("entries"), Period(row.term.start, row.term.end).query | where)

    columns = [
        Text("Pool", "rate.pool.name"),
        Text("Vendor", "rate.vendor"),
        Text("Chips", lambda row: f"{row.rate.chips:,} × {row.rate.model}"),
        Day("Starts", "term.start"),
        Day("Ends", "term.end"),
        Badge("State", "term.state"),
        Share("Used so far", "used"),
        Money("Paid and unused", "unused_cost", unused),
    ]
    return Table("commitments", columns, rows)


urlpatterns = [path("contracts", contracts, name="contracts"), *CONTRACTS.urlpatterns(), *ORDERS.urlpatterns()]
NAVIGATION = [Link("Contracts", "contracts", Section.PLAN, order=30)]
