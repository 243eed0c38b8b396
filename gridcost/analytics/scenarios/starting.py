"""A scenario's first assumptions, from the grid's own figures. What the grid cannot tell is left out."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from statistics import fmean, median
from typing import NamedTuple

from django.db.models import F, Sum

from gridcost.analytics.contracts.deliveries import lead_times
from gridcost.analytics.models import Order
from gridcost.analytics.results import Runs
from gridcost.analytics.wording import counted
from gridcost.clock import DAY, day_of
from gridcost.fleet.catalogue import Catalogue
from gridcost.fleet.models import Host, Terms
from gridcost.ledger.figures import Totals, Use
from gridcost.ledger.loading import window_load
from gridcost.ledger.loading.sites import sites_load
from gridcost.ledger.model.charges import Component
from gridcost.ledger.model.rates import Rate, Window
from gridcost.ledger.offers import OWNED, Offer, offers
from gridcost.ledger.selectors import CostRow, costs, days_with_cost
from gridcost.money import MICROS

LOOK_BACK = timedelta(days=90)
_YEAR = timedelta(days=365)
_YEAR_HOURS = 8760
# With less service than this, one failure would move the yearly rate by over 20 points.
_FEWEST_CHIP_YEARS = 5
_RENTED = {
    Terms.ON_DEMAND.value: "on_demand_per_chip_hour",
    Terms.COMMITTED.value: "committed_per_chip_hour",
    Terms.SPOT.value: "spot_per_chip_hour",
}


class Start(NamedTuple):
    field: str  # Of a scenario.
    value: float
    source: str


def starting_figures(model: str, workload: str, now: datetime) -> dict[str, Start]:
    """By field. Of two sources for one figure, the later here is the better."""
    window = window_load(now - 7 * DAY, now)
    today = day_of(now, window.zone)
    hosts = list(Host.objects.filter(model=model, in_service__lte=now).exclude(purchase_price=None))
    first_day = day_of(min((host.in_service or now for host in hosts), default=now), window.zone)
    offered = [each for each in offers(now, [model]) if each.place.model == model]
    starts = [
        *_catalogued(model),
        *_drawn(offered),
        *_offered(offered),
        *_sited(model, now, window),
        *_measured(model, first_day, today),
        *_bought(hosts, window),
        *_ordered(model, today),
        *_replaced(model, hosts, first_day, now),
        *_trained(model, workload),
    ]
    return {start.field: _rounded(start) for start in starts}


def _rounded(start: Start) -> Start:
    digits = 3 if start.field.endswith(("_percent", "_weeks", "_watts")) else 4 if start.field.endswith("_kwh") else 6
    return start._replace(value=float(f"{start.value:.{digits}g}"))


def _catalogued(model: str) -> Iterator[Start]:
    if device := Catalogue().get(model):
        base = device.base_watts_per_chip or 0
        for field, watts in (("busy_watts", device.peak_watts), ("idle_watts", device.idle_watts)):
            if watts is not None:
                yield Start(field, watts + base, "The catalogue's estimate")
        if device.lead_time_weeks is not None:
            yield Start("lead_time_weeks", device.lead_time_weeks, "The catalogue")


def _drawn(offered: Sequence[Offer]) -> Iterator[Start]:
    """Owned hosts have a draw of their own, which the ledger and the curves use instead of the catalogue's."""
    if owned := [(each.watts, each.chips) for each in offered if each.terms == OWNED and each.watts and each.chips]:
        chips, source = [count for _, count in owned], "The catalogue's chip, with your hosts' own draw"
        yield Start("busy_watts", fmean([watts.peak + watts.base for watts, _ in owned], chips), source)
        yield Start("idle_watts", fmean([watts.idle + watts.base for watts, _ in owned], chips), source)


def _offered(offered: Sequence[Offer]) -> Iterator[Start]:
    rented = [each for each in offered if each.priced and each.terms != OWNED]
    rates = [(each.fixed_per_chip_hour + each.rent_per_chip_hour, each.terms, each.place.pool) for each in rented]
    for micros, terms, pool in sorted(rates, reverse=True):
        yield Start(_RENTED[terms], micros / MICROS, f"Today's rate in {pool}")


def _sited(model: str, now: datetime, window: Window) -> Iterator[Start]:
    """New hardware is taken to go where the model's latest host is, or else the latest of any model."""
    owned = Host.objects.exclude(purchase_price=None).select_related("site").order_by("in_service", "name")
    host = owned.filter(model=model).last() or owned.last()
    if not (host and host.site):
        return
    source = f"The site {host.site.name}"
    terms = host.site.terms.exclude(pue=None).exclude(start__gt=now).order_by(F("start").asc(nulls_first=True)).last()
    if terms and terms.pue:
        yield Start("pue", float(terms.pue), source)
    spans = sites_load(window)[host.site.name].electricity
    if priced := [(float(rate.per_unit), end - start) for start, end, rate in spans if rate.per_unit is not None]:
        prices, lengths = zip(*priced, strict=True)
        yield Start("electricity_per_kwh", fmean(prices, lengths), f"{source}, over the last week")


