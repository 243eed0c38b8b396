"""Reading the books. `start` is included and `end` is not."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

from django.db.models import Max, Min, Q, QuerySet

from gridcost.chains import Chain
from gridcost.errors import Refused
from gridcost.fleet.models import Change
from gridcost.ledger.figures import Totals
from gridcost.ledger.models import Books, DayTotal, Entry, StaleDay
from gridcost.ledger.spreading import PAYERS, spread
from gridcost.ledger.sums import CostRow as CostRow
from gridcost.ledger.sums import Where as Where
from gridcost.ledger.sums import entries_matching, summed, summed_by_job

GROUPS = ("day", "month", "team", "project", "job", "pool", "site", "vendor", "model", "component", "use")


@dataclass(frozen=True)
class Costs:
    rows: list[CostRow]  # In the order of their keys.
    total: Totals


def costs(
    start: date, end: date, group_by: Sequence[str] = (), where: Where | None = None, *, spread_idle: bool = False
) -> Costs:
    """Costs by any of `GROUPS`. With `spread_idle`, each pool's idle goes to those who used the pool in the period."""
    where = where or {}
    group_by = _checked(group_by, where)
    rows = (spread if spread_idle and {*group_by, *where} & {*PAYERS} else summed)(start, end, group_by, where)
    return Costs(rows, Totals.of(row.figures for row in rows))


def costs_by_job(start: date, end: date, group_by: Sequence[str], where: Where) -> Chain[CostRow]:
    """The rows of `costs` where `job` is among the groups, to be read a page at a time."""
    return summed_by_job(start, end, _checked(group_by, where), where)


def entries(start: date, end: date, where: Where | None = None) -> QuerySet[Entry]:
    """The entries behind a figure. `where` may also name their `host` or `attempt_id`."""
    return entries_matching(start, end, where or {}).order_by("day", "team", "id")


def days_with_cost() -> tuple[date, date] | None:
    """The first and the last."""
    first, last = DayTotal.objects.aggregate(Min("day"), Max("day")).values()
    return (first, last) if first else None


def priced_until() -> datetime | None:
    return Books.objects.values_list("priced_until", flat=True).first()


def pricing_pending(before: date) -> bool:
    """Whether figures for days before `before` are still being worked out. Today's always are."""
    noted = Change.objects.filter(Q(start=None) | Q(start__date__lt=before))
    return StaleDay.objects.filter(day__lt=before).exists() or noted.exists()


def _checked(group_by: Sequence[str], where: Where) -> list[str]:
    if unknown := [name for name in (*group_by, *where) if name not in GROUPS]:
        raise Refused(f"Costs cannot be grouped by {unknown[0]!r}. The groups are {', '.join(GROUPS)}.")
    return list(dict.fromkeys(group_by))
