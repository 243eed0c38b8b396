"""How the ledger learns that something it priced has changed."""

from datetime import datetime
from typing import Any, ClassVar, Self, TypeAlias

from django.db import models

# A blank start is "since always", and a blank end "for good".
Interval: TypeAlias = tuple[datetime | None, datetime | None]

# Wide enough for a price per kWh and for a purchase in yen.
EXACT: dict[str, Any] = {"max_digits": 28, "decimal_places": 12}


class Change(models.Model):
    """An interval whose cost may have changed. It is written with the change itself, and the ledger takes it."""

    start = models.DateTimeField(null=True)
    end = models.DateTimeField(null=True)


class PriceInput(models.Model):
    """A row that the ledger prices from. `fleet.services.rows_save` writes these."""

    KEY: ClassVar[tuple[str, ...]]
    # Fields that GridCost keeps itself, which a new version of the row leaves as they are.
    KEPT: ClassVar[tuple[str, ...]] = ()

    # Fields on which no cost depends.
    UNPRICED: ClassVar[frozenset[str]] = frozenset()

    class Meta:
        abstract = True

    @property
    def is_only_named(self) -> bool:
        """Whether it came into being because something else named it, and has never been described."""
        return False

    def reach(self) -> Interval | None:
        """The time whose cost depends on this row, if any."""
        return None, None

    def reach_from(self, before: Self | None) -> list[Interval | None]:
        """The time whose cost may change when this row is added, or replaces that one."""
        if before is None:
            return [self.reach()]
        return [before.reach(), self.reach()] if self.differences(before) else []

    def differences(self, other: Self) -> set[str]:
        """Of the fields that may bear on a cost."""
        names = {field.attname for field in self._meta.concrete_fields} - self.UNPRICED
        return {name for name in names if getattr(self, name) != getattr(other, name)}


def from_the_first(*moments: datetime | None) -> Interval | None:
    """For good. A blank moment is one that never comes."""
    return (min(known), None) if (known := [moment for moment in moments if moment]) else None


def unique(name: str, key: tuple[str, ...]) -> models.UniqueConstraint:
    return models.UniqueConstraint(fields=key, name=f"{name}_key", nulls_distinct=False)


def ends_after_start(name: str) -> models.CheckConstraint:
    return models.CheckConstraint(
        condition=models.Q(end__gt=models.F("start")),
        name=f"{name}_ends_after_start",
        violation_error_message="Its end must be after its start.",
    )
