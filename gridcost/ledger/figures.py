"""An amount with the quantities behind it, as a value that can be summed."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class Use(StrEnum):
    JOB = "job"
    IDLE = "idle"
    UNATTRIBUTED = "unattributed"
    ADJUSTMENT = "adjustment"


class Totals(NamedTuple):
    """The fields of `models.Figures`."""

    amount: int = 0
    chip_hours: float = 0
    core_hours: float = 0
    measured_kwh: float = 0
    estimated_kwh: float = 0
    carbon_kg: float = 0
    egress_gib: float = 0
    unpriced_chip_hours: float = 0
    unpriced_kwh: float = 0
    unpriced_gib: float = 0
    unmetered_chip_hours: float = 0
    no_carbon_kwh: float = 0

    @classmethod
    def of(cls, parts: Iterable["Totals"]) -> "Totals":
        """Their sum."""
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def kwh(self) -> float:
        return self.measured_kwh + self.estimated_kwh

    @property
    def unpriced(self) -> bool:
        return max(self.unpriced_chip_hours, self.unpriced_kwh, self.unpriced_gib) > DUST

    @property
    def known_amount(self) -> int | None:
        """None where nothing has a price, which is not the same as costing nothing."""
        return None if self.unpriced and not self.amount else self.amount


FIGURES = Totals._fields
MEASURES = FIGURES[1:]
# What a correction leaves of a quantity that it takes back.
DUST = 1e-9
