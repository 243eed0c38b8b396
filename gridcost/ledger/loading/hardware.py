"""The fleet, with the prices that hold within a window."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from zoneinfo import ZoneInfo

from django.db.models import F, Q

from gridcost.clock import to_ms
from gridcost.fleet import models
from gridcost.fleet.catalogue import Catalogue
from gridcost.fleet.models import DeviceModel, Host, Terms
from gridcost.ledger.loading import since_ms, until_ms
from gridcost.ledger.loading.sites import sites_load, zone_of
from gridcost.ledger.model.assets import Purchase
from gridcost.ledger.model.inputs import Commitment, Fleet, Machine, Place, Rental, SitePrices, Watts
from gridcost.ledger.model.rates import Rate, Window, plain


def fleet_load(window: Window, only: Collection[str] | None = None) -> Fleet:
    """With `only`, it has no hosts but those."""
    catalogue = Catalogue()
    fleet = Fleet(
        sites=sites_load(window),
        watts=watts_of(catalogue),
        cpu_models=frozenset(name for name, model in catalogue.items() if model.kind == DeviceModel.Kind.CPU),
    )
    rates = defaultdict(list)
    for rate in models.Rate.objects.select_related("pool", "site").order_by(F("start").asc(nulls_first=True), "id"):
        rates[rate.pool.name, rate.model].append(rate)
    rentals = {group: _rental(rows, fleet, window) for group, rows in rates.items()}
    rented = {rental.place.pool: rental.place for rental in rentals.values()}
    hosts = Host.objects.filter(~Q(purchase_price=None) | ~Q(first_reading=None), ignored=False).select_related(
        "pool", "site"
    )
    hosts = hosts if only is None else hosts.filter(name__among=only)
    machines = {
        host.name: _machine(host, _place(host, rented, catalogue), fleet, window) for host in hosts.order_by("name")
    }
    return replace(fleet, machines=machines, rentals=rentals)


def watts_of(catalogue: Catalogue) -> dict[str, Watts]:
    return {
        name: Watts(model.idle_watts, model.peak_watts, model.base_watts_per_chip or 0)
        for name, model in catalogue.items()
        if model.idle_watts is not None and model.peak_watts is not None
    }


def purchase_of(host: Host, default_zone: ZoneInfo) -> Purchase | None:
    if host.purchase_price is None or not (host.in_service and host.life_months and host.site):
        return None
    return Purchase(
        price=host.purchase_price,
        salvage=host.salvage or Decimal(),
        support_per_year=host.support_per_year,
        in_service_ms=to_ms(host.in_service),
        life_months=host.life_months,
        retired_ms=until_ms(host.retired),
        resale=host.resale,
        currency=host.currency,
        zone=zone_of(host.site, default_zone),
    )


def _place(host: Host, rented: Mapping[str, Place], catalogue: Catalogue) -> Place:
    """A rented node is wherever its pool is. An owned host with no vendor is put under its chips' maker."""
    pool, site = host.pool.name if host.pool else "", host.site.name if host.site else ""
    if not host.owned and pool in rented:
        return rented[pool]._replace(host=host.name, model=host.model or rented[pool].model)
    maker = catalogue[host.model].maker if host.model in catalogue else ""
    return Place(pool, host.model, site, host.vendor or maker, host.name)


def _machine(host: Host, place: Place, fleet: Fleet, window: Window) -> Machine:
    purchase, watts, is_cpu = (
        purchase_of(host, window.zone),
        fleet.watts.get(host.model),
        host.model in fleet.cpu_models,
    )
    if purchase:
        present_ms = purchase.in_service_ms, purchase.retired_ms
    else:
        present_ms = since_ms(host.first_reading), until_ms(host.last_reading)
    return Machine(
        place=place,
        chips=host.chips,
        cores=host.chips if is_cpu else host.cores,
        is_cpu=is_cpu,
        watts=watts,
        base_watts=watts.base * host.chips if watts and host.base_watts is None else host.base_watts,
        site=fleet.sites.get(place.site, SitePrices()),
        purchase=purchase,
        present_ms=present_ms,
        first_used_ms=min(
            map(until_ms, [host.first_reading, host.first_job, host.pool.first_job if host.pool else None])
        ),
    )


def _rental(rows: Sequence[models.Rate], fleet: Fleet, window: Window) -> Rental:
    spans = defaultdict(list)
    for row in rows:
        spans[row.terms].append((since_ms(row.start), until_ms(row.end), _rate(row, window.zone)))
    committed = [row.chips or 0 for row in rows if row.terms == Terms.COMMITTED]
    first = rows[0]
    return Rental(
        place=Place(first.pool.name, first.model, first.site.name, first.vendor),
        is_cpu=first.model in fleet.cpu_models,
        watts=fleet.watts.get(first.model),
        on_demand=window.rates(spans[Terms.ON_DEMAND]),
        spot=window.rates(spans[Terms.SPOT]),
        commitments=tuple(
            Commitment(chips, window.rates([span]))
            for chips, span in zip(committed, spans[Terms.COMMITTED], strict=True)
        ),
    )


def _rate(row: models.Rate, zone: ZoneInfo) -> Rate:
    terms = f"Commitment of {row.chips} chips" if row.terms == Terms.COMMITTED else f"{row.get_terms_display()} rate"
    since = f" from {row.start.astimezone(zone):%Y-%m-%d}" if row.start else ""
    source = f"{terms.capitalize()}{since}, at {plain(row.price_per_chip_hour)} a chip-hour"
    origin_ms = to_ms(row.start) if row.start else 0
    return Rate(row.price_per_chip_hour, source, row.currency, origin_ms, row.site.name, row.vendor)
