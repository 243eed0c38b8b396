"""What a budget's figures mean, and what they leave room for. Pure.

Every figure is an integer count of millionths of its budget's unit, which is the currency or the kWh.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from enum import StrEnum
from itertools import accumulate
from math import ceil
from typing import NamedTuple

from babel.lists import format_list
from babel.numbers import format_currency

from gridcost.analytics.forecasts import Forecast
from gridcost.clock import DAY, days
from gridcost.ledger.figures import DUST, Totals
from gridcost.money import MICROS, to_decimal

KWH = "kWh"
_UNPRICED = "Use another pool, or ask for this one to be priced."
_UNMETERED = "Use another pool, or ask for its model's watts to be added to the catalogue."


class Signal(StrEnum):
    """From the mildest to the most severe."""

    OK = "ok"
    WARN = "warn"
    CONSERVE = "conserve"
    FREEZE = "freeze"
    STOP = "stop"

    @property
    def severity(self) -> int:
        return list(Signal).index(self)

    @property
    def label(self) -> str:
        return "OK" if self is Signal.OK else self.capitalize()


_EFFECTS = {
    Signal.CONSERVE: "Jobs go where they cost least, and exploratory ones wait.",
    Signal.FREEZE: "No job starts.",
    Signal.STOP: "No job starts, and those that can checkpoint are stopped until it fits.",
}


class Scope(NamedTuple):
    """Whose spending a budget covers. A blank covers all, so two blanks are the organisation."""

    team: str = ""
    project: str = ""

    def covers(self, team: str, project: str) -> bool:
        return self.team in ("", team) and self.project in ("", project)

    def __str__(self) -> str:
        return " / ".join(filter(None, self)) if self.team else self.project or "Organisation"


class Worst(NamedTuple):
    """The most that an attempt can use."""

    amount: int
    kwh: float
    unpriced: bool = False  # Some of it has no price, so `amount` is too low.
    unmetered: bool = False  # Some of it has no known draw, so `kwh` is too low.
    missing_price: str = ""  # Which price is lacking, if that is known.

    @classmethod
    def of(cls, figures: Totals, missing_price: str = "") -> "Worst":
        return cls(figures.amount, figures.kwh, figures.unpriced, figures.unmetered_chip_hours > 0, missing_price)

    def in_unit(self, unit: str) -> int:
        return ceil(round(self.kwh * MICROS, 3)) if unit == KWH else self.amount

    def is_known_in(self, unit: str) -> bool:
        return not (self.unmetered if unit == KWH else self.unpriced)


@dataclass(frozen=True, slots=True)
class Standing:
    """One budget in one period."""

    budget_id: int
    name: str
    scope: Scope
    unit: str  # The currency's code, or `KWH`.
    enforced: bool
    start: date
    end: date
    opens: datetime  # It binds whatever runs between these two instants.
    closes: datetime
    amount: int  # With overrides.
    spent: int = 0
    held: int = 0
    overrides: int = 0
    period: str = "month"
    warn_percent: int = 80
    forecast: Forecast | None = None
    usage: Totals = Totals()  # All that is behind `spent`, and what it leaves out.  # noqa: RUF009
    daily: Mapping[date, int] = field(default_factory=dict, compare=False)  # Spent, in the period and the weeks before.

    @property
    def remaining(self) -> int:
        return self.amount - self.spent - self.held

    def spent_by_day(self, today: date) -> dict[date, int]:
        """What was spent in the period by the end of each day that has begun."""
        begun = list(days(self.start, min(self.end, today + DAY)))
        return dict(zip(begun, accumulate(self.daily.get(day, 0) for day in begun), strict=True))

    @property
    def runs_out(self) -> date | None:
        """The day on which the forecast passes the amount, if spending has not already."""
        return self.forecast.passes(self.amount) if self.forecast and self.spent <= self.amount else None

    @property
    def signal(self) -> Signal:
        if self.remaining <= 0:
            return Signal.STOP if self.remaining else Signal.FREEZE
        if self.forecast and self.forecast.final.expected > self.amount:
            return Signal.CONSERVE
        return Signal.WARN if self.spent * 100 >= self.amount * self.warn_percent else Signal.OK

    @property
    def reason(self) -> str:
        return f"{self._cause()} Its usage is {self.gap}, and that part is left out." if self.gap else self._cause()

    def _cause(self) -> str:
        amount, spent, held = map(self.written, (self.amount, self.spent, self.held))
        used = f"{spent} spent and {held} held" if self.held else f"{spent} spent"
        match self.signal:
            case Signal.STOP:
                return f"{used} is {self.written(-self.remaining)} over the amount of {amount}."
            case Signal.FREEZE:
                return f"{used} leaves nothing of {amount}."
            case Signal.CONSERVE if self.forecast and (day := self.runs_out):
                expected = self.written(self.forecast.final.expected)
                return f"The forecast of {expected} passes the amount of {amount} on {day_written(day)}."
            case Signal.WARN:
                return f"{spent} of {amount} is spent, which reaches the warning at {self.warn_percent}%."
        return f"{used} leaves {self.written(self.remaining)} of {amount}."

    @property
    def gap(self) -> str:
        """What is wrong with the usage that `spent` leaves out, if there is any."""
        if self.unit == KWH:
            return "part unmetered" if self.usage.unmetered_chip_hours > DUST else ""
        return "part unpriced" if self.usage.unpriced else ""

    @property
    def effect(self) -> str:
        return _EFFECTS.get(self.signal, "Jobs start if they fit.") if self.enforced else "It only alerts."

    @property
    def dates(self) -> str:
        return f"{day_written(self.start)} to {day_written(self.end - DAY)}"

    def written(self, millionths: int) -> str:
        return written(millionths, self.unit)

    def reaches(self, team: str, project: str, start: datetime, until: datetime) -> bool:
        return self.scope.covers(team, project) and self.meets(start, until)

    def meets(self, start: datetime, until: datetime) -> bool:
        return start < self.closes and until >= self.opens

    def refusal(self, worst: Worst) -> str:
        """Why `worst` does not fit, or "". The job's team reads this, so a shared budget's figures stay out of it."""
        budget, need = f"Budget “{self.name}” ({self.dates})", worst.in_unit(self.unit)
        if self.remaining <= 0:
            return f"{budget} has nothing left. {self._advice(need)}"
        if self.unit == KWH and worst.unmetered:
            return f"{budget} is enforced, and some of what this job would use has no known power draw. {_UNMETERED}"
        if self.unit != KWH and worst.unpriced:
            cause = f" {worst.missing_price}." if worst.missing_price else ""
            return f"{budget} is enforced, and some of what this job would use has no price.{cause} {_UNPRICED}"
        if need > self.remaining:
            left = self.written(self.remaining) if self.scope.team else "too little"
            wanted = "a little more" if self.written(need) == left else self.written(need)
            return f"{budget} has {left} left, and this job could take {wanted}. {self._advice(need)}"
        return ""

    def _advice(self, need: int) -> str:
        """Only what could get the job started. A shared budget's advice does not depend on what it holds."""
        ways = {
            "shorten its time limit": self.remaining > 0,
            "wait for running jobs to end": not self.scope.team or self.amount - self.spent >= max(need, 1),
            "wait for the budget's next period": self.period != "fixed"
            and self.amount - self.overrides >= max(need, 1),
            "ask for more": True,
        }
        return f"{format_list([way for way, helps in ways.items() if helps], 'or', locale='en_US').capitalize()}."


