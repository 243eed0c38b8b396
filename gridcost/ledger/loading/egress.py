"""A window's egress, priced through the tiers of each site and destination."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import chain

from django.db.models import Sum

from gridcost.clock import FOREVER_MS, from_ms, to_ms
from gridcost.fleet.models import EgressRate
from gridcost.jobs.models import Attempt, Egress, Job
from gridcost.ledger.loading import since_ms
from gridcost.ledger.loading.metered_egress import metered_transfers
from gridcost.ledger.model.charges import Charge
from gridcost.ledger.model.egress import Tier, Transfer, price_egress
from gridcost.ledger.model.inputs import Claim, Fleet, Payer, Place
from gridcost.ledger.model.rates import Rate, Window
from gridcost.ledger.model.timeline import Timeline

Route = tuple[str, str]  # A site and a destination.


def egress_charges(fleet: Fleet, claims: Sequence[Claim], window: Window) -> Iterator[Charge]:
    transfers: dict[Route, list[Transfer]] = defaultdict(list)
    for site, destination, transfer in chain(_imported(window), metered_transfers(fleet, claims, window)):
        transfers[site, destination].append(transfer)
    tiers = _tiers() if transfers else {}
    for (site, destination), sent in transfers.items():
        place = Place(site=site, vendor=_vendor(site, fleet))
        yield from price_egress(place, destination, sent, tiers.get((site, destination), Timeline()), window)


def _imported(window: Window) -> Iterator[tuple[str, str, Transfer]]:
    """The window's rows, after one for all that each route had carried in the month before it."""
    start = from_ms(window.start_ms)
    earlier = Egress.objects.filter(time__gte=from_ms(window.month_start_ms), time__lt=start)
    for site, destination, size in earlier.values_list("site__name", "destination").annotate(Sum("bytes")):
        yield site, destination, Transfer(window.month_start_ms, Payer(""), int(size))
    rows = Egress.objects.filter(time__gte=start, time__lt=from_ms(window.end_ms)).order_by("id")
    jobs = Job.objects.filter(name__in=rows.values("job")).values_list("name", "team__name", "project")
    payers = {name: Payer(name, None, team or "", project) for name, team, project in jobs}
    sent = list(rows.values_list("site__name", "destination", "time", "job", "bytes"))
    renamed = _by_engine_id({job for *_, job, _ in sent if job} - payers.keys())
    for site, destination, time, job, size in sent:
        running = (payer for first, last, payer in renamed.get(job, ()) if first <= time <= last)
        yield site, destination, Transfer(to_ms(time), payers.get(job) or next(running, Payer(job)), size)


def _by_engine_id(names: Collection[str]) -> dict[str, list[tuple[datetime, datetime, Payer]]]:
    """A run reports its transfers under its engine's id, and a file may then give its job another name."""
    attempts = Attempt.objects.filter(engine_id__among=names).exclude(start=None).order_by("pk")
    fields = "engine_id", "start", "end", "job__name", "job__team__name", "job__project"
    found = defaultdict(list)
    for engine_id, start, end, job, team, project in attempts.values_list(*fields) if names else ():
        found[engine_id].append((start, end, Payer(job, None, team or "", project)))
    return found


def _tiers() -> dict[Route, Timeline[Sequence[Tier]]]:
    """The tiers that start together are one price list, which replaces the list before it."""
    lists: dict[Route, dict[int, list[Tier]]] = defaultdict(lambda: defaultdict(list))
    for row in EgressRate.objects.select_related("site").order_by("from_gib"):
        rate = Rate(row.price_per_gib, "Egress", row.currency)
        lists[row.site.name, row.destination][since_ms(row.start)].append(Tier(row.from_gib, rate))
    return {route: Timeline((ms, FOREVER_MS, dated[ms]) for ms in sorted(dated)) for route, dated in lists.items()}


def _vendor(site: str, fleet: Fleet) -> str:
    """Egress is billed by whoever rents out the site's hardware, if that is one vendor."""
    vendors = {rental.place.vendor for rental in fleet.rentals.values() if rental.place.site == site}
    return vendors.pop() if len(vendors) == 1 else ""
