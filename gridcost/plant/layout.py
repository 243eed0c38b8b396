"""Where each host stands, and what may be drawn there."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, TypeVar

from django.db.models import F, Q
from django.utils import timezone

from gridcost.fleet.catalogue import Catalogue
from gridcost.fleet.models import Host, Rack, Rate, SiteTerms

T = TypeVar("T")
Meter = tuple[str, str]  # "host", "rack" or "site", and its name.


class Place(NamedTuple):
    """Either is empty where it is not known."""

    site: str = ""
    rack: str = ""


def site_limits_watts(now: datetime) -> dict[str, float]:
    terms = SiteTerms.objects.filter(Q(start=None) | Q(start__lte=now))
    dated = terms.order_by(F("start").asc(nulls_first=True)).values_list("site__name", "power_limit_kw")
    return {site: kw * 1000 for site, kw in dated if kw is not None}


class Layout:
    """The fleet as it stands when each part of this is first asked for."""

    @cached_property
    def places(self) -> dict[str, Place | None]:
        """By host; None for one that is no part of the grid. A rented node is where its pool's rate says."""
        rented = dict(Rate.objects.order_by("id").values_list("pool", "site__name"))
        hosts = Host.objects.values_list("name", "site__name", "pool", "rack", "ignored")
        return {
            name: None if ignored else Place(site or rented.get(pool, ""), rack)
            for name, site, pool, rack, ignored in hosts
        }

    @cached_property
    def base_watts(self) -> dict[str, float]:
        """What each host is taken to draw besides its chips, where no meter tells."""
        per_chip = {name: model.base_watts_per_chip or 0 for name, model in Catalogue().items()}
        hosts = Host.objects.values_list("name", "base_watts", "model", "chips")
        return {name: per_chip.get(model, 0) * chips if own is None else own for name, own, model, chips in hosts}

    @cached_property
    def rack_watts(self) -> dict[Place, float]:
        """The limits that are set."""
        racks = Rack.objects.values_list("site__name", "name", "power_limit_kw")
        return {Place(site, name): kw * 1000 for site, name, kw in racks if kw}

    @cached_property
    def site_watts(self) -> dict[str, float]:
        return site_limits_watts(timezone.now())

    def hosts_in(self, place: Place) -> list[str]:
        return sorted(host for host, at in self.places.items() if at == place)

    def grouped(
        self, hosts: Mapping[str, T], meters: Collection[Meter]
    ) -> tuple[dict[Place, list[T]], dict[str, list[T]]]:
        """Something of each host, by rack and by site. One with a meter of its own is there even with no host."""
        by_rack: dict[Place, list[T]] = defaultdict(list, {place: [] for place in self._metered(meters)})
        by_site: dict[str, list[T]] = defaultdict(list, {name: [] for kind, name in meters if kind == "site"})
        for host, value in hosts.items():
            if place := self.places.get(host, Place()):
                by_rack[place].append(value)
                by_site[place.site].append(value)
        return by_rack, by_site

    def _metered(self, meters: Collection[Meter]) -> set[Place]:
        """A rack's meter names no site, so it is wherever hosts name the rack."""
        racks = {name for kind, name in meters if kind == "rack"}
        named = {place for place in self.places.values() if place and place.rack in racks}
        return named | {Place("", rack) for rack in racks - {place.rack for place in named}}
