"""The cloud's bills, and closing the months. The latest bill is left for the visitor to accept."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal

from gridcost.accounts.models import Organisation
from gridcost.clock import days, month_of, next_month
from gridcost.demo.calendar import Calendar
from gridcost.demo.grid import CLOUD
from gridcost.demo.importing import DEMO, tables_import
from gridcost.demo.lanes import LEAKING
from gridcost.demo.tables import Row, csv_of
from gridcost.errors import Refused
from gridcost.ledger.closing import month_close
from gridcost.ledger.models import ClosedMonth
from gridcost.ledger.reconciliation.models import BillPart
from gridcost.ledger.reconciliation.services import reconciliation_accept
from gridcost.ledger.selectors import costs
from gridcost.money import to_decimal

_STORAGE_SHARE = Decimal("0.018")  # Of the rent.
_OVERCHARGE, _CREDIT = Decimal("1.08"), Decimal(-640)


def books_keep(calendar: Calendar, today: date) -> None:
    ended = [day for day in days(calendar.first_day, month_of(today)) if day.day == 1]
    billed = set(BillPart.objects.values_list("month", flat=True))
    closed = set(ClosedMonth.objects.values_list("month", flat=True))
    due = (month for month in ended if month not in billed | closed)
    tables_import({"focus": csv_of(line for month in due for line in _bill(month, is_off=month == ended[-1]))})
    for month in (month for month in ended[:-1] if month not in closed):
        with suppress(Refused):  # A visitor has added something that keeps it open, and its page says what.
            reconciliation_accept(month, DEMO)
            month_close(month, DEMO)


def _bill(month: date, *, is_off: bool) -> Iterator[Row]:
    heading = {
        **{"ProviderName": CLOUD, "BillingAccountId": "sample", "BillingCurrency": Organisation.current().currency},
        **{"BillingPeriodStart": month, "BillingPeriodEnd": next_month(month), "ChargeCategory": "Usage"},
    }
    rent = Decimal()
    for keys, figures in costs(month, next_month(month), ["pool"], {"vendor": CLOUD, "component": "rental"}).rows:
        rent += (amount := to_decimal(figures.amount))
        overcharge = _OVERCHARGE if is_off and keys["pool"] == LEAKING.pool else 1
        hours = {"PricingUnit": "Chip Hours", "PricingQuantity": figures.chip_hours}
        yield heading | _line("Compute", f"Accelerators in {keys['pool']}", amount * overcharge) | hours
    sent = costs(month, next_month(month), [], {"component": "egress"}).total
    yield heading | _line("Networking", "Data transfer out", to_decimal(sent.amount))
    yield heading | _line("Storage", "Object storage", round(rent * _STORAGE_SHARE, 2))
    if is_off:
        yield heading | _line("Compute", "Service credit for an outage", _CREDIT) | {"ChargeCategory": "Credit"}


def _line(category: str, description: str, amount: Decimal) -> dict[str, object]:
    return {"ServiceCategory": category, "ChargeDescription": description, "BilledCost": amount}