def _measured(model: str, owned_since: date, today: date) -> Iterator[Start]:
    if not (priced := days_with_cost()):
        return
    end = min(today, priced[1]) + DAY
    start = max(priced[0], end - LOOK_BACK)
    everything = costs(start, end, ["model", "pool", "component", "use"]).rows
    rows = [row for row in everything if row.keys["model"] == model]
    owning = {row.keys["pool"] for row in rows if row.keys["component"] == Component.CAPITAL}
    for field, value in _owning([row for row in rows if row.keys["pool"] in owning]).items():
        yield Start(field, value, _ledger_over(end - max(start, owned_since)))
    egress, work = _sum(everything, component=Component.EGRESS), _hours(_sum(everything, use=Use.JOB))
    if egress.egress_gib and work and not egress.unpriced:
        share = _hours(_sum(rows, use=Use.JOB)) / work
        source = _ledger_over(end - start)
        yield Start("egress_gib_per_month", egress.egress_gib * share * (_YEAR / 12) / (end - start), source)
        yield Start("rented_egress_per_gib", egress.amount / MICROS / egress.egress_gib, source)


def _ledger_over(span: timedelta) -> str:
    return f"Your ledger, over {counted(span.days, 'day')}"


def _owning(rows: list[CostRow]) -> dict[str, float]:
    whole, figures = _sum(rows), {}
    if hours := _hours(whole):
        figures["utilisation_percent"] = max(1, 100 * _hours(_sum(rows, use=Use.JOB)) / hours)
        upkeep = sum(_sum(rows, component=name).amount for name in (Component.SUPPORT, Component.FACILITY))
        figures["upkeep_per_chip_year"] = upkeep / MICROS / hours * _YEAR_HOURS
    # Idle chips have no energy before their host's first reading or job, so only busy ones tell their draw.
    if (busy := _sum(rows, use=Use.JOB)).measured_kwh and _hours(busy) and not busy.unmetered_chip_hours:
        figures["busy_watts"] = 1000 * busy.kwh / _hours(busy)
    if (energy := _sum(rows, component=Component.ENERGY).amount) > 0 and (kwh := whole.kwh - whole.unpriced_kwh) > 0:
        figures["electricity_per_kwh"] = energy / MICROS / kwh
        figures["pue"] = round(1 + _sum(rows, component=Component.COOLING).amount / energy, 3)
    return figures


def _sum(rows: list[CostRow], **keys: str) -> Totals:
    return Totals.of(row.figures for row in rows if keys.items() <= row.keys.items())


def _hours(figures: Totals) -> float:
    return figures.chip_hours or figures.core_hours


def _bought(hosts: list[Host], window: Window) -> Iterator[Start]:
    if latest := max(hosts, key=lambda host: (host.in_service, host.name), default=None):
        paid = Rate(latest.purchase_price, "", latest.currency)
        months = sorted(month for month, currency in window.exchange if currency == latest.currency)
        source = f"Your latest purchase, {latest.name}"
        if (price := window.converted(paid, months[-1] if months else date.min).per_unit) is not None:
            yield Start("price_per_chip", float(price) / latest.chips, source)
        if latest.purchase_price:
            yield Start("resale_percent", float(100 * (latest.salvage or Decimal()) / latest.purchase_price), source)


def _ordered(model: str, today: date) -> Iterator[Start]:
    if days := [lead.delivered_days for lead in lead_times(today) if lead.model == model]:
        yield Start("lead_time_weeks", median(days) / 7, f"The median of {counted(len(days), 'delivered order')}")


def _replaced(model: str, hosts: list[Host], owned_since: date, now: datetime) -> Iterator[Start]:
    """An earlier replacement was of a chip whose years of service are not on record."""
    orders = Order.objects.filter(model=model, kind=Order.Kind.REPLACEMENT, ordered__gte=owned_since)
    failed = orders.aggregate(chips=Sum("chips"))["chips"]
    chip_years = sum(host.chips * (min(host.retired or now, now) - (host.in_service or now)) / _YEAR for host in hosts)
    if failed and chip_years >= _FEWEST_CHIP_YEARS:
        source = f"{counted(failed, 'chip')} replaced in {chip_years:,.1f} chip-years"
        yield Start("failure_percent", min(100, 100 * failed / chip_years), source)


def _trained(model: str, workload: str) -> Iterator[Start]:
    if hours := chip_hours_per_epoch(workload).get(model):
        yield Start("chip_hours_per_epoch", hours, f"Your runs of {workload}")


def chip_hours_per_epoch(workload: str) -> dict[str, float]:
    """By model, over all the workload's ended runs on it. Failures took their hours too."""
    by_model = Runs(workload).totals().values_list("cohort__model").annotate(Sum("training_hours"), Sum("epochs"))
    return {model: hours / epochs for model, hours, epochs in (by_model if workload else ()) if epochs and hours}
