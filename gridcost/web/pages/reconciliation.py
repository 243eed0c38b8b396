"""A month's bills against the model, down to the lines that were billed."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import path
from django.views.decorators.http import require_POST

from gridcost.accounts.roles import Permission
from gridcost.errors import Refused
from gridcost.exchange.writer import Field
from gridcost.ledger.months import month_named, month_of_books
from gridcost.ledger.reconciliation.bills import part_remove
from gridcost.ledger.reconciliation.causes import Cause, kind_of
from gridcost.ledger.reconciliation.comparison import VendorMonth
from gridcost.ledger.reconciliation.lines import Description, stated_words
from gridcost.ledger.reconciliation.models import WHOLE, WHOLE_ARITHMETIC, BillPart
from gridcost.ledger.reconciliation.selectors import charges_in, parts_in, reconciliation, vendors_known
from gridcost.ledger.reconciliation.services import reconciliation_accept, vendor_name_set
from gridcost.web.access import actor_of, requires
from gridcost.web.columns import Badge, Column, Money, Prose, Quantity, Text
from gridcost.web.downloads import render_page
from gridcost.web.formats import number
from gridcost.web.pages.months import month_scope
from gridcost.web.tables import Table


class Stated(Column):
    """An amount in a bill's own currency. A download has every digit."""

    css = "number"

    def write(self, value: Decimal) -> str:
        return number(value, 2)

    def field(self, currency: str) -> Field:
        return Field(self.title, Decimal, places=WHOLE["decimal_places"])

    def exported(self, value: Decimal) -> Decimal:
        return value.normalize(WHOLE_ARITHMETIC)


class StatedTotals(Prose):
    """An amount for each currency. A download has every digit."""

    def write(self, value: Mapping[str, Decimal]) -> str:
        return " and ".join(f"{number(amount, 2)} {currency}" for currency, amount in value.items())

    def exported(self, value: Mapping[str, Decimal] | None) -> str | None:
        return stated_words(value) if value else None


class Explained(NamedTuple):
    amount: int
    vendor: str = ""
    cause: str = ""
    evidence: str = ""


class AcceptForm(forms.Form):
    expected = forms.IntegerField()


class MatchForm(forms.Form):
    name = forms.CharField(strip=False)
    vendor = forms.CharField(strip=False)


@requires(Permission.READ_ALL)
def bills(request: HttpRequest, month: str) -> HttpResponseBase:
    found = reconciliation(month_named(month))
    compared = [row for row in found.vendors if row.billed is not None]
    reasons = [
        Explained(each.amount, row.vendor, each.cause, each.evidence) for row in compared for each in row.reasons
    ]
    total = found.total
    context = {
        "month": month_of_books(found.month),
        "found": found,
        "total": total if compared else None,
        "unexplained": sum(each.amount for each in reasons if each.cause == Cause.UNEXPLAINED),
        "vendors": Table(
            "vendors",
            _vendor_columns(request, found.month),
            found.vendors,
            total if compared == found.vendors else None,
        ),
        "reasons": Table("reasons", _REASON_COLUMNS, reasons, Explained(total.difference or 0)),
        "charges": Table("charges", _CHARGE_COLUMNS, charges_in(found.month).order_by("-billed", "id"), page_size=15),
        "files": parts_in(found.month),
        "rated": vendors_known().rated,
    }
    return render_page(request, "books/reconciliation.html", context)


@requires(Permission.CLOSE)
@require_POST
def accept(request: HttpRequest, month: str) -> HttpResponse:
    reconciliation_accept(month_named(month), actor_of(request), **_cleaned(AcceptForm(request.POST)))
    messages.success(request, "The difference is posted.")
    return redirect("reconciliation", month)


@requires(Permission.CLOSE)
@require_POST
def match(request: HttpRequest, month: str) -> HttpResponse:
    vendor_name_set(**_cleaned(MatchForm(request.POST)), actor=actor_of(request))
    return redirect("reconciliation", month)


@requires(Permission.CLOSE)
@require_POST
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    part = get_object_or_404(BillPart, pk=pk)
    part_remove(part, actor_of(request))
    messages.success(request, f"Removed what {part.file} billed for {part.vendor}.")
    return redirect("reconciliation", f"{part.month:%Y-%m}")


def _cleaned(form: forms.Form) -> dict[str, Any]:
    if not form.is_valid():
        raise Refused("The form was incomplete, so nothing was changed. Load the page again.")
    return form.cleaned_data


def _vendor_columns(request: HttpRequest, month: date) -> list[Column]:
    def url(row: VendorMonth, **more: str) -> str:
        filters = {"vendor": row.vendor} if row.vendor else {}
        return month_scope(request, month, **filters, **more).url("costs", by="component")

    return [
        Text("Vendor", "vendor"),
        Badge("State", "state"),
        Money("Billed", "billed", lambda row: "#charges-table"),
        Money("Modelled", "modelled", url),
        Money("Difference", "difference", lambda row: "#reasons-table"),
        Money("Accepted", "accepted", lambda row: url(row, use="adjustment")),
        StatedTotals("As billed", lambda row: row.stated or None),
    ]


_REASON_COLUMNS: list[Column] = [
    Text("Vendor", "vendor"),
    Text("Cause", "cause"),
    Money("Amount", "amount"),
    Prose("What the bill shows", "evidence"),
]
_CHARGE_COLUMNS: list[Column] = [
    Text("From", "part.vendor"),
    Text("Counted as", lambda charge: kind_of(Description.of(charge)).capitalize()),
    Text("Service", "service", order="service"),
    Prose("Description", "description", order="description"),
    Quantity("Quantity", lambda charge: None if charge.quantity is None else (float(charge.quantity), charge.unit)),
    Text("Unit", "unit", on_page=False),
    Stated("Billed", "billed", order="billed"),
    Text("Currency", "currency"),
    Text("File", "part.file", on_page=False),
]

urlpatterns = [
    path("months/<month>/bills", bills, name="reconciliation"),
    path("months/<month>/bills/accept", accept, name="reconciliation-accept"),
    path("months/<month>/bills/match", match, name="vendor-match"),
    path("bill-files/<int:pk>/remove", remove, name="bill-file-remove"),
]
