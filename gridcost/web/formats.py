"""Figures as people read them. What is missing is a dash, never a zero."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import cache

from babel.numbers import get_currency_precision, get_currency_symbol
from django.utils import timezone
from django.utils.html import format_html

from gridcost.money import MICROS, round_together, to_decimal

MISSING = "—"
SIGNIFICANT_DIGITS = 3
TONES = {
    **dict.fromkeys(["succeeded", "completed", "closed", "agrees", "accepted", "working", "sending"], "good"),
    **dict.fromkeys(["starting", "running", "stopping"], "info"),
    **dict.fromkeys(["unpriced", "part unpriced", "lost", "differs", "unmatched", "silent", "over limit"], "warn"),
    "too few runs": "warn",
    **{"in use": "info", "draining": "warn", "kept": "warn"},
    **dict.fromkeys(["hot", "near limit"], "warn"),
    **dict.fromkeys(["failed", "failing", "throttled"], "bad"),
    **dict.fromkeys(["delivered", "met", "done"], "good"),
    **dict.fromkeys(["late", "expiring"], "warn"),
    **dict.fromkeys(["overdue", "not met"], "bad"),
}
Number = float | Decimal


@cache
def currency_sign(currency: str) -> str:
    sign = get_currency_symbol(currency, "en_US")
    return f"{sign}\N{NO-BREAK SPACE}" if sign.isalpha() else sign


def money_places(amounts: Iterable[int], currency: str) -> int:
    """Return the places that suit these amounts: the currency's own, or more where all are small and cents matter."""
    sizes = [abs(amount) for amount in amounts if amount]
    if sizes and max(sizes) < 10 * MICROS and min(sizes) < MICROS // 10:
        return min(6, max(4, SIGNIFICANT_DIGITS - 1 - to_decimal(max(sizes)).adjusted()))
    return get_currency_precision(currency)


def money_rounded(amounts: Sequence[int], total: int, currency: str) -> tuple[list[int], int]:
    """Round amounts so that they, and whatever else is in `total`, add up to it. Return them and their places."""
    places = money_places(amounts, currency)
    return round_together([*amounts, total - sum(amounts)], MICROS // 10**places)[:-1], places


def money(micros: int | None, currency: str, places: int | None = None) -> str:
    if micros is None:
        return MISSING
    places = money_places([micros], currency) if places is None else places
    sign, amount = currency_sign(currency), round(to_decimal(micros), places)
    if micros > 0 and not amount:
        return f"<{sign}{10**-places:.{places}f}"
    return _signed(amount, f"{sign}{abs(amount):,f}")


def whole_money(micros: int | None, currency: str) -> str:
    """Write a forecast, for which cents would claim too much."""
    return money(micros and round(micros / MICROS) * MICROS, currency, 0)


def price(amount: Decimal | None, currency: str) -> str:
    """Write a price as it was given: every digit, and at least the currency's own places."""
    if amount is None:
        return MISSING
    places = max(get_currency_precision(currency), -int(amount.normalize().as_tuple().exponent))
    return _signed(amount, f"{currency_sign(currency)}{abs(amount):,.{places}f}")


def number_places(values: Iterable[Number]) -> int:
    """Return the places that show three digits of the largest value, or none if all are whole."""
    sizes = [abs(float(value)) for value in values]
    if all(size == int(size) for size in sizes):
        return 0
    return min(6, max(0, SIGNIFICANT_DIGITS - 1 - Decimal(max(sizes)).adjusted()))


def number(value: Number | None, places: int | None = None) -> str:
    if value is None:
        return MISSING
    places = number_places([value]) if places is None else places
    if value and not round(value, places):
        return f"<{10**-places:.{places}f}" if value > 0 else "0"
    return _signed(value, f"{abs(value):,.{places}f}")


def percent(share: float | None) -> str:
    if share is None:
        return MISSING
    # Rounding must not claim none or all.
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-9 else _signed(round(share, 2), f"{abs(share):,.0%}")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes} min {rest:02} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes:02} min" if hours < 48 else f"{hours // 24} d {hours % 24} h"


def when(moment: date | None) -> str:
    """Write a day, or an instant by the organisation's clock."""
    if moment is None:
        return MISSING
    if isinstance(moment, datetime):
        moment = timezone.localtime(moment)
        return f"{moment.day} {moment:%b %Y, %H:%M}"
    return f"{moment.day} {moment:%b %Y}"


def plus(text: str, change: Number) -> str:
    """Give a rise its sign."""
    return f"+{text}" if change > 0 and text[0] != "<" else text


def change(share: float | None) -> str:
    """Write a rise or a fall, as a share of what was before."""
    return MISSING if share is None else plus(percent(round(share, 2)), round(share, 2))


def badge(status: str) -> str:
    return format_html('<span class="badge {}">{}</span>', TONES.get(status, ""), status.capitalize())


def _signed(value: Number, text: str) -> str:
    return f"−{text}" if value < 0 else text
