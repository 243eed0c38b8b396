"""The admin's additions to the device catalogue."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from gridcost.fleet.models.changes import PriceInput


class DeviceModel(PriceInput):
    """A kind of chip. Every figure is per chip, and blank where unknown. A saved row replaces the shipped one."""

    KEY = ("name",)
    UNPRICED = frozenset(
        {"title", "aliases", "memory_gb", "memory_gb_per_second", "interconnect", "interconnect_gb_per_second"}
        | {"tflops", "max_celsius", "lead_time_weeks", "basis"}
    )

    class Kind(models.TextChoices):
        GPU = "gpu", "GPU"
        TPU = "tpu", "TPU"
        CPU = "cpu", "CPU"

    name = models.TextField(unique=True, help_text="The short name that tables and job specs use.")
    title = models.TextField(blank=True, default="")
    maker = models.TextField(blank=True, default="")
    kind = models.TextField(choices=Kind, default=Kind.GPU)
    aliases = ArrayField(
        models.TextField(),
        default=list,
        blank=True,
        help_text="An exporter's name means this model if it has all the words of one of these.",
    )
    memory_gb = models.FloatField(null=True, blank=True)
    memory_gb_per_second = models.FloatField(null=True, blank=True)
    interconnect = models.TextField(blank=True, default="")
    interconnect_gb_per_second = models.FloatField(null=True, blank=True, help_text="Both directions together.")
    tflops = models.JSONField(default=dict, blank=True, help_text="Dense peak throughput by precision.")
    idle_watts = models.FloatField(null=True, blank=True)
    peak_watts = models.FloatField(null=True, blank=True)
    base_watts_per_chip = models.FloatField(null=True, blank=True, help_text="The host's own draw, over its chips.")
    max_celsius = models.FloatField(null=True, blank=True, help_text="Where throttling starts.")
    lead_time_weeks = models.FloatField(null=True, blank=True)
    basis = models.TextField(blank=True, default="", help_text="Where the figures come from, and how firm they are.")
