"""What the survey keeps. Days are the organisation's. Hosts, racks and sites go by name, as they do in telemetry."""

from django.db import models

from gridcost.jobs.models import Job


class Peaks(models.Model):
    """A day in a few figures. Blank is "not measured"."""

    day = models.DateField()
    peak_watts = models.FloatField(null=True)  # The mean of its highest hour.
    kwh = models.FloatField(null=True)
    peak_celsius = models.FloatField(null=True)
    margin_celsius = models.FloatField(null=True)  # The least that a device lay below its limit.
    throttled_seconds = models.FloatField(null=True)  # Summed over devices.
    sent_bytes = models.FloatField(null=True)

    class Meta:
        abstract = True


class MeterDay(Peaks):
    """A host's day or, where a rack or a site has a meter of its own, that meter's."""

    pk = models.CompositePrimaryKey("kind", "name", "day")
    kind = models.TextField()
    name = models.TextField()
    hours = models.BinaryField()  # See `hours.Hours`.

    class Meta:
        indexes = [models.Index(fields=["day"], include=["kind", "name", "sent_bytes"], name="meter_day_day")]


class PlaceDay(Peaks):
    """The sum of some hosts' days. Its power is that of the place's own meter, in hours when there is one."""

    site = models.TextField()
    metered_kwh = models.FloatField(null=True)  # By that meter, whereas `kwh` is by the hosts'.

    class Meta:
        abstract = True


class SiteDay(PlaceDay):
    pk = models.CompositePrimaryKey("day", "site")


class RackDay(PlaceDay):
    pk = models.CompositePrimaryKey("day", "site", "rack")
    rack = models.TextField()  # Empty for the site's hosts that are in none.

    class Meta:
        indexes = [models.Index(fields=["rack", "site", "day"], name="rack_day_rack")]


class Stretch(models.Model):
    """Some time in which a device was "throttled" or "over_limit"."""

    host = models.TextField()
    device = models.IntegerField()
    kind = models.TextField()
    start = models.DateTimeField()
    end = models.DateTimeField()

    class Meta:
        abstract = True


class HeatEvent(Stretch):
    """A whole thermal event, however many days it spans."""

    peak_celsius = models.FloatField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["end"], name="heat_event_end"),
            models.Index(fields=["host", "end"], name="heat_event_host"),
        ]


class HeatShare(Stretch):
    """What lies of an event in one day and under one job."""

    day = models.DateField(db_index=True)
    # A job is deleted only with its attempts, whose days are then surveyed again.
    job = models.ForeignKey(Job, models.DO_NOTHING, db_constraint=False, related_name="+")
    amount = models.BigIntegerField(null=True)  # Micros that the job paid for the device meanwhile, if it is priced.

    class Meta:
        indexes = [models.Index(fields=["host", "start"], name="heat_share_host")]


class EgressDay(models.Model):
    """A day's egress entries, summed."""

    pk = models.CompositePrimaryKey("day", "site", "team", "destination")
    day = models.DateField()
    site = models.TextField()
    team = models.TextField()
    destination = models.TextField()
    amount = models.BigIntegerField()
    egress_gib = models.FloatField()
    unpriced_gib = models.FloatField()


class Unsurveyed(models.Model):
    """A day that waits to be surveyed. Rows are only added and taken, so neither side waits for the other."""

    day = models.DateField()
    read_from = models.DateTimeField(null=True)  # Blank: its readings stand, but its jobs or racks have changed.


class Survey(models.Model):
    """The one row that says under which settings the days were surveyed."""

    timezone = models.TextField()
    places = models.JSONField()  # Each host's site and rack; or null, for one that is no part of the grid.
    rests_until = models.DateTimeField()  # Today's readings are left alone until then.
