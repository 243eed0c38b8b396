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


_BY_PAYER, _BY_HARDWARE = (*PAYER, "use"), (*HARDWARE, "component", "use")
DAYS = Cut("days", "day", ("use",))
TEAM_DAYS = Cut("teams", "day", ("team", "use"))
PAYER_DAYS = Cut("payers", "day", _BY_PAYER)
CUTS = (
    DAYS,
    TEAM_DAYS,
    PAYER_DAYS,
    Cut("hardware", "day", _BY_HARDWARE),
    Cut("payers in pools", "day", (*_BY_PAYER, "pool")),
    Cut("payer months", "month", _BY_PAYER),
    Cut("hardware months", "month", _BY_HARDWARE),
    Cut("payer months in pools", "month", (*_BY_PAYER, "pool")),
    Cut("months", "month", NAMES),
)


def cut_for(grain: str, names: Set[str]) -> Cut | None:
    """The coarsest that tells all these names apart, if any does."""
    return next((cut for cut in CUTS if cut.grain == grain and names <= {*cut.names}), None)
