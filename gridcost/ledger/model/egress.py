"""Pricing bytes through a month's marginal tiers, which fill in time order for each site and destination."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from gridcost.clock import month_of
from gridcost.ledger.model.charges import Charge, Component, Line, Tab
from gridcost.ledger.model.inputs import Payer, Place
from gridcost.ledger.model.rates import Rate, Window, plain
from gridcost.ledger.model.timeline import Timeline

GIB = 2**30
DESTINATION = "^(?:The day's egress to (.*): [^:]*|No egress rate from .* to (.*))$"  # In the sources written here.


class Tier(NamedTuple):
    from_gib: Decimal
    rate: Rate


class Transfer(NamedTuple):
    time_ms: int
    payer: Payer
    bytes: int


def price_egress(
    place: Place,
    destination: str,
    transfers: Iterable[Transfer],
    tiers: Timeline[Sequence[Tier]],
    window: Window,
) -> Iterator[Charge]:
    """Transfers from earlier in the window's first month only fill its tiers. Jobs share a day's cost by bytes."""
    sent: dict[date, dict[Payer, int]] = defaultdict(lambda: defaultdict(int))
    filled: dict[date, dict[Rate, Decimal]] = defaultdict(lambda: defaultdict(Decimal))
    so_far: dict[date, int] = defaultdict(int)
    no_rate = Tier(Decimal(), Rate(None, f"No egress rate from {place.site or 'a host with no site'} to {destination}"))
    for time_ms, payer, size in sorted(transfers, key=lambda transfer: transfer.time_ms):
        if time_ms < window.start_ms:
            so_far[window.months[0].day] += size
            continue
        day = window.day_at(time_ms)
        month = month_of(day)
        for rate, gib in _fill([no_rate, *(tiers.at(time_ms) or ())], so_far[month], so_far[month] + size):
            filled[day][window.converted(rate, month)] += gib
        sent[day][payer] += size
        so_far[month] += size

    tab = Tab(place)
    for day, by_rate in filled.items():
        total = sum(sent[day].values())
        for rate, gib in _blended(destination, by_rate):
            for payer, size in sent[day].items():
                if share := float(gib * size / total):
                    measures = {"egress_gib": share, "unpriced_gib": share if rate.per_unit is None else 0}
                    tab.add(Line(day, payer), Component.EGRESS, [share], "GiB", rate, measures)
    return tab.settle()


def _fill(tiers: Sequence[Tier], start_bytes: int, end_bytes: int) -> Iterator[tuple[Rate, Decimal]]:
    start, end = Decimal(start_bytes) / GIB, Decimal(end_bytes) / GIB
    for tier in reversed(tiers):
        if end > (floor := max(start, tier.from_gib)):
            yield tier.rate, end - floor
            end = floor


def _blended(destination: str, by_rate: dict[Rate, Decimal]) -> Iterator[tuple[Rate, Decimal]]:
    """One mean rate for all of a day's bytes that have a price, and the others as they are."""
    priced = [(gib, rate.per_unit) for rate, gib in by_rate.items() if rate.per_unit is not None]
    if total := sum(gib for gib, _ in priced):
        steps = ", ".join(f"{gib:,.3f} GiB at {plain(price)}" for gib, price in sorted(priced, key=lambda p: -p[1]))
        mean = sum((gib * price for gib, price in priced), Decimal()) / total
        yield Rate(mean, f"The day's egress to {destination}: {steps}"), total
    yield from ((rate, gib) for rate, gib in by_rate.items() if rate.per_unit is None)
