"""Entries in the order of their amounts, without reading all those of the period.

Each day total knows the largest and the smallest of its entries. So the first N entries are among those of the first N
day totals, if ties are broken in the same way for both.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from gridcost.ledger.cuts import NAMES
from gridcost.ledger.models import DayTotal, Entry
from gridcost.ledger.sums import Where, entries_matching

_KEY = ("day", *NAMES)
# The hashes are equal whenever the names are. Saying so lets PostgreSQL use the whole of the index `entry_total`.
_ENTRIES = f"""
    SELECT entry.* FROM ({{totals}}) total, LATERAL (
        SELECT * FROM ledger_entry WHERE {" AND ".join(f"{name} = total.{name}" for name in _KEY)}
            AND hashtext(project || pool) = hashtext(total.project || total.pool)
        ORDER BY amount {{direction}}, id LIMIT %s
    ) entry
    ORDER BY amount {{direction}}, {", ".join(_KEY)}, id LIMIT %s OFFSET %s
"""


@dataclass(frozen=True)
class ByAmount:
    """`where` may name any of `NAMES`."""

    start: date
    end: date
    where: Where
    descending: bool

    def __getitem__(self, wanted: slice) -> list[Entry]:
        totals = DayTotal.objects.filter(day__gte=self.start, day__lt=self.end, **self.where)
        first = totals.order_by("-largest" if self.descending else "smallest", *_KEY).values(*_KEY)[: wanted.stop]
        query, parameters = first.query.sql_with_params()
        query = _ENTRIES.format(totals=query, direction="DESC" if self.descending else "ASC")
        return list(Entry.objects.raw(query, [*parameters, wanted.stop, wanted.stop - wanted.start, wanted.start]))

    def __iter__(self) -> Iterator[Entry]:
        found = entries_matching(self.start, self.end, self.where)
        return found.order_by("-amount" if self.descending else "amount", *_KEY, "id").iterator(2000)
