"""The coarser sums of the day totals that the ledger keeps, so that a long period is read from few rows."""

from collections.abc import Set
from typing import NamedTuple

PAYER = ("team", "project")
HARDWARE = ("pool", "site", "vendor", "model")
NAMES = (*PAYER, *HARDWARE, "component", "use")


class Cut(NamedTuple):
    """Sums by `grain`, a day or a month, and by `names`. The other names are blank in its rows."""

    name: str
    grain: str
    names: tuple[str, ...]


MONTHS = Cut("months", "month", NAMES)
PAYER_DAYS = Cut("payers", "day", (*PAYER, "use"))
DAY_CUTS = (PAYER_DAYS, Cut("hardware", "day", (*HARDWARE, "component", "use")))


def day_cut(names: Set[str]) -> Cut | None:
    """The one that tells all these names apart, if any does."""
    return next((cut for cut in DAY_CUTS if names <= {*cut.names}), None)
