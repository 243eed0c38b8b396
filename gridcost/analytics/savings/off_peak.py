"""Jobs whose electricity would have been cheaper had they started later."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from gridcost.analytics.savings.findings import MARGIN, Finding, Kind
from gridcost.analytics.savings.work import Paid
from gridcost.clock import DAY, HOUR_MS, to_ms
from gridcost.ledger.loading import window_load
from gridcost.ledger.loading.sites import sites_load
from gridcost.ledger.model.charges import Component
from gridcost.ledger.model.inputs import SitePrices
from gridcost.ledger.model.timeline import edges_of
from gridcost.money import MICROS

_LONGEST_WAIT_MS = 24 * HOUR_MS


class PowerPrices:
    """A site's price of a kWh with its cooling, as a running total over time."""

    def __init__(self, site: SitePrices, start_ms: int, end_ms: int) -> None:
        inside = (ms for ms in edges_of(site.electricity, site.cooling) if start_ms < ms < end_ms)
        edges = sorted({start_ms, end_ms, *inside})
        prices = np.array([_price(site, start) for start, _ in pairwise(edges)])
        self._edges = np.array(edges)
        lengths = np.diff(self._edges)
        self._paid = np.append(0, np.cumsum(np.nan_to_num(prices) * lengths))
        self._unknown = np.append(0, np.cumsum(np.isnan(prices) * lengths))

    def best_wait(self, start_ms: int, length_ms: int) -> tuple[int, float]:
        """The shortest wait that gives the lowest mean price, and by how much that is lower.

        The mean is least where the job starts or ends at a change of price, so only those starts are tried.
        """
        first, last = self._edges.searchsorted([start_ms, start_ms + _LONGEST_WAIT_MS + length_ms + 1])
        near = self._edges[first:last]
        starts = np.unique([start_ms, *near, *(near - length_ms)])
        starts = starts[(starts >= start_ms) & (starts <= start_ms + _LONGEST_WAIT_MS)]
        paid, unknown = (
            np.interp(starts + length_ms, self._edges, total) - np.interp(starts, self._edges, total)
            for total in (self._paid, self._unknown)
        )
        if unknown[0]:
            return 0, 0
        means = np.where(unknown > 0, np.inf, paid / length_ms)
        best = int(means.round(9).argmin())
        return int(starts[best] - start_ms), float(means[0] - means[best])


def _price(site: SitePrices, ms: int) -> float:
    electricity, cooling = site.electricity.at(ms), site.cooling.at(ms)
    if electricity is None or electricity.per_unit is None:
        return np.nan
    return float(electricity.per_unit + ((cooling and cooling.per_unit) or 0))


def findings(judged: Sequence[Paid]) -> Iterator[Finding]:
    """For ended jobs of under a day, on owned hardware at one site."""
    movable = [
        (paid, start, end)
        for paid in judged
        if (start := paid.start) and (end := paid.end) and start < end < start + DAY
        if paid.part(Component.ENERGY) and not paid.part(Component.RENTAL) and len(paid.sites) == 1
    ]
    if not movable:
        return
    window = window_load(min(start for _, start, _ in movable), max(end for _, _, end in movable) + 2 * DAY)
    prices = {name: PowerPrices(site, window.start_ms, window.end_ms) for name, site in sites_load(window).items()}
    for paid, start, end in movable:
        if site := prices.get(min(paid.sites)):
            yield from _moved(paid, *site.best_wait(to_ms(start), max(1, to_ms(end) - to_ms(start))))


def _moved(paid: Paid, wait_ms: int, cheaper_per_kwh: float) -> Iterator[Finding]:
    kwh = paid.kwh
    amount = kwh * cheaper_per_kwh * MICROS
    if wait_ms and (power := abs(paid.cash)) and amount > MARGIN * power:
        evidence = (
            f"Started {wait_ms / HOUR_MS:.1f} hours later, its {kwh:,.1f} kWh would have cost {amount / power:.0%} "
            "less, with cooling. This assumes an even draw, and free chips then."
        )
        yield paid.finding(Kind.OFF_PEAK, amount, amount, evidence, measured=False)
