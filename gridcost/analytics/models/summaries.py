"""What is worked out from the ledger ahead of being asked for. All of it can be worked out again."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from gridcost.accounts.models import Team
from gridcost.fleet.models.changes import unique
from gridcost.jobs.models import Job
from gridcost.ledger.models import Figures


class PricedDay(models.Model):
    """A day that was priced, and waits to be summarised. Each pricing adds a row, so none is lost to a race."""

    day = models.DateField()


class RereadJob(models.Model):
    """A job whose hosts' transfers changed after it ended, which no cost shows. It waits to be summarised again."""

    job_id = models.BigIntegerField()


class Rest(models.Model):
    """The one row that says until when the timer leaves the latest days' summaries alone."""

    until = models.DateTimeField()


class Cohort(models.Model):
    """One team's runs of one setup. Runs with epochs and no workload have cohorts too, for the sake of their parts."""

    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="+")
    workload = models.TextField()
    vendor = models.TextField()
    model = models.TextField()
    pool = models.TextField()
    chips = models.FloatField()
    precision = models.TextField()

    class Meta:
        constraints = [unique("cohort", ("workload", "vendor", "model", "pool", "chips", "precision", "team"))]


class Delivered(Figures):
    """What runs cost and delivered, in quantities that add up."""

    cohort = models.ForeignKey(Cohort, models.DO_NOTHING, db_constraint=False, db_index=False)
    wall_seconds = models.FloatField()
    # The work that was kept, and the time that it took. Sums of tokens can outgrow an integer column.
    epochs = models.BigIntegerField()
    steps = models.FloatField()
    samples = models.FloatField()
    tokens = models.FloatField()
    work_seconds = models.FloatField()
    thermal_events = models.BigIntegerField()
    watched_hours = models.FloatField()  # Of the devices that report their heat.
    # The parts of the cost, which are all 0 for a run with no epochs.
    productive = models.BigIntegerField()
    start_up = models.BigIntegerField()
    gaps = models.BigIntegerField()
    lost = models.BigIntegerField()
    throttling = models.BigIntegerField()
    stalls = models.BigIntegerField()
    egress = models.BigIntegerField()

    class Meta:
        abstract = True


class RunSummary(Delivered):
    """An ended job that has a workload or epochs. It outlives a deleted job until its totals have been put right."""

    job = models.OneToOneField(Job, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="summary")
    fingerprint = models.BigIntegerField()  # Of all that it was worked out from.
    day = models.DateField(db_index=True)  # On which it ended.
    end = models.DateTimeField()
    succeeded = models.BooleanField()
    resized = models.BooleanField()  # Its attempts held different numbers of chips.
    held_seconds = models.FloatField()  # Its attempts' time, which leaves out the waits between them.
    epochs_kwh = models.FloatField()  # Drawn during the work that was kept.
    power_limit_watts = models.FloatField(null=True)
    compute_cost = models.BigIntegerField()  # All but egress.
    power_cost = models.BigIntegerField()  # Energy and cooling.
    rental_cost = models.BigIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["cohort", "day", "end"], name="run_summary_cohort"),
            models.Index(fields=["cohort", "end"], condition=models.Q(epochs__gt=0), name="run_summary_timed"),
        ]


class RunTotal(Delivered):
    """A cohort's runs that ended in a day, a week, a month or ever. `summaries.totals` says what each sum is."""

    grain = models.PositiveSmallIntegerField()
    start = models.DateField()
    runs = models.BigIntegerField()
    succeeded = models.BigIntegerField()
    progressed = models.BigIntegerField()
    reported = models.BigIntegerField()
    reported_seconds = models.FloatField()
    watched = models.BigIntegerField()
    training_hours = models.FloatField()
    metered_runs = models.BigIntegerField()
    metered_epochs = models.BigIntegerField()
    metered_kwh = models.FloatField()
    lacking = models.SmallIntegerField()
    products = ArrayField(models.FloatField())
    times = models.BinaryField()

    class Meta:
        constraints = [unique("run_total", ("cohort", "grain", "start"))]
        indexes = [models.Index(fields=["grain", "start"], name="run_total_span")]


class Anomaly(models.Model):
    """A day on which a team spent far more than it usually does."""

    day = models.DateField()
    team = models.TextField()
    amount = models.BigIntegerField()
    usual = models.BigIntegerField()
    ordinary_day = models.DateField()  # The latest before it.
    job = models.TextField()  # The one whose cost rose most since then.
    job_amount = models.BigIntegerField()
    component = models.TextField()  # What rose most in that job.

    class Meta:
        constraints = [unique("anomaly", ("day", "team"))]
