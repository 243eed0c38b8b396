"""Savings as they stood when they were last looked for."""

from django.db import models

from gridcost.accounts.models import Team


class SyncCount(models.Model):
    """The one row that counts imports and syncs. A report that began before the latest is out of date."""

    count = models.BigIntegerField()

    @classmethod
    def current(cls) -> int:
        return cls.objects.values_list("count", flat=True).first() or 0


class SavingsReport(models.Model):
    """With no `worked_out_at` it is a request for one. Readers only ever add rows, so they never clash."""

    start = models.DateField()
    end = models.DateField()
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="+")
    worked_out_at = models.DateTimeField(null=True)
    syncs = models.BigIntegerField(null=True)  # `SyncCount`, in the snapshot that it was worked out from.
    rests_until = models.DateTimeField(null=True)  # The worker leaves it until then, however old it is.
    # Over all that was found, listed or not.
    found = models.PositiveIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    cash = models.BigIntegerField(default=0)
    assumed = models.BigIntegerField(default=0)
    by_kind = models.JSONField(default=dict)

    def largest(self, count: int) -> "list[Saving]":
        """Of the headlines that are in the total."""
        return list(self.savings.filter(headline=True, overlaps="")[:count])


class Saving(models.Model):
    """A stored `savings.findings.Finding`."""

    report = models.ForeignKey(SavingsReport, models.CASCADE, related_name="savings")
    headline = models.BooleanField()  # Findings are listed twice: one by one, and with those of a theme as one.
    kind = models.TextField()
    subject = models.TextField()
    amount = models.BigIntegerField()
    cash = models.BigIntegerField()
    evidence = models.TextField()
    measured = models.BooleanField()
    job = models.TextField()
    team = models.TextField()
    workload = models.TextField()
    entries = models.JSONField()
    theme = models.TextField()
    overlaps = models.TextField()

    class Meta:
        ordering = ["pk"]  # They are stored largest first.
