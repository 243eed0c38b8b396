"""Capacity that cost more than it was worth: commitments that went unused, and hardware to retire."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from django.db.models import Q, Sum

from gridcost.analytics.savings.findings import MARGIN, Finding, Kind
from gridcost.clock import midnight
from gridcost.fleet.models import Host, Terms
from gridcost.jobs.models import Holding
from gridcost.ledger.figures import Totals, Use
from gridcost.ledger.model.charges import Component
from gridcost.ledger.offers import Offer, offers
from gridcost.ledger.selectors import CostRow, costs, entries

# What retiring a host would stop. Its capital is spent either way.
RUNNING = (Component.SUPPORT, Component.FACILITY, Component.ENERGY, Component.COOLING)
FEWEST_DAYS = timedelta(days=14)
Groups = dict[tuple[str, str], list[CostRow]]  # By pool and model.


def findings(start: date, end: date, now: datetime, zone: ZoneInfo) -> Iterator[Finding]:
    groups: Groups = defaultdict(list)
    for row in costs(start, end, ["pool", "model", "component", "use"]).rows:
        groups[row.keys["pool"], row.keys["model"]].append(row)
    yield from _unused_commitments(groups)
    since, until = midnight(start, zone), min(midnight(end, zone), now)
    if until - since >= FEWEST_DAYS:
        working = Host.objects.filter(Q(retired=None) | Q(retired__gt=now), in_service__lte=since, ignored=False)
        owned = list(working.exclude(purchase_price=None).select_related("pool"))
        yield from _unused_hosts(owned, start, end, since, until)
        yield from _dearer_than_renting(groups, owned, offers(now, owned_models=()))


def _total(rows: Sequence[CostRow], components: Sequence[str] = tuple(Component), use: str = "") -> Totals:
    return Totals.of(r.figures for r in rows if r.keys["component"] in components and use in ("", r.keys["use"]))


def _hours(figures: Totals) -> float:
    return figures.chip_hours or figures.core_hours


def _unused_commitments(groups: Groups) -> Iterator[Finding]:
    """A commitment is due to its end, so until then this is capacity to fill, and no cash."""
    for (pool, model), rows in groups.items():
        if (unused := _total(rows, [Component.RENTAL], Use.IDLE)).amount > 0:
            evidence = f"{_hours(unused):,.0f} committed chip-hours went unused. Move work there, or renew for fewer."
            yield Finding(
                *(Kind.COMMITMENT, f"{model} in {pool}", unused.amount, 0, evidence, ("pool", pool, "unused", model)),
                entries={"pool": pool, "model": model, "use": Use.IDLE},
            )


def _unused_hosts(owned: Sequence[Host], start: date, end: date, since: datetime, until: datetime) -> Iterator[Finding]:
    """Nobody knows which hosts stood unused where jobs name no host, or are not on record at all."""
    held = Holding.objects.filter(attempt__start__lt=until, attempt__end__gte=since)
    used = set(held.values_list("host", flat=True).distinct())
    unknown = set(held.filter(host=None).values_list("attempt__pool", flat=True).distinct())
    known = set(Host.objects.filter(first_job__lt=until).values_list("pool", flat=True)) - unknown if used else set()
    unused = {host.name: host for host in owned if host.pk not in used and host.pool_id in known}
    running = entries(start, end).filter(host__in=unused, component__in=RUNNING, use=Use.IDLE).order_by()
    for name, amount in running.values_list("host").annotate(Sum("amount")):
        pool = unused[name].pool
        evidence = f"It ran no job in {(until - since).days} days. This is its support, facility and power alone."
        pot = "pool", pool.name if pool else "", "host", name
        yield Finding(
            Kind.RETIRE, name, int(amount), int(amount), evidence, pot, entries={"pool": pot[1], "use": Use.IDLE}
        )


def _dearer_than_renting(groups: Groups, owned: Sequence[Host], known: Sequence[Offer]) -> Iterator[Finding]:
    rented = [each for each in known if each.terms == Terms.ON_DEMAND and each.priced]
    cheapest = {each.place.model: each for each in sorted(rented, key=lambda each: -each.rent_per_chip_hour)}
    for pool, model in sorted({(host.pool.name, host.model) for host in owned if host.pool}):
        running, busy = _total(groups[pool, model], RUNNING), _hours(_total(groups[pool, model], use=Use.JOB))
        if busy and (offer := cheapest.get(model)):
            amount = running.amount - round(busy * offer.rent_per_chip_hour)
            if amount > MARGIN * running.amount > 0:
                evidence = (
                    f"Renting its {busy:,.0f} busy chip-hours in {offer.place.pool} would cost "
                    f"{amount / running.amount:.0%} less than its support, facility and power. This assumes no egress."
                )
                yield Finding(
                    *(Kind.RETIRE, f"{model} in {pool}", amount, amount, evidence, ("pool", pool), False),
                    entries={"pool": pool, "model": model},
                )
