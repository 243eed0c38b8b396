"""A month's bills beside what the model makes of the same vendors."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal, localcontext

from django.db.models import QuerySet, Sum

from gridcost.accounts.models import Organisation
from gridcost.clock import next_month
from gridcost.fleet.models import ExchangeRate, Rate
from gridcost.ledger.closing import unpriced_words
from gridcost.ledger.figures import FIGURES, Totals
from gridcost.ledger.model.charges import Component
from gridcost.ledger.models import Adjustment
from gridcost.ledger.months import corrections_naming, corrections_posted_in, is_over
from gridcost.ledger.reconciliation.causes import Charge, Modelled, explain
from gridcost.ledger.reconciliation.comparison import Reconciliation, VendorMonth
from gridcost.ledger.reconciliation.lines import Description, by_currency
from gridcost.ledger.reconciliation.models import WHOLE_ARITHMETIC, BillCharge, BillPart, VendorName
from gridcost.ledger.reconciliation.vendors import Vendors
from gridcost.ledger.selectors import costs
from gridcost.money import to_micros
from gridcost.storage import snapshot

# Owned hardware's capital, support, plant and power are on no cloud bill.
BILLED_COMPONENTS = (Component.RENTAL, Component.EGRESS)


def reconciliation(month: date) -> Reconciliation:
    with snapshot():
        currency = Organisation.current().currency
        names, exchange, usage = vendors_known(), _exchange(month, currency), _usage(month)
        charges: dict[str, list[BillCharge]] = defaultdict(list)
        for charge in charges_in(month).order_by("id"):
            charges[names.of_bill(charge.part.vendor)].append(charge)
        posted = _posted(month, names)
    modelled = _modelled(usage, names)
    rows = [
        _vendor_month(name, charges.get(name, []), modelled.get(name, Modelled()), posted[name], exchange, currency)
        for name in sorted({*charges, *modelled, *posted}, key=str.casefold)
    ]
    unbilled = [row.vendor for row in rows if row.modelled and not row.stated]
    for row in rows:
        row.might_be = [other for other in unbilled if any(names.might_be(name, other) for name in row.names)]
    obstacles = list(_obstacles(month, rows, Totals.of(usage.values()), exchange))
    return Reconciliation(month, rows, obstacles, usage.get(("", Component.EGRESS), Totals()).amount)


def parts_in(month: date) -> QuerySet[BillPart]:
    return BillPart.objects.filter(month=month).defer("prints").order_by("vendor", "account", "id")


def charges_in(month: date) -> QuerySet[BillCharge]:
    return BillCharge.objects.filter(part__month=month).select_related("part").defer("part__prints")


def months_billed() -> set[date]:
    return set(BillPart.objects.values_list("month", flat=True).distinct())


def vendors_known() -> Vendors:
    rated = Rate.objects.values_list("vendor", flat=True).distinct()
    return Vendors(rated, dict(VendorName.objects.order_by("id").values_list("name", "vendor")))


def _exchange(month: date, currency: str) -> dict[str, Decimal]:
    rates = dict(ExchangeRate.objects.filter(month=month).values_list("currency", "rate"))
    return rates | {currency: Decimal(1)}


def _usage(month: date) -> dict[tuple[str, str], Totals]:
    """By vendor and component, for the month's own days: corrections count in the month that they correct."""
    days, found = (month, next_month(month)), defaultdict(list)
    for keys, figures in costs(*days, ["vendor", "component"]).rows:
        if keys["component"] in BILLED_COMPONENTS:
            found[keys["vendor"], keys["component"]].append(figures)
    sources = [(-1, corrections_posted_in(month).order_by()), (1, corrections_naming(month).order_by())]
    for sign, rows in sources:
        sums = rows.filter(component__in=BILLED_COMPONENTS).values_list("vendor", "component")
        for vendor, component, amount, *measures in sums.annotate(*(Sum(name) for name in FIGURES)):
            found[vendor, component].append(Totals(sign * int(amount), *(sign * each for each in measures)))
    return {key: Totals.of(parts) for key, parts in found.items()}


def _modelled(usage: Mapping[tuple[str, str], Totals], names: Vendors) -> dict[str, Modelled]:
    found: dict[str, Modelled] = defaultdict(Modelled)
    for (vendor, component), figures in usage.items():
        if vendor and figures.amount:
            rental, hours, egress = found[name := names.one_name(vendor)]
            if component == Component.RENTAL:
                found[name] = Modelled(
                    rental + figures.amount, hours + (figures.chip_hours or figures.core_hours), egress
                )
            else:
                found[name] = Modelled(rental, hours, egress + figures.amount)
    return dict(found)


def _posted(month: date, names: Vendors) -> dict[str, Counter[str]]:
    posted: dict[str, Counter[str]] = defaultdict(Counter)
    sums = Adjustment.objects.filter(day__gte=month, day__lt=next_month(month)).values_list("vendor", "reason")
    for vendor, reason, amount in sums.annotate(total=Sum("amount")).exclude(total=0):
        posted[names.one_name(vendor)][reason] += int(amount)
    return posted


def _vendor_month(
    vendor: str,
    charges: Sequence[BillCharge],
    modelled: Modelled,
    posted: Counter[str],
    exchange: Mapping[str, Decimal],
    currency: str,
) -> VendorMonth:
    row = VendorMonth(vendor, modelled=modelled.rental + modelled.egress, posted=posted)
    row.names = sorted({charge.part.vendor for charge in charges})
    row.stated = by_currency((charge.currency, charge.billed) for charge in charges)
    if charges and row.stated.keys() <= exchange.keys():
        with localcontext(WHOLE_ARITHMETIC):
            row.billed = to_micros(sum((total * exchange[code] for code, total in row.stated.items()), Decimal()))
            row.reasons = explain(_converted(charges, exchange), modelled, row.billed - row.modelled, currency)
    return row


def _converted(charges: Iterable[BillCharge], exchange: Mapping[str, Decimal]) -> Iterator[Charge]:
    for charge in charges:
        rate = exchange[charge.currency]
        yield Charge(Description.of(charge), charge.quantity, charge.billed * rate, charge.effective * rate)


def _obstacles(
    month: date, rows: Sequence[VendorMonth], usage: Totals, exchange: Mapping[str, Decimal]
) -> Iterator[str]:
    if not any(row.stated or row.posted for row in rows):
        yield "It has no bill. Import one, as focus."
    if not is_over(month):
        yield "It is not over yet, so its bills are not complete."
    if usage.unpriced:
        yield f"It has {unpriced_words(usage)} unpriced, which a bill may cover. Import the missing rates."
    for currency in sorted({currency for row in rows for currency in row.stated} - exchange.keys()):
        yield f"It has a bill in {currency}, and no exchange rate for {currency}. Import one, as exchange-rates."
    for row in rows:
        if row.might_be:
            yield (
                f"{row.vendor} has a bill and no rates, while {' and '.join(row.might_be)} has costs and no bill. "
                "If they are one vendor, accepting would count those costs twice. Say whether they are."
            )
