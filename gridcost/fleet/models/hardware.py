"""Pools of hardware, owned or rented. `model` is a short name: see `catalogue.Catalogue.short_name`."""

from typing import Self

from django.db import models
from django.db.models import F, Q

from gridcost.fleet.models.changes import EXACT, Interval, PriceInput, ends_after_start, from_the_first, unique
from gridcost.fleet.models.sites import Site


class Backend(models.TextChoices):
    OBSERVE = "observe"
    SIMULATED = "simulated"
    KUBERNETES = "kubernetes"
    SLURM = "slurm"
    CLOUD_TPU = "cloud-tpu"
    VERTEX = "vertex"
    LOCAL = "local"


class Terms(models.TextChoices):
    ON_DEMAND = "on_demand"
    SPOT = "spot"
    COMMITTED = "committed"


class Pool(PriceInput):
    KEY = ("name",)
    KEPT = ("first_job",)

    name = models.TextField(unique=True)
    backend = models.TextField(choices=Backend, default=Backend.OBSERVE)
    chips = models.PositiveIntegerField(null=True, blank=True)  # The most that the dispatcher may use at once.
    settings = models.JSONField(default=dict, blank=True)  # The back end's own.
    first_job = models.DateTimeField(null=True, blank=True)  # Of those that name no host.

    def __str__(self) -> str:
        return self.name

    @property
    def is_only_named(self) -> bool:
        return self.backend == Backend.OBSERVE and self.chips is None

    def reach(self) -> None:
        return None


class Host(PriceInput):
    """A machine. With a purchase price it is owned; without, it is a node of a rented pool, or waits as unpriced."""

    KEY = ("name",)
    KEPT = ("first_job", "first_reading", "last_reading")
    UNPRICED = frozenset({"rack"})

    name = models.TextField(unique=True)
    site = models.ForeignKey(Site, models.PROTECT, null=True, blank=True, related_name="hosts")
    pool = models.ForeignKey(Pool, models.PROTECT, null=True, blank=True, related_name="hosts")
    model = models.TextField(blank=True, default="")
    chips = models.PositiveIntegerField(default=0)
    cores = models.PositiveIntegerField(null=True, blank=True)
    vendor = models.TextField(blank=True, default="")
    rack = models.TextField(blank=True, default="")
    base_watts = models.FloatField(null=True, blank=True)
    ignored = models.BooleanField(default=False)  # It sends telemetry but is no part of the grid, so it costs nothing.

    purchase_price = models.DecimalField(null=True, blank=True, **EXACT)
    salvage = models.DecimalField(null=True, blank=True, **EXACT)
    support_per_year = models.DecimalField(null=True, blank=True, **EXACT)
    in_service = models.DateTimeField(null=True, blank=True)
    life_months = models.PositiveIntegerField(null=True, blank=True)
    retired = models.DateTimeField(null=True, blank=True)
    resale = models.DecimalField(null=True, blank=True, **EXACT)  # What it fetched when retired; blank is its salvage.
    currency = models.CharField(max_length=3, blank=True, default="")

    first_job = models.DateTimeField(null=True, blank=True)
    first_reading = models.DateTimeField(null=True, blank=True)
    last_reading = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="owned_host_is_complete",
                condition=Q(purchase_price=None)
                | Q(in_service__isnull=False, life_months__isnull=False, site__isnull=False, pool__isnull=False)
                & Q(life_months__gt=0, chips__gt=0),
            ),
            models.CheckConstraint(name="host_salvage_within_price", condition=Q(salvage__lte=F("purchase_price"))),
            models.CheckConstraint(name="host_retires_after_service", condition=Q(retired__gt=F("in_service"))),
        ]

    @property
    def owned(self) -> bool:
        return self.purchase_price is not None

    def reach(self) -> Interval | None:
        return from_the_first(self.in_service, self.first_reading, self.first_job)

    def reach_from(self, before: Self | None) -> list[Interval | None]:
        if before and (differing := self.differences(before)) and differing <= {"retired", "resale"}:
            return [from_the_first(before.retired, self.retired)]
        return super().reach_from(before)

    @property
    def is_only_named(self) -> bool:
        """A table gives every host a site, unless it is ignored. Jobs and telemetry give none."""
        return self.site_id is None and not self.ignored


class Rate(PriceInput):
    """What a chip of a rented pool costs. A commitment is paid for all its chips, from start to end."""

    KEY = ("pool_id", "model", "terms", "start")

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="rates")
    model = models.TextField()
    site = models.ForeignKey(Site, models.PROTECT, related_name="rates")
    vendor = models.TextField()
    terms = models.TextField(choices=Terms, default=Terms.ON_DEMAND)
    start = models.DateTimeField(null=True, blank=True)
    end = models.DateTimeField(null=True, blank=True)
    price_per_chip_hour = models.DecimalField(**EXACT)
    chips = models.PositiveIntegerField(null=True, blank=True)
    currency = models.CharField(max_length=3, blank=True, default="")

    class Meta:
        constraints = [
            unique("rate", ("pool", "model", "terms", "start")),
            ends_after_start("rate"),
            models.CheckConstraint(
                name="commitment_is_complete",
                condition=~Q(terms=Terms.COMMITTED) | Q(chips__isnull=False, start__isnull=False, end__isnull=False),
            ),
        ]

    def reach(self) -> Interval:
        return self.start, self.end

    def reach_from(self, before: Self | None) -> list[Interval | None]:
        if before and self.differences(before) == {"end"}:
            return [from_the_first(before.end, self.end)]
        return super().reach_from(before)
