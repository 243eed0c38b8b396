"""The owned hosts in their racks and zones: what their power limits leave, and how near they are to throttling."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q

from gridcost.fleet import models
from gridcost.fleet.catalogue import Catalogue
from gridcost.fleet.models import Backend, Rack
from gridcost.ledger.loading.hardware import watts_of
from gridcost.ledger.model.inputs import Watts
from gridcost.plant.layout import site_limits_watts
from scheduler.loading.conditions import Conditions
from scheduler.models import HeatWarning
from scheduler.planner.heat import zone_of
from scheduler.planner.snapshot import Host, Zone

_UNKNOWN = Watts(0, 0, 0)
_BOUGHT = "purchase_price", "salvage", "support_per_year", "in_service", "life_months", "retired", "resale", "currency"


class Owned(NamedTuple):
    """A host in service. Thousands are read for each quote, which model instances would make slow."""

    name: str
    rack: str
    pool: str
    backend: str
    site: str
    model: str
    chips: int
    cores: int | None
    base_watts: float | None
    purchase: tuple[object, ...]

    @property
    def terms(self) -> tuple[object, ...]:
        """All that its cost depends on."""
        return self[2:]


class Plant:
    def __init__(self, now: datetime, catalogue: Catalogue) -> None:
        self.watts = watts_of(catalogue)
        in_service = Q(purchase_price__isnull=False, in_service__lte=now) & (Q(retired=None) | Q(retired__gt=now))
        own = "name", "rack", "pool__name", "pool__backend", "site__name", "model", "chips", "cores", "base_watts"
        rows = models.Host.objects.filter(in_service, ignored=False).order_by("name").values_list(*own, *_BOUGHT)
        self.hosts = [Owned._make((*row[: len(own)], row[len(own) :])) for row in rows]
        racks = Rack.objects.values_list("site__name", "name", "power_limit_kw", "zone")
        self._zones = {f"{site}/{name}": zone for site, name, _, zone in racks}
        self._rack_limits = {f"{site}/{name}": kw * 1000 for site, name, kw, _ in racks if kw}
        self._site_limits = site_limits_watts(now)

    def place(self, host: Owned) -> Host:
        """A host in no rack is a zone of its own."""
        rack = f"{host.site}/{host.rack}" if host.rack else ""
        return Host(host.name, host.chips, rack, f"{host.site}/{self._zones.get(rack) or host.rack or host.name}")

    def is_limited(self, site: str, places: Iterable[Host]) -> bool:
        return site in self._site_limits or any(place.rack in self._rack_limits for place in places)

    def headroom(
        self, held: Mapping[str, Collection[int]], conditions: Conditions, *, all_ours: bool = False
    ) -> tuple[dict[str, float], dict[str, float]]:
        """For racks and for sites. Unless they are `all_ours`, hosts in observed pools count at their peak."""
        if not (self._rack_limits or self._site_limits):
            return {}, {}
        resting: dict[tuple[str, str], float] = defaultdict(float)
        loads: dict[tuple[str, str], float] = defaultdict(float)
        measured: dict[tuple[str, str], float] = {}
        for host in self.hosts:
            chip, site = self.watts.get(host.model, _UNKNOWN), host.site
            base = chip.base * host.chips if host.base_watts is None else host.base_watts
            is_ours = all_ours or host.backend != Backend.OBSERVE
            for kind, key, meter in (("rack", self.place(host).rack, host.rack), ("site", site, site)):
                resting[kind, key] += base + host.chips * (chip.idle if is_ours else chip.peak)
                loads[kind, key] += len(held.get(host.name, ())) * (chip.peak - chip.idle) if is_ours else 0
                measured[kind, key] = conditions.watts.get((kind, meter), 0)

        def spare(kind: str, limits: Mapping[str, float]) -> dict[str, float]:
            # Whatever a meter shows beyond the hosts at their peak is someone else's load.
            others = {key: max(resting[kind, key], measured.get((kind, key), 0) - loads[kind, key]) for key in limits}
            return {key: max(limit - others[key], 0) for key, limit in limits.items()}

        return spare("rack", self._rack_limits), spare("site", self._site_limits)

    def zones(self, held: Mapping[str, Collection[int]], conditions: Conditions) -> dict[str, Zone]:
        if not conditions.heat:
            return {}
        chips, full_load = defaultdict(list), Counter[str]()
        for host in self.hosts:
            zone, chip = self.place(host).zone, self.watts.get(host.model, _UNKNOWN)
            full_load[zone] += round(host.chips * (chip.peak - chip.idle))
            for device, heat in conditions.heat.get(host.name, {}).items():
                at_work = heat.busy or device is None or device in held.get(host.name, ())
                chips[zone].append((heat.celsius, heat.limit_celsius, at_work))
        warned = {zone: acted.timestamp() for zone, acted in HeatWarning.objects.values_list("zone", "acted")}
        found = {name: zone_of(readings, full_load[name]) for name, readings in chips.items()}
        return {name: zone._replace(warned_s=warned.get(name)) for name, zone in found.items() if zone}
