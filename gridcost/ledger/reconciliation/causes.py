"""Why a bill differs from the model. Only what the bill shows counts as a cause; the rest is unexplained."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from enum import StrEnum
from math import isclose
from typing import NamedTuple

from gridcost.ledger.reconciliation.lines import Description
from gridcost.money import MICROS, apportion

# Most bills count a machine's hours, where the model counts its chips'.
CHIPS_IN_A_MACHINE = (2, 4, 8)
_TOLERANCE = 1e-4

_COMPUTE = ("", "compute", "ai and machine learning")
_COMMITMENT = re.compile(r"commit|reserv|savings? ?plan|capacity block", re.I)
_TRANSFER = re.compile(r"data ?transfer|egress|bandwidth", re.I)
_BYTES = re.compile(r"\b[kmgt]i?b\b|byte", re.I)
_TIME = re.compile(r"hour|hrs?\b|\bh\b|minute|second|day|month|^$", re.I)
_HOURS = re.compile(r"(1 )?(?:(?P<chip>gpu|tpu|chip|accelerator)[ -]?)?(hours?|hrs?|h)", re.I)


class Kind(StrEnum):
    """What a charge is for. The model prices the first three."""

    COMPUTE = "compute"
    COMMITMENT = "commitment"
    TRANSFER = "data transfer"
    OTHER_SERVICE = "other service"
    PURCHASE = "purchase"
    CREDIT = "credit"
    TAX = "tax"
    ADJUSTMENT = "adjustment"


class Cause(StrEnum):
    """Accepted amounts are posted, and found again, under these words."""

    PRICE = "A different price"
    QUANTITY = "A different quantity"
    PREPAID = "Commitments paid in another month"
    TRANSFER = "Data transfer"
    OTHER_SERVICES = "Services that are not modelled"
    PURCHASES = "Purchases"
    CREDITS = "Credits"
    TAX = "Tax"
    ADJUSTMENTS = "The vendor's adjustments"
    UNEXPLAINED = "Unexplained"


_UNMODELLED = {
    Kind.OTHER_SERVICE: Cause.OTHER_SERVICES,
    Kind.PURCHASE: Cause.PURCHASES,
    Kind.CREDIT: Cause.CREDITS,
    Kind.TAX: Cause.TAX,
    Kind.ADJUSTMENT: Cause.ADJUSTMENTS,
}


class Charge(NamedTuple):
    """Amounts are in the organisation's currency."""

    about: Description
    quantity: Decimal | None
    billed: Decimal
    effective: Decimal


class Modelled(NamedTuple):
    rental: int = 0
    hours: float = 0
    egress: int = 0


class Reason(NamedTuple):
    cause: Cause
    amount: int
    evidence: str = ""


def kind_of(about: Description) -> Kind:
    words, is_compute = f"{about.service} {about.description}", about.service_category.lower() in _COMPUTE
    if about.category in ("Credit", "Tax", "Adjustment"):
        return Kind(about.category.lower())
    if about.is_correction:
        return Kind.ADJUSTMENT
    if about.category == "Purchase":
        return Kind.COMMITMENT if is_compute and (about.is_committed or _COMMITMENT.search(words)) else Kind.PURCHASE
    if _TRANSFER.search(words):
        return Kind.TRANSFER
    is_by_time = _TIME.search(about.unit) and not _BYTES.search(about.unit)
    return Kind.COMPUTE if is_compute and is_by_time else Kind.OTHER_SERVICE


def explain(charges: Iterable[Charge], modelled: Modelled, difference: int, currency: str) -> list[Reason]:
    """The reasons add up to `difference`, which is billed less modelled."""
    by_kind = defaultdict(list)
    for charge in charges:
        by_kind[kind_of(charge.about)].append(charge)
    prepaid = _prepaid(by_kind[Kind.COMMITMENT], by_kind[Kind.COMPUTE])
    compute = _billed(by_kind[Kind.COMMITMENT] + by_kind[Kind.COMPUTE]) - prepaid
    exact = {
        Cause.PREPAID: (prepaid, "Billed for commitments, less the month's share of them."),
        Cause.TRANSFER: (_billed(by_kind[Kind.TRANSFER]) - modelled.egress, "Billed, less modelled egress."),
        **{cause: (_billed(by_kind[kind]), _largest(by_kind[kind])) for kind, cause in _UNMODELLED.items()},
        **_compute_causes(compute, by_kind[Kind.COMPUTE], modelled, currency),
    }
    causes = [cause for cause in Cause if cause in exact and exact[cause][0]]
    amounts = apportion(difference, [exact[cause][0] for cause in causes]) if causes else []
    return [Reason(cause, amount, exact[cause][1]) for cause, amount in zip(causes, amounts, strict=True) if amount]


def _billed(charges: Iterable[Charge]) -> Decimal:
    return sum((charge.billed for charge in charges), Decimal()) * MICROS


def _prepaid(commitments: Sequence[Charge], usage: Sequence[Charge]) -> Decimal:
    """The model spreads a commitment over its term, as EffectiveCost does, wherever the bill asks for the money."""
    covered = [charge for charge in usage if charge.about.is_committed]
    return sum((c.billed - c.effective for c in (*commitments, *covered) if covered), Decimal()) * MICROS


def _largest(charges: Iterable[Charge]) -> str:
    sizes: dict[str, Decimal] = defaultdict(Decimal)
    for charge in charges:
        about = charge.about
        name = about.service or about.description if about.category == "Usage" else about.description or about.service
        sizes[name] += abs(charge.billed)
    names = sorted(filter(None, sizes), key=lambda name: (-sizes[name], name))
    return "; ".join(names[:3]) + (f"; and {len(names) - 3:,} more" if len(names) > 3 else "")


def _compute_causes(
    billed: Decimal, usage: Sequence[Charge], modelled: Modelled, currency: str
) -> dict[Cause, tuple[Decimal, str]]:
    hours = _chip_hours(billed, usage, modelled)
    if hours is None:
        words = "Billed compute, less modelled rental." if modelled.rental else "Compute, of which none is modelled."
        return {Cause.UNEXPLAINED: (billed - modelled.rental, words)}
    price = modelled.rental / modelled.hours
    quantity = Decimal(round((hours - modelled.hours) * price))
    as_billed, as_modelled = (f"{each / MICROS:,.6g} {currency}" for each in (float(billed) / hours, price))
    prices = f"{as_billed} a chip-hour billed, {as_modelled} modelled."
    return {
        Cause.QUANTITY: (quantity, f"{hours:,.8g} chip-hours billed, {modelled.hours:,.8g} modelled."),
        Cause.PRICE: (billed - modelled.rental - quantity, prices),
    }


def _chip_hours(billed: Decimal, usage: Sequence[Charge], modelled: Modelled) -> float | None:
    """The chip-hours that were billed, if the bill says so, or if its hours or its price fit one size of machine."""
    units = [_HOURS.fullmatch(charge.about.unit) if charge.quantity is not None else None for charge in usage]
    hours = float(sum(charge.quantity or 0 for charge in usage))
    if not (all(units) and hours > 0 and modelled.hours > 0):
        return None

    def fits(chips: int) -> bool:
        return isclose(hours * chips, modelled.hours, rel_tol=_TOLERANCE) or isclose(
            float(billed) / (hours * chips), modelled.rental / modelled.hours, rel_tol=_TOLERANCE
        )

    if all(unit and unit["chip"] for unit in units) or fits(1):
        return hours
    sizes = list(filter(fits, CHIPS_IN_A_MACHINE))
    return hours * sizes[0] if len(sizes) == 1 else None
