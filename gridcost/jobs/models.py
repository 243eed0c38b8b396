"""Jobs, their attempts, what those held, and their progress."""

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex, OpClass
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Upper

from gridcost.accounts.models.teams import Team
from gridcost.clock import LONGEST_MONTH
from gridcost.fleet.models import Host, Pool, PriceInput, Site, Terms
from gridcost.fleet.models.changes import Interval, unique


class State(models.TextChoices):
    QUEUED = "queued"
    STARTING = "starting"
    RUNNING = "running"
    STOPPING = "stopping"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"


ENDED = (State.SUCCEEDED, State.FAILED, State.CANCELLED)
LIVE = tuple(state for state in State if state not in ENDED)
# The reasons for which an attempt is ended early through no fault or wish of its own, so that its job may go on.
INTERRUPTIONS = ("budget", "preempted", "moved", "idle", "heat", "no capacity")


class Source(models.IntegerChoices):
    """Who described an attempt. Where two disagree, the higher stands."""

    CLIENT = 0  # The training code itself. It tells when it ran, and never what it held, so it is never charged.
    LABELS = 1
    FILE = 2
    ENGINE = 3
    DISPATCHER = 4


class Job(models.Model):
    name = models.TextField(unique=True)
    team = models.ForeignKey(
        Team, models.PROTECT, null=True, related_name="jobs", db_index=False
    )  # Labels may name none.
    project = models.TextField(blank=True, default="")
    user = models.TextField(blank=True, default="")
    workload = models.TextField(blank=True, default="")
    precision = models.TextField(blank=True, default="")
    state = models.TextField(choices=State)
    reason = models.TextField(blank=True, default="")
    # From its first attempt's start to its last attempt's end, which is blank until the job has ended.
    start = models.DateTimeField(null=True, blank=True, db_index=True)
    end = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [
            *(models.Index(fields=[name, "start"], name=f"job_{name}") for name in ("team", "workload", "state")),
            *(models.Index(fields=[name], name=f"job_{name}") for name in ("project", "user", "end")),
            models.Index(fields=["team", "workload", "start"], condition=~Q(workload=""), name="job_team_workload"),
            models.Index(fields=["team", "name"], name="job_team_name"),
            # Without it, a join on the ids of the few that have not ended may be planned to walk through all.
            models.Index(fields=["id"], include=["state", "team"], condition=Q(state__in=LIVE), name="job_live"),
            GinIndex(OpClass(Upper("name"), "gin_trgm_ops"), name="job_name_parts"),  # For `name__icontains`.
        ]


class Attempt(models.Model):
    """One run of a job. It is charged from `start` to `end`: while it runs, that is the last evidence of it."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="attempts")
    source = models.PositiveSmallIntegerField(choices=Source)
    # What the engine calls it, by which the sources' descriptions are merged.
    cluster = models.TextField(blank=True, default="")
    engine_id = models.TextField(db_index=True)
    restart = models.PositiveIntegerField(null=True, blank=True)

    state = models.TextField(choices=State)
    reason = models.TextField(blank=True, default="")  # Such as "preempted" or "timeout".
    start = models.DateTimeField(null=True, blank=True)
    end = models.DateTimeField(null=True, blank=True, db_index=True)
    pool = models.ForeignKey(Pool, models.PROTECT, null=True, blank=True, related_name="attempts")
    model = models.TextField(blank=True, default="")  # Blank: its host's, or its pool's only one.
    terms = models.TextField(choices=Terms, blank=True, default="")

    class Meta:
        indexes = [models.Index(fields=["state"], condition=~Q(state__in=ENDED), name="attempt_live")]
        constraints = [
            models.CheckConstraint(
                name="attempt_has_both_times_or_neither",
                condition=Q(start=None, end=None) | Q(start__isnull=False, end__isnull=False, end__gte=F("start")),
            )
        ]

    @property
    def outcome(self) -> str:
        """Its state, as people are told it: nobody cancelled an attempt that was interrupted."""
        return "stopped" if self.state == State.CANCELLED and self.reason in INTERRUPTIONS else self.state


class Holding(models.Model):
    """What an attempt held on one host or, with no host, somewhere in its pool."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="holdings")
    host = models.ForeignKey(Host, models.PROTECT, null=True, blank=True, related_name="holdings")
    chips = models.FloatField(default=0)  # A MIG instance is its compute slices over 7.
    cores = models.FloatField(default=0)  # Paid for only when there are no chips.
    devices = ArrayField(models.PositiveSmallIntegerField(), default=list, blank=True)  # Indexes on the host.


class Epoch(PriceInput):
    """One pass of a job over its data. An epoch that is run again after a restart has a row for each run.

    A job without epochs has an `interval` of its steps in each row, whose `number` is that of its first step.
    """

    KEY = ("job_id", "number", "start")

    job = models.ForeignKey(Job, models.CASCADE, related_name="epochs")
    number = models.PositiveIntegerField()
    start = models.DateTimeField()
    end = models.DateTimeField(null=True, blank=True)  # Blank: it has not finished.
    steps = models.PositiveBigIntegerField(null=True, blank=True)
    samples = models.PositiveBigIntegerField(null=True, blank=True)
    tokens = models.PositiveBigIntegerField(null=True, blank=True)
    loss = models.FloatField(null=True, blank=True)
    interpolated = models.BooleanField(default=False)  # Its times are an even split of a block of epochs.
    interval = models.BooleanField(default=False)
    transfer_seconds = models.FloatField(null=True, blank=True)  # For which the program says that it waited for data.

    class Meta:
        constraints = [
            unique("epoch", ("job", "number", "start")),
            models.CheckConstraint(condition=Q(end__gte=F("start")), name="epoch_ends_after_start"),
        ]

    def reach(self) -> None:
        """An epoch reaches to the end of its attempt, which `jobs.services.epochs_save` looks up."""


class Egress(PriceInput):
    """Bytes that left a site for a class of destination."""

    KEY = ("time", "site_id", "destination", "job")

    time = models.DateTimeField()
    site = models.ForeignKey(Site, models.PROTECT, related_name="egress")
    destination = models.TextField()
    job = models.TextField(blank=True, default="", db_index=True)  # By name, since the job may be imported later.
    bytes = models.PositiveBigIntegerField()

    class Meta:
        constraints = [unique("egress", ("time", "site", "destination", "job"))]

    def reach(self) -> Interval:
        # These bytes move the rest of their month through the tiers.
        return self.time, self.time + LONGEST_MONTH


class Measurement(PriceInput):
    """A workload's speed on a model, measured elsewhere. It feeds curves and quotes, and never the ledger."""

    KEY = ("workload", "model", "power_limit_watts", "batch_size", "chips", "variant")

    workload = models.TextField()
    model = models.TextField()
    power_limit_watts = models.FloatField(null=True, blank=True)
    batch_size = models.PositiveIntegerField(null=True, blank=True)
    chips = models.PositiveIntegerField(default=1)
    variant = models.TextField(blank=True, default="")
    seconds_per_epoch = models.FloatField()
    average_watts = models.FloatField(null=True, blank=True)

    class Meta:
        constraints = [
            unique("measurement", ("workload", "model", "power_limit_watts", "batch_size", "chips", "variant"))
        ]

    def reach(self) -> None:
        return None
