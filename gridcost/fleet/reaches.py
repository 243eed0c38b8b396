"""The time that a change to the fleet can reach, where that depends on more than the changed row."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from django.db.models import F, Min, Q

from gridcost.fleet.models import Host, Pool, PriceInput, Rate, Site, Terms
from gridcost.fleet.models.changes import Interval, from_the_first

Pair = tuple[Any, Any]  # A row as it was, or None, and as it is.
_PLACING = {"pool_id", "site_id", "model", "vendor", "ignored"}


def reaching(model: type[PriceInput]) -> Callable[[Sequence[Pair]], Iterator[Interval | None]]:
    """Call it before rows are saved, and call its result with them afterwards."""
    before = _arrangement() if model in (Host, Rate) else None

    def reaches(pairs: Sequence[Pair]) -> Iterator[Interval | None]:
        yield from (interval for old, new in pairs for interval in new.reach_from(old))
        if before is not None:
            yield from _rearranged(before, _arrangement())
        if model is Host:
            # Jobs that name no host are shared out by what their pool's hosts are, in service or not.
            pools = {row.pool_id for old, new in pairs if _moved(old, new) for row in (old, new) if row}
            yield from_the_first(*Pool.objects.filter(pk__in=pools).values_list("first_job", flat=True))

    return reaches


def _moved(old: Host | None, new: Host) -> bool:
    return old is None or old.owned != new.owned or bool(new.differences(old) & _PLACING)


def _arrangement() -> set[tuple[Any, ...]]:
    """Which models each pool has, and where and from whom it rents them. Usage of any date is labelled by this."""
    rates = Rate.objects.order_by(F("start").asc(nulls_first=True), "id").values_list("pool", "model", "site", "vendor")
    firsts: dict[int, dict[str, tuple[int, str]]] = defaultdict(dict)
    for pool, model, site, vendor in rates:
        firsts[pool].setdefault(model, (site, vendor))
    owned = Host.objects.filter(ignored=False).exclude(purchase_price=None).values_list("pool", "model").distinct()
    rented = {
        (pool, model, *place, order) for pool in firsts for order, (model, place) in enumerate(firsts[pool].items())
    }
    return {*owned, *rented}


def _rearranged(before: set[tuple[Any, ...]], after: set[tuple[Any, ...]]) -> Iterator[Interval | None]:
    """From the first use of each pool that differs; and of each site whose egress is another vendor's."""
    if not (pools := {row[0] for row in before ^ after}):
        return
    sites = {site for site, _ in {row[2:4] for row in before if row[2:]} ^ {row[2:4] for row in after if row[2:]}}
    yield from_the_first(*Pool.objects.filter(pk__in=pools).aggregate(Min("attempts__start")).values())
    yield from_the_first(
        *Host.objects.filter(pool__in=pools).aggregate(Min("first_reading"), Min("first_job")).values()
    )
    yield from_the_first(*Rate.objects.filter(pool__in=pools, terms=Terms.COMMITTED).aggregate(Min("start")).values())
    yield from_the_first(*Site.objects.filter(pk__in=sites).aggregate(Min("egress__time")).values())
    at_sites = Q(site__in=sites) | Q(pool__rates__site__in=sites)
    yield from_the_first(*Host.objects.filter(at_sites).aggregate(Min("first_reading")).values())
