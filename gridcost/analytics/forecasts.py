"""Where a period's spending is heading, from the days behind it. Pure."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from itertools import accumulate
from math import copysign, sqrt
from statistics import fmean, linear_regression
from typing import NamedTuple

from gridcost.clock import DAY, days

MINIMUM_DAYS = 3
HISTORY = 28 * DAY
# These three were chosen on a real cluster's teams, with benchmarks/forecasts.py.
_HALF_LIFE_DAYS = 4
_DRIFT = 0.1  # The variance of the level's daily wandering, as a share of a day's own.
_LEAST_WANDER = 0.03  # And its least standard deviation, as a share of the level: calm weeks promise no calm month.
_TREND_DAYS = 7
_NORMAL_80 = 1.282  # Four outcomes in five lie within this many standard deviations.


class Point(NamedTuple):
    """What will have been spent by the end of `day`."""

    day: date
    expected: int
    low: int
    high: int


class _Fit(NamedTuple):
    """What the days behind say of a day to come."""

    shape: tuple[float, ...]  # By weekday.
    level: float
    deviation: float
    samples: float
    slope: float
    behind: float  # The level is that of this many days ago.

    def spending(self, ahead: float) -> tuple[float, float, float]:
        """Over that many mean days: the expected, the low and the high."""
        wander = _DRIFT * self.deviation**2 + (_LEAST_WANDER * self.level) ** 2
        # Each day ahead varies by itself, an error in the level is the same on all of them, and the level wanders.
        variance = self.deviation**2 * (ahead + ahead**2 / self.samples) + wander * ahead**3 / 3
        margin = _student_80(self.samples) * sqrt(variance)
        # A trend may stop or go on, so the band holds both, and the expected figure neither gains nor loses by it.
        more, trend = self.level * ahead, self.slope * ahead * (self.behind + ahead / 2)
        return more, more - margin + min(trend, 0), more + margin + max(trend, 0)


@dataclass(frozen=True)
class Forecast:
    fit: _Fit
    spent: int
    today: date
    ahead: tuple[float, ...]  # The mean days' worth that is still to come by the end of each day, from today's.

    @property
    def points(self) -> list[Point]:
        """From today to the period's last day."""
        return [self._point(index) for index in range(len(self.ahead))]

    @cached_property
    def final(self) -> Point:
        return self._point(len(self.ahead) - 1)

    def passes(self, amount: int) -> date | None:
        """The day on which `amount` is expected to run out."""
        index = bisect_right(range(len(self.ahead)), amount, key=lambda index: self._point(index).expected)
        return self.today + index * DAY if index < len(self.ahead) else None

    def _point(self, index: int) -> Point:
        figures = self.fit.spending(self.ahead[index])
        return Point(self.today + index * DAY, *(self.spent + round(max(value, 0)) for value in figures))


def history_of(daily: Mapping[date, int], today: date, untypical: Collection[date] = ()) -> dict[date, int]:
    """The recent whole days, in order, quiet ones included. Empty until `daily` shows use on enough days."""
    used = [day for day, value in daily.items() if value and day < today and day not in untypical]
    if len(used) < MINIMUM_DAYS:
        return {}
    recent = days(max(min(used), today - HISTORY), today)
    return {day: max(daily.get(day, 0), 0) for day in recent if day not in untypical}


def forecast(history: Mapping[date, int], spent: int, today: date, today_left: float, end: date) -> Forecast | None:
    """Carry `spent` on until `end`. `today_left` is the share of today that is still to come."""
    if len(history) < MINIMUM_DAYS or end <= today:
        return None
    fit, weekday = _fitted(tuple(history.items())), today.weekday()
    later = (fit.shape[(weekday + number) % 7] for number in range(1, (end - today).days))
    return Forecast(fit, spent, today, tuple(accumulate(later, initial=fit.shape[weekday] * today_left)))


@lru_cache(1024)  # Whole days seldom change, and every budget is forecast every few seconds.
def _fitted(whole_days: tuple[tuple[date, int], ...]) -> _Fit:
    history = dict(whole_days)
    shape, weights = _weekday_shape(history), _weights(len(history))
    level, deviation, samples = _level(history, shape)
    behind = fmean(range(len(weights), 0, -1), weights) - 0.5
    return _Fit(tuple(shape), level, deviation, samples, _slope(history, shape, level), behind)


def _weekday_shape(history: Mapping[date, int]) -> list[float]:
    """Each weekday's spending over the mean day's, once every weekday has been seen twice."""
    seen = Counter(day.weekday() for day in history)
    if min(seen[weekday] for weekday in range(7)) < 2 or not any(history.values()):
        return [1.0] * 7
    means = [fmean(value for day, value in history.items() if day.weekday() == weekday) for weekday in range(7)]
    return [mean / fmean(means) for mean in means]


def _level(history: Mapping[date, int], shape: Sequence[float]) -> tuple[float, float, float]:
    """A mean day's spending, its standard deviation, and how many days they rest on. Recent days count for more."""
    values, factors = list(history.values()), [shape[day.weekday()] for day in history]
    weights = _weights(len(values))
    level = fmean(values, weights) / fmean(factors, weights)
    samples = sum(weights) ** 2 / sum(weight**2 for weight in weights)
    squares = [(value - level * factor) ** 2 for value, factor in zip(values, factors, strict=True)]
    fitted = 1 if len(set(shape)) == 1 else len(shape)
    return level, sqrt(sum(squares) / (len(values) - fitted)), samples


def _weights(count: int) -> list[float]:
    """For that many days, the oldest first."""
    return [0.5 ** (age / _HALF_LIFE_DAYS) for age in reversed(range(count))]


def _slope(history: Mapping[date, int], shape: Sequence[float], level: float) -> float:
    """How much a day's spending has been rising by each day, less what chance alone would give."""
    if (count := len(history)) < _TREND_DAYS:
        return 0
    rest = [value - level * shape[day.weekday()] for day, value in history.items()]
    slope, intercept = linear_regression(range(count), rest)
    noise = sum((value - intercept - slope * day) ** 2 for day, value in enumerate(rest)) / (count - 2)
    return copysign(sqrt(max(slope**2 - 12 * noise / (count**3 - count), 0)), slope)


def _student_80(samples: float) -> float:
    """Student's t, by the first term of its expansion: few days make a wider band."""
    return _NORMAL_80 + (_NORMAL_80**3 + _NORMAL_80) / (4 * (samples - 1))
