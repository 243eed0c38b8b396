"""Where a period's spending is heading, from the days behind it. Pure."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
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


@dataclass(frozen=True, slots=True)
class Forecast:
    points: tuple[Point, ...]  # From today to the period's last day.

    @property
    def final(self) -> Point:
        return self.points[-1]

    def passes(self, amount: int) -> date | None:
        """The day on which `amount` is expected to run out."""
        return next((point.day for point in self.points if point.expected > amount), None)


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
    shape = _weekday_shape(history)
    level, deviation, samples = _level(history, shape)
    wander, slope = _DRIFT * deviation**2 + (_LEAST_WANDER * level) ** 2, _slope(history, shape, level)
    weights = _weights(len(history))
    behind = fmean(range(len(weights), 0, -1), weights) - 0.5  # The level is that of this many days ago.
    points, ahead = [], 0.0
    for day in days(today, end):
        ahead += shape[day.weekday()] * (today_left if day == today else 1)
        # Each day ahead varies by itself, an error in the level is the same on all of them, and the level wanders.
        margin = _student_80(samples) * sqrt(deviation**2 * (ahead + ahead**2 / samples) + wander * ahead**3 / 3)
        # A trend may stop or go on, so the band holds both, and the expected figure neither gains nor loses by it.
        more, trend = level * ahead, slope * ahead * (behind + ahead / 2)
        figures = more, more - margin + min(trend, 0), more + margin + max(trend, 0)
        points.append(Point(day, *(spent + round(max(value, 0)) for value in figures)))
    return Forecast(tuple(points))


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
