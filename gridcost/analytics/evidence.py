"""A figure, the runs behind it, and its 95% interval. Pure."""

from math import exp, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

FEWEST_RUNS = 3
_Z = NormalDist().inv_cdf(0.975)
# Student's t at 97.5%, by degrees of freedom. Between two entries the wider one holds.
_T = {2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571, 6: 2.447, 7: 2.365, 8: 2.306, 10: 2.228, 15: 2.131, 30: 2.042, 120: 1.98}
_WIDEST_LOG = 20
_ROUNDING = 1e-12  # What a difference of sums of squares can leave where there is no spread at all.


class Figure(NamedTuple):
    """With too little evidence there is no interval, and with none there is no value."""

    value: float | None = None
    runs: int = 0
    low: float | None = None
    high: float | None = None

    @property
    def enough(self) -> bool:
        return self.low is not None

    def times(self, factor: float) -> "Figure":
        value, low, high = (each and each * factor for each in (self.value, self.low, self.high))
        return Figure(value, self.runs, low, high)


class Pairs(NamedTuple):
    """Sums over a pair of numbers for each run."""

    runs: int
    above: float
    below: float
    above_squared: float
    product: float
    below_squared: float


def ratio_of(pairs: Pairs, most: float = float("inf")) -> Figure:
    """One sum over another. The interval is the delta method's, on a scale of logarithms."""
    runs, above, below = pairs[:3]
    if not below:
        return Figure(runs=runs)
    value = above / below
    if runs < FEWEST_RUNS or value <= 0:
        return Figure(value, runs)
    residual = pairs.above_squared - 2 * value * pairs.product + value**2 * pairs.below_squared
    relative_error = (
        sqrt(residual * runs / (runs - 1)) / abs(above) if residual > _ROUNDING * pairs.above_squared else 0
    )
    t = next(t for freedom, t in reversed(_T.items()) if freedom < runs)
    factor = exp(min(t * relative_error, _WIDEST_LOG))
    return Figure(min(value, most), runs, min(value / factor, most), min(value * factor, most))


def share_of(hits: int, runs: int) -> Figure:
    """With Wilson's interval, which stays honest when every run succeeds."""
    if runs < FEWEST_RUNS:
        return Figure(hits / runs if runs else None, runs)
    centre, reach = hits + _Z**2 / 2, _Z * sqrt(hits * (runs - hits) / runs + _Z**2 / 4)
    low, high = ((centre + sign * reach) / (runs + _Z**2) for sign in (-1, 1))
    return Figure(hits / runs, runs, low if hits else 0, high if hits < runs else 1)


def rate_of(events: int, exposure: float, runs: int) -> Figure:
    """Events per unit of exposure, with Byar's interval for a Poisson count."""
    if not exposure or runs < FEWEST_RUNS:
        return Figure(events / exposure if exposure else None, runs)
    low, high = (
        count and count * (1 - 1 / (9 * count) + sign * _Z / (3 * sqrt(count))) ** 3
        for count, sign in ((events, -1), (events + 1, 1))
    )
    return Figure(events / exposure, runs, low / exposure, high / exposure)


def median_of(values: ArrayLike) -> Figure:
    """Between the two values whose ranks hold the true median 95% of the time. Up to 8 runs, those are the extremes."""
    if not (runs := len(ranked := np.sort(values))):
        return Figure()
    middle = float(ranked[(runs - 1) // 2] + ranked[runs // 2]) / 2
    if runs < FEWEST_RUNS:
        return Figure(middle, runs)
    outside = max(0, int((runs - 1 - _Z * sqrt(runs)) / 2))
    return Figure(middle, runs, float(ranked[outside]), float(ranked[-1 - outside]))


def trimmed_mean(succeeded: ArrayLike, failures: int) -> float | None:
    """MLPerf's rule: the mean without the fastest and the slowest run. A failure ranks slowest, so two spoil it."""
    if failures > 1 or np.size(succeeded) + failures < FEWEST_RUNS:
        return None
    return float(np.sort(succeeded)[1 : None if failures else -1].mean())
