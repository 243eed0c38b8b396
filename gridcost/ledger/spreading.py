"""Idle, shared among those who used its pool. It is a view of the books, and is never posted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from gridcost.errors import Refused
from gridcost.ledger.figures import MEASURES, Totals, Use
from gridcost.ledger.models import JobTotal
from gridcost.ledger.sums import CostRow, Where, summed
from gridcost.money import split

PAYERS = ("team", "project", "job")
MOST_JOBS = 1_000_000  # Each job's share depends on all the others, so all are held at once.


def spread(start: date, end: date, group_by: Sequence[str], where: Where) -> list[CostRow]:
    payer = [name for name in PAYERS if name in (*group_by, *where)]
    if "job" in payer and JobTotal.objects.filter(last_day__gte=start, first_day__lt=end)[MOST_JOBS:].exists():
        raise Refused(f"Idle can be spread over {MOST_JOBS:,} jobs at most. Choose a shorter period.")
    return _regrouped(_parts(start, end, group_by, where, payer), group_by)


def _parts(start: date, end: date, group_by: Sequence[str], where: Where, payer: Sequence[str]) -> Iterator[CostRow]:
    """Idle is shared by what each payer's jobs cost in the pool. In a pool that nobody used it stays idle."""
    users: dict[str, list[CostRow]] = defaultdict(list)
    for user in summed(start, end, ["pool", *payer], {"use": Use.JOB}):
        if user.figures.amount > 0:
            users[user.keys.pop("pool")].append(user)
    groups = list(dict.fromkeys([*group_by, *payer, "pool", "use"]))
    for row in summed(start, end, groups, {name: value for name, value in where.items() if name not in payer}):
        is_spread = row.keys["use"] == Use.IDLE and row.keys["pool"] in users
        for part in _shared(row, users[row.keys["pool"]]) if is_spread else [row]:
            if all(part.keys[name] == where[name] for name in payer if name in where):
                yield part


def _shared(idle: CostRow, users: Sequence[CostRow]) -> Iterator[CostRow]:
    weights = [user.figures.amount for user in users]
    whole = sum(weights)
    for user, amount in zip(users, split(idle.figures.amount, weights), strict=True):
        measures = (getattr(idle.figures, name) * user.figures.amount / whole for name in MEASURES)
        yield CostRow(idle.keys | user.keys, Totals(amount, *measures))


def _regrouped(rows: Iterable[CostRow], group_by: Sequence[str]) -> list[CostRow]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row.keys[name] for name in group_by)].append(row.figures)
    return [CostRow(dict(zip(group_by, keys, strict=True)), Totals.of(found)) for keys, found in sorted(groups.items())]
