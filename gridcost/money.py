"""Exact money. An amount is an integer count of millionths of the currency, called micros."""

from collections.abc import Sequence
from decimal import ROUND_HALF_EVEN, Decimal
from fractions import Fraction
from math import floor
from operator import sub

MICROS = 10**6
CENT = MICROS // 100


def to_micros(amount: Decimal) -> int:
    return int((amount * MICROS).to_integral_value(ROUND_HALF_EVEN))


def to_decimal(micros: int) -> Decimal:
    """The amount to six places, as the API and exports write it."""
    return Decimal(micros).scaleb(-6)


def apportion(total: int, exact: Sequence[Decimal | Fraction]) -> list[int]:
    """Round each of `exact` so that they add up to `total`, by largest remainder. Ties go to the earliest."""
    if len(exact) == 1:
        return [total]
    parts: list[int] = [*map(floor, exact)]
    each, extra = divmod(total - sum(parts), len(parts))
    if extra:
        shortfalls = [*map(sub, parts, exact)]
        for i in sorted(range(len(parts)), key=shortfalls.__getitem__)[:extra]:
            parts[i] += 1
    return [part + each for part in parts] if each else parts


def split(total: int, weights: Sequence[float]) -> list[int]:
    """Divide `total` in proportion to `weights`, whose sum is not zero, losing nothing."""
    exact = [Fraction(weight) for weight in weights]
    whole = sum(exact)
    return apportion(total, [total * weight / whole for weight in exact])


def round_together(amounts: Sequence[int], unit: int = CENT) -> list[int]:
    """Round amounts to whole units for people, so that the rounded rows add up to the rounded total."""
    if not amounts:
        return []
    exact = [Fraction(amount, unit) for amount in amounts]
    return [units * unit for units in apportion(round(sum(exact)), exact)]