@dataclass(frozen=True, slots=True)
class Room:
    """What the enforced budgets above a job leave it, in every period that it can reach."""

    binding: tuple[Standing, ...]

    @property
    def amount(self) -> int | None:
        """The most that it may cost. None if no budget in money binds it."""
        return min((s.remaining for s in self.binding if s.unit != KWH), default=None)

    @property
    def kwh(self) -> float | None:
        return min((s.remaining / MICROS for s in self.binding if s.unit == KWH), default=None)

    @property
    def signal(self) -> Signal:
        return most_severe(standing.signal for standing in self.binding)

    def refusal(self, worst: Worst) -> str:
        """Why a job that may use `worst` cannot start, or "" if it can."""
        return next(filter(None, (standing.refusal(worst) for standing in self.binding)), "")


def room(standings: Iterable[Standing], team: str, project: str, start: datetime, until: datetime) -> Room:
    return Room(tuple(s for s in standings if s.enforced and s.reaches(team, project, start, until)))


def with_hold(
    standings: Iterable[Standing], team: str, project: str, start: datetime, until: datetime, worst: Worst
) -> list[Standing]:
    """The standings as they will be once `worst` is held. A negative `worst` gives a hold back."""
    return [
        replace(s, held=s.held + worst.in_unit(s.unit)) if s.reaches(team, project, start, until) else s
        for s in standings
    ]


def most_severe(signals: Iterable[Signal]) -> Signal:
    return max(signals, key=lambda signal: signal.severity, default=Signal.OK)


def written(millionths: int, unit: str) -> str:
    """A figure for a sentence. One below a whole unit keeps three digits, so that it never reads as nothing."""
    value, small = to_decimal(millionths), abs(millionths) < MICROS
    if small:
        value = round(value, 2 - value.adjusted())
    if unit == KWH:
        return f"{(value if small else round(value, 1)).normalize():,f} {KWH}"
    return format_currency(value.normalize(), unit, locale="en_US", decimal_quantization=not small)


def day_written(day: date) -> str:
    return f"{day.day} {day:%b %Y}"
