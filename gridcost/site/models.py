"""What GridCost keeps about its own running."""

from django.db import models


class Heartbeat(models.Model):
    """When a process last did its work on one machine: for a worker, the work of one timer."""

    process = models.TextField()
    timer = models.TextField()
    machine = models.TextField()
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["process", "timer", "machine"], name="heartbeat_key")]


class Retention(models.Model):
    """For how long an admin has chosen to keep one kind of row. It is no variable, which one start could forget."""

    kind = models.TextField(primary_key=True)
    days = models.PositiveIntegerField()


class Spared(models.Model):
    """An attempt that was launched after the restored backup was taken. It is real work, and no orphan."""

    name = models.TextField(primary_key=True)
