"""Promises that were not kept, and the penalty that each has earned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Sum

from gridcost.analytics.contracts.deliveries import Delivery
from gridcost.analytics.models import Contract, Order
from gridcost.analytics.results import Runs
from gridcost.analytics.wording import counted
from gridcost.money import to_micros


@dataclass(frozen=True)
class Breach:
    contract: Contract
    term: str  # delivery, replacement or energy
    subject: str  # The order, or the workload.
    evidence: str
    penalty: int | None  # Micros. None: the contract sets none, or the order has no value.
    order: Order | None = None


def breaches(deliveries: Sequence[Delivery]) -> list[Breach]:
    """The highest penalty first."""
    found = [_late(delivery) for delivery in deliveries if delivery.days_late]
    for contract in Contract.objects.exclude(max_kwh_per_epoch=None):
        found += _energy(contract)
    return sorted(found, key=lambda breach: (-(breach.penalty or 0), breach.subject))


def _late(delivery: Delivery) -> Breach:
    order, days = delivery.order, counted(delivery.days_late or 0, "day")
    outcome = f"came {days} late" if delivery.arrived else f"is {days} overdue, and counting"
    evidence = f"{order.chips:,} × {order.model}, due on {order.due}, {outcome}."
    term = "delivery" if order.kind == Order.Kind.PURCHASE else "replacement"
    return Breach(order.contract, term, order.name, evidence, delivery.penalty, order)


def _energy(contract: Contract) -> Iterator[Breach]:
    """Only measured energy counts, since no vendor would pay on an estimate."""
    totals = Runs(contract.workload, period=(contract.start, contract.end)).totals()
    sums = totals.filter(cohort__vendor__iexact=contract.vendor).aggregate(
        *(Sum(name) for name in ("metered_runs", "metered_epochs", "metered_kwh"))
    )
    runs, epochs, kwh = (each or 0 for each in sums.values())
    if (excess := kwh - epochs * (contract.max_kwh_per_epoch or 0)) > 0:
        evidence = (
            f"{kwh / epochs:,.4g} kWh an epoch measured over {counted(runs, 'run')}, against "
            f"{contract.max_kwh_per_epoch:,g} guaranteed: {excess:,.2f} kWh over."
        )
        price = contract.energy_penalty
        penalty = None if price is None else to_micros(price * Decimal(excess))
        yield Breach(contract, "energy", contract.workload, evidence, penalty)
