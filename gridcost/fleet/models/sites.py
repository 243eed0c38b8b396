"""Places, and the prices that belong to a place. A blank currency is the organisation's."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from gridcost.clock import DAY, UTC_ZONE, midnight, next_month
from gridcost.fleet.models.changes import EXACT, Interval, PriceInput, ends_after_start, unique


class Site(PriceInput):
    KEY = ("name",)

    name = models.TextField(unique=True)
    timezone = models.TextField(blank=True, default="")  # Blank while other tables have only named the site.


class Rack(models.Model):
    """What is known of a rack that hosts name. With no zone, it is a thermal zone of its own."""

    site = models.ForeignKey(Site, models.CASCADE, related_name="racks")
    name = models.TextField()
    power_limit_kw = models.FloatField(null=True, blank=True)
    zone = models.TextField(blank=True, default="")

    class Meta:
        constraints = [unique("rack", ("site", "name"))]


class SiteTerms(PriceInput):
    """A site's figures from `start` on. A blank one carries over from the terms before."""

    KEY = ("site_id", "start")
    UNPRICED = frozenset({"power_limit_kw"})

    site = models.ForeignKey(Site, models.CASCADE, related_name="terms")
    start = models.DateTimeField(null=True, blank=True)
    pue = models.DecimalField(null=True, blank=True, **EXACT)
    electricity_per_kwh = models.DecimalField(null=True, blank=True, **EXACT)
    facility_per_kw_month = models.DecimalField(null=True, blank=True, **EXACT)
    carbon_g_per_kwh = models.FloatField(null=True, blank=True)
    power_limit_kw = models.FloatField(null=True, blank=True)
    currency = models.CharField(max_length=3, blank=True, default="")

    class Meta:
        constraints = [
            unique("site_terms", ("site", "start")),
            models.CheckConstraint(condition=models.Q(pue__gte=1), name="site_terms_pue_is_at_least_one"),
        ]

    def reach(self) -> Interval:
        return self.start, None


class Tariff(PriceInput):
    """An electricity price. Empty months, days or times mean all of them; they follow the site's clock."""

    KEY = ("site_id", "start", "months", "days", "from_time")

    site = models.ForeignKey(Site, models.CASCADE, related_name="tariffs")
    start = models.DateTimeField()
    end = models.DateTimeField(null=True, blank=True)
    price_per_kwh = models.DecimalField(**EXACT)
    months = ArrayField(models.PositiveSmallIntegerField(), default=list, blank=True)  # January is 1.
    days = ArrayField(models.PositiveSmallIntegerField(), default=list, blank=True)  # Monday is 1.
    from_time = models.TimeField(null=True, blank=True)
    to_time = models.TimeField(null=True, blank=True)  # At or before from_time, the window runs over midnight.
    currency = models.CharField(max_length=3, blank=True, default="")

    class Meta:
        constraints = [unique("tariff", ("site", "start", "months", "days", "from_time")), ends_after_start("tariff")]

    def reach(self) -> Interval:
        return self.start, self.end


class EgressRate(PriceInput):
    """One marginal tier: the price of each GiB of a month beyond `from_gib`."""

    KEY = ("site_id", "destination", "from_gib", "start")

    site = models.ForeignKey(Site, models.CASCADE, related_name="egress_rates")
    destination = models.TextField()
    from_gib = models.DecimalField(**EXACT)
    start = models.DateTimeField(null=True, blank=True)
    price_per_gib = models.DecimalField(**EXACT)
    currency = models.CharField(max_length=3, blank=True, default="")

    class Meta:
        constraints = [unique("egress_rate", ("site", "destination", "from_gib", "start"))]

    def reach(self) -> Interval:
        return self.start, None


class ExchangeRate(PriceInput):
    """The organisation's currency per one of `currency`, for charges that accrue in `month`."""

    KEY = ("month", "currency")

    month = models.DateField()  # Its first day.
    currency = models.CharField(max_length=3)
    rate = models.DecimalField(**EXACT)

    class Meta:
        constraints = [
            unique("exchange_rate", ("month", "currency")),
            models.CheckConstraint(condition=models.Q(rate__gt=0), name="exchange_rate_is_positive"),
        ]

    def reach(self) -> Interval:
        # A day either side covers the month in every time zone.
        return midnight(self.month - DAY, UTC_ZONE), midnight(next_month(self.month) + DAY, UTC_ZONE)
