"""The books. Amounts are micros of the organisation's currency, and days are the organisation's."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from gridcost.fleet.models.changes import EXACT
from gridcost.jobs.models import Job
from gridcost.ledger.figures import Totals

WHOLE, BEFORE_EGRESS = "whole", "before egress"


def hashed(*texts: str | models.Value) -> models.Func:
    """For indexes, in which several long names would not fit."""
    return models.Func(*texts, function="hashtext", arg_joiner=" || ", output_field=models.IntegerField())


class Figures(models.Model):
    """An amount and the quantities behind it. Each quantity is on one row only, so any set of rows can be summed."""

    amount = models.BigIntegerField(default=0)
    chip_hours = models.FloatField(default=0)  # Of accelerators.
    core_hours = models.FloatField(default=0)
    measured_kwh = models.FloatField(default=0)  # Energy is before PUE.
    estimated_kwh = models.FloatField(default=0)
    carbon_kg = models.FloatField(default=0)  # Carbon is after PUE.
    egress_gib = models.FloatField(default=0)
    # What the figures above leave out.
    unpriced_chip_hours = models.FloatField(default=0)
    unpriced_kwh = models.FloatField(default=0)
    unpriced_gib = models.FloatField(default=0)
    unmetered_chip_hours = models.FloatField(default=0)  # With no reading, and no watts to estimate from.
    no_carbon_kwh = models.FloatField(default=0)  # At sites with no carbon intensity.

    class Meta:
        abstract = True

    @property
    def figures(self) -> Totals:
        return Totals._make(getattr(self, name) for name in Totals._fields)


class Grouped(Figures):
    """Figures under the names that costs are grouped by. Names are copied, so a closed month reads as it did."""

    day = models.DateField()
    team = models.TextField()
    project = models.TextField()
    pool = models.TextField()
    site = models.TextField()
    vendor = models.TextField()
    model = models.TextField()
    component = models.TextField()
    use = models.TextField()

    class Meta:
        abstract = True


class Entry(Grouped):
    """One day's charge to an attempt, or to idle, for one component at one source's rate. Partitioned by month."""

    job = models.TextField()
    attempt_id = models.BigIntegerField(null=True)
    host = models.TextField()
    quantity = models.FloatField()
    unit = models.TextField()
    rate = models.DecimalField(null=True, **EXACT)  # The mean, if it changed in the day. Blank when unpriced.
    source = models.TextField()  # Where the rate came from, or why there is none.
    overclaimed = models.BooleanField()  # Claims added up to more than there was, and were scaled down.
    corrects = models.DateField(null=True)  # The day, in a closed month, that this entry corrects.

    class Meta:
        indexes = [
            models.Index("day", "team", "component", hashed("project", "pool"), name="entry_total"),
            models.Index("job", hashed("team"), condition=~models.Q(job=""), name="entry_job"),
            models.Index(fields=["corrects"], condition=models.Q(corrects__isnull=False), name="entry_corrects"),
            models.Index(fields=["day"], condition=models.Q(rate=None), name="entry_unpriced"),
        ]


class DayTotal(Grouped):
    """The entries of a day, summed over jobs and hosts."""

    largest = models.BigIntegerField()  # Of its entries' amounts.
    smallest = models.BigIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["day"], name="day_total_day"),
            models.Index(fields=["team", "day"], name="day_total_team"),
            *(models.Index(fields=[name], name=f"day_total_{name}") for name in ("largest", "smallest")),
        ]


class Rollup(Grouped):
    """Day totals, summed as one of `cuts` says. A month's rows are dated on its first day."""

    cut = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["cut", "day"], name="rollup_day")]


class JobTotal(Figures):
    """All the entries of a job."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="total")
    components = models.JSONField()  # Name to amount.
    overclaimed = models.BooleanField()
    team = models.TextField()  # The job's own.

    # What its `JobGroup` is made from.
    first_day = models.DateField()
    last_day = models.DateField()
    names = ArrayField(models.TextField())  # Every team, project, pool, site, vendor and model in its entries.
    ceiling = models.BigIntegerField(null=True)  # What its entries come to without their credits, if any is one.

    class Meta:
        indexes = [
            models.Index(fields=["amount"], name="job_total_amount"),
            models.Index(fields=["team", "amount"], name="job_total_team"),
            models.Index(fields=["last_day"], name="job_total_last_day"),
        ]


class JobGroup(models.Model):
    """The jobs whose totals have the same days and names. By these, the dearest of millions are found at once."""

    first_day = models.DateField()
    last_day = models.DateField()
    names = ArrayField(models.TextField())
    part = models.TextField()  # Of their cost: a component, `WHOLE` or `BEFORE_EGRESS`.
    ceiling = models.BigIntegerField()  # The highest of its members'.

    class Meta:
        indexes = [models.Index(fields=["part", "last_day", "first_day"], name="job_group_days")]


class JobGroupMembers(models.Model):
    """They are kept apart, so that a year's groups are quick to search."""

    group = models.OneToOneField(JobGroup, models.DO_NOTHING, primary_key=True, db_constraint=False)
    jobs = ArrayField(models.BigIntegerField())
    ceilings = ArrayField(models.BigIntegerField())  # For each job, the most that some of its entries can come to.


class UnknownJob(models.Model):
    """A name that has entries and no job, as egress that was imported before its job has."""

    name = models.TextField(primary_key=True)
    first_day = models.DateField()
    last_day = models.DateField()


class EpochCost(models.Model):
    """What one day of an attempt cost during an epoch or, with `after`, between that epoch and whatever followed."""

    day = models.DateField(db_index=True)
    epoch_id = models.BigIntegerField(db_index=True)
    attempt_id = models.BigIntegerField()
    after = models.BooleanField()
    components = models.JSONField()  # Name to amount.
    measured_kwh = models.FloatField()
    estimated_kwh = models.FloatField()
    unpriced = models.BooleanField()


class Divided(models.Model):
    """A digest of the charges from which an attempt's `EpochCost` rows of today were made."""

    day = models.DateField()
    attempt_id = models.BigIntegerField()
    digest = models.BigIntegerField()


class Adjustment(models.Model):
    """An amount that no usage explains, such as the accepted difference between a bill and the model."""

    day = models.DateField()
    vendor = models.TextField()
    pool = models.TextField(blank=True, default="")
    amount = models.BigIntegerField()
    reason = models.TextField()


class ClosedMonth(models.Model):
    month = models.DateField(unique=True)  # Its first day.
    total = models.BigIntegerField()  # As it stood at the close, for `verify` to hold it to.
    closed_at = models.DateTimeField()
    closed_by = models.TextField()


class StaleDay(models.Model):
    """A day that waits to be priced."""

    day = models.DateField(primary_key=True)


class Books(models.Model):
    """The one row that says how far the ledger is priced, and under which settings."""

    priced_until = models.DateTimeField()
    rests_until = models.DateTimeField(null=True)  # The timer leaves the ledger alone until then.
    currency = models.CharField(max_length=3)
    timezone = models.TextField()
