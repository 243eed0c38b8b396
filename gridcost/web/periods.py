"""The stretch of days that a page is about."""

from datetime import date
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from gridcost.clock import DAY, days, month_of, next_month
from gridcost.web.formats import when

LONGEST_BY_DAY = 93


class Period(NamedTuple):
    """`end` is not included, as everywhere. People name the last day instead, and so do pages' addresses."""

    start: date
    end: date

    @property
    def last(self) -> date:
        return self.end - DAY

    @property
    def query(self) -> dict[str, date]:
        return {"first": self.start, "last": self.last}

    @property
    def grain(self) -> str:
        """What one bar of a chart stands for."""
        return "day" if (self.end - self.start).days <= LONGEST_BY_DAY else "month"

    def __str__(self) -> str:
        if self == month(self.start):
            return f"{self.start:%B %Y}"
        if self.start == self.last:
            return when(self.start)
        first = f"{self.start.day} {self.start:%b}" if self.start.year == self.last.year else when(self.start)
        return f"{first} to {when(self.last)}"

    def steps(self, grain: str = "") -> dict[date | str, "Period"]:
        """Its days or months, by the ledger's name for each."""
        if (grain or self.grain) == "day":
            return {day: Period(day, day + DAY) for day in days(*self)}
        firsts = [day for day in days(month_of(self.start), self.end) if day.day == 1]
        return {f"{first:%Y-%m}": self.within(month(first)) for first in firsts}

    def within(self, other: "Period") -> "Period":
        return Period(max(self.start, other.start), min(self.end, other.end))

    def previous(self) -> "Period":
        """The period to compare with: the same days of the months before, or else as many days just before."""
        if self.start.day != 1:
            return Period(self.start - (self.end - self.start), self.start)
        months = relativedelta(next_month(self.last), self.start)
        return Period(self.start - months, self.start if self.end.day == 1 else self.last - months + DAY)


def month(day: date) -> Period:
    return Period(month_of(day), next_month(day))


def recent(today: date) -> Period:
    return Period(today - 29 * DAY, today + DAY)


def presets(today: date) -> dict[str, Period]:
    quarter = date(today.year, today.month - (today.month - 1) % 3, 1)
    return {
        "30 days": recent(today),
        "This month": Period(month_of(today), today + DAY),
        "Last month": month(month_of(today) - DAY),
        "Last quarter": Period(quarter - relativedelta(months=3), quarter),
        "12 months": Period(month_of(today) - relativedelta(months=11), today + DAY),
    }
