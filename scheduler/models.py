"""The queue, what was launched from it, and the limits that admins set on both."""

from functools import cached_property

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from gridcost.accounts.models import Team
from gridcost.fleet.models import Pool
from gridcost.fleet.models.changes import unique
from gridcost.jobs.models import Attempt, Job
from scheduler.backends.engine import Order
from scheduler.planner.decisions import Cause
from scheduler.spec import Spec, Stage


class Submission(models.Model):
    """A job that was given to the dispatcher. Its state and reason are the job's own."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="submission")
    spec = models.TextField()  # As JSON.
    submitted = models.DateTimeField()
    waiting_since = models.DateTimeField()
    not_before = models.DateTimeField(null=True)
    stage = models.PositiveSmallIntegerField(default=0)
    cancelled_by = models.TextField(default="")

    # While it waits, as the latest plan had them. Its rank is stored, as its place would change with each job's start.
    obstacle = models.TextField(db_default="", default="")
    rank = ArrayField(models.FloatField(), null=True)

    @cached_property
    def read(self) -> Spec:
        return Spec.model_validate_json(self.spec)

    @property
    def step(self) -> Stage:
        return self.read.steps[self.stage]


class Promise(models.Model):
    """Chips that the latest plan keeps for a waiting job."""

    submission = models.OneToOneField(Submission, models.CASCADE, primary_key=True, related_name="promise")
    stock = models.TextField()
    hardware = models.TextField()  # As a spec would write it.
    chips = models.PositiveIntegerField()
    places = ArrayField(models.TextField())
    by = models.DateTimeField(null=True)  # Blank: once the jobs that are stopping have gone.


class Launch(models.Model):
    """The dispatcher's side of an attempt. While it is live, its chips are claimed."""

    attempt = models.OneToOneField(Attempt, models.CASCADE, primary_key=True, related_name="launch")
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="launches")
    pool = models.ForeignKey(Pool, models.PROTECT, related_name="launches")
    name = models.TextField(unique=True)
    stage = models.PositiveSmallIntegerField()
    ordered = models.TextField()  # The `Order`, as JSON.
    stock = models.TextField()
    places = ArrayField(models.TextField())  # The hosts or fixed slices over which its chips are evenly spread.
    family = models.TextField()
    reason = models.TextField()
    egress = models.BigIntegerField()  # The part of its hold that does not shrink with its time.
    reach_s = models.FloatField()  # The time that the rest of its hold is for.
    # As they were, so that it can still be followed and stopped if the pool is given to another engine.
    backend = models.TextField()
    settings = models.JSONField()

    created = models.DateTimeField()
    seen = models.DateTimeField(null=True)  # When its engine last spoke of it.
    live = models.BooleanField(default=True)
    stop_cause = models.TextField(choices=[(cause.value, cause.value) for cause in Cause], default="")
    stop_reason = models.TextField(default="")
    stop_sent = models.DateTimeField(null=True)
    warned = models.DateTimeField(null=True)  # From when its program may have known that it must stop.
    logs_url = models.TextField(default="")

    # The latest checkpoint that it wrote.
    checkpoint_uri = models.TextField(default="")
    checkpoint_sha256 = models.TextField(default="")
    checkpoint_epoch = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["submission"], condition=Q(live=True), name="one_live_launch")]
        indexes = [models.Index(fields=["pool"], condition=Q(live=True), name="launch_live")]

    @cached_property
    def order(self) -> Order:
        return Order.model_validate_json(self.ordered)

    def seconds(self, now_s: float) -> float:
        """How long it has run."""
        start, end = self.attempt.start, self.attempt.end
        return max((now_s if self.live else end.timestamp()) - start.timestamp(), 0) if start and end else 0


class Log(models.Model):
    """The end of what an attempt has printed."""

    launch = models.OneToOneField(Launch, models.CASCADE, primary_key=True, related_name="log")
    text = models.TextField(default="")
    read = models.DateTimeField()


class Outage(models.Model):
    """For a while, a pool takes no job of this many chips or more. A blank stock is all of the pool."""

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="outages")
    stock = models.TextField(default="")
    chips = models.PositiveIntegerField(default=0)
    until = models.DateTimeField()
    reason = models.TextField()

    class Meta:
        constraints = [unique("outage", ("pool", "stock", "chips"))]


class Quota(models.Model):
    """The most chips that a team may hold at once: of one model or, if that is blank, of all accelerators."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="quotas")
    model = models.TextField(blank=True, default="")
    chips = models.PositiveIntegerField()

    class Meta:
        constraints = [unique("quota", ("team", "model"))]


class HeatWarning(models.Model):
    """A thermal zone that is on its way to throttling."""

    zone = models.TextField(unique=True)
    reason = models.TextField()
    acted = models.DateTimeField()  # When the cooling system was told, or load was last taken away.
    seen = models.DateTimeField()  # When it was last found hot.


class SimulatedRun(models.Model):
    """The simulated engine's own record. The dispatcher reaches it only through that engine."""

    name = models.TextField(primary_key=True)
    pool = models.TextField()
    ordered = models.TextField()
    start = models.DateTimeField()
    end = models.DateTimeField(db_index=True)  # Known in advance, so that it holds while nothing is running.
    outcome = models.TextField()
    message = models.TextField(default="")
