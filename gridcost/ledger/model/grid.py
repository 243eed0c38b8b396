"""Time cut into segments in which nothing changes, so that sums over time become array arithmetic."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gridcost.clock import HOUR_MS
from gridcost.ledger.model.inputs import Claim, Floats, Instants, Part
from gridcost.ledger.model.rates import Period


class Piece(NamedTuple):
    """What lies of one part of a claim in one period."""

    claim: Claim
    part: Part | None
    period: Period
    start_ms: int
    end_ms: int

    @property
    def hours(self) -> float:
        return (self.end_ms - self.start_ms) / HOUR_MS


def cut(claims: Iterable[Claim], periods: Sequence[Period]) -> list[Piece]:
    starts = [period.start_ms for period in periods]
    pieces = []
    for claim in claims:
        for part, start_ms, end_ms in _parts(claim, starts[0], periods[-1].end_ms):
            i = bisect_right(starts, start_ms) - 1
            while start_ms < end_ms:
                period = periods[i]
                pieces.append(Piece(claim, part, period, start_ms, min(end_ms, period.end_ms)))
                start_ms, i = period.end_ms, i + 1
    return pieces


def stays(pieces: Sequence[Piece]) -> list[slice]:
    """Of pieces as `cut` gives them, those of each claim in each period."""
    starts = [
        i
        for i, (a, b) in enumerate(pairwise(pieces), 1)
        if a.claim is not b.claim or a.period is not b.period or a.end_ms != b.start_ms
    ]
    return [*map(slice, [0, *starts], [*starts, len(pieces)])] if pieces else []


def _parts(claim: Claim, start_ms: int, end_ms: int) -> Iterator[tuple[Part | None, int, int]]:
    start_ms, end_ms = max(start_ms, claim.start_ms), min(end_ms, claim.end_ms)
    current = None
    for next_ms, following in claim.parts:
        if next_ms >= end_ms:
            break
        if next_ms > start_ms:
            yield current, start_ms, next_ms
            start_ms = next_ms
        current = following
    yield current, start_ms, end_ms


def instants(spans: Iterable[Piece | Period], more_ms: Iterable[int] = ()) -> Instants:
    edges = {ms for span in spans for ms in (span.start_ms, span.end_ms)}.union(more_ms)
    return np.array(sorted(edges), np.int64)


class Grid:
    """The segments between sorted instants. Every span that it is asked about starts and ends on one of them."""

    def __init__(self, edges_ms: Instants) -> None:
        self.edges_ms = edges_ms
        self.hours: Floats = np.diff(edges_ms) / HOUR_MS

    def between(self, start_ms: int, end_ms: int) -> Floats:
        """One in the segments that lie in an interval, and zero elsewhere."""
        return ((self.edges_ms[:-1] >= start_ms) & (self.edges_ms[1:] <= end_ms)).astype(float)

    def spans(self, spans: Sequence[Piece] | Sequence[Period]) -> "Spans":
        bounds = np.array([[span.start_ms for span in spans], [span.end_ms for span in spans]], np.int64).T
        return Spans(self.edges_ms.searchsorted(bounds), len(self.hours))


class Spans:
    """Some runs of a grid's segments. In both methods, leading axes are kept."""

    def __init__(self, bounds: Instants, segments: int) -> None:
        self._starts, self._ends, self._segments = bounds[:, 0], bounds[:, 1], segments

    def level(self, amounts: ArrayLike) -> Floats:
        """From an amount per span, what stands in each segment."""
        amounts = np.asarray(amounts, float)
        steps = np.zeros((self._segments + 1, *amounts.shape[:-1]))
        np.add.at(steps, self._starts, amounts.T)
        np.subtract.at(steps, self._ends, amounts.T)
        level: Floats = steps[:-1].cumsum(axis=0).T
        # Fractions such as 1/7 leave dust when they are taken away again, which must not count as a claim.
        whole = level.round()
        return np.where(abs(level - whole) < 1e-9, whole, level)

    def total(self, values: Floats) -> Floats:
        """From a value per segment, the sum over each span."""
        running = np.zeros((*values.shape[:-1], self._segments + 1))
        values.cumsum(axis=-1, out=running[..., 1:])
        total: Floats = running[..., self._ends] - running[..., self._starts]
        return total


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """The quotient, or zero where there is nothing to divide among."""
    denominator = np.asarray(denominator, float)
    quotient: Floats = np.asarray(numerator, float) / np.where(denominator > 0, denominator, np.inf)
    return quotient
