"""The organisation that the books are kept for."""

from zoneinfo import ZoneInfo

from django.db import models


class Organisation(models.Model):
    """The one row that says in which currency the books are kept, and by which clock their days run."""

    currency = models.CharField(max_length=3, default="USD")
    timezone = models.TextField(default="UTC")
    settled = models.BooleanField(default=False)  # A month has been closed under these settings.
    sample_since = models.DateField(null=True)  # The day on which `up --demo` filled it with sample data, if it did.

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="organisation_is_single")]

    @classmethod
    def current(cls) -> "Organisation":
        return cls.objects.first() or cls(id=1)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)
