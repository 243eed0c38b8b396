"""What is wasted? Capacity that no job held, and the parts of runs that gave nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Min

from gridcost.accounts.models import Team
from gridcost.analytics.models import SavingsReport
from gridcost.analytics.parts import PARTS
from gridcost.analytics.workloads import Parts
from gridcost.ledger.figures import Totals, Use
from gridcost.money import MICROS, round_together
from gridcost.storage import is_among
from gridcost.web.columns import Money, Share, Text
from gridcost.web.decisions.evidence import evidence_url
from gridcost.web.formats import money_rounded
from gridcost.web.lines import Line
from gridcost.web.periods import Period
from gridcost.web.scope import Scope
from gridcost.web.tables import Table

FRUITLESS = ("lost", "throttling", "stalls")


class Cause(NamedTuple):
    name: str
    amount: int
    url: str = ""


@dataclass(frozen=True)
class Waste:
    causes: list[Cause]  # Those that are known, largest first.
    spent: Totals
    examined: float | None  # The share of the jobs' cost that has epochs, without which a run's waste is unknown.

    @property
    def amount(self) -> int | None:
        return sum(cause.amount for cause in self.causes) if self.causes else None

    @property
    def share(self) -> float | None:
        return None if self.amount is None else self._share(self.amount)

    def table(self) -> Table:
        columns = [
            Text("Cause", "name", lambda cause: cause.url),
            Share("Of the spend", lambda cause: self._share(cause.amount)),
            Money("Cost", "amount"),
        ]
        found = [cause for cause in self.causes if cause.amount]
        empty = "Nothing was wasted." if self.causes else "Waste within a run shows once it has ended, with its epochs."
        return Table("waste", columns, found, Cause("Total", self.amount or 0), empty)

    def _share(self, amount: int) -> float | None:
        return amount / self.spent.amount if self.spent.amount > 0 else None


def waste_of(scope: Scope, team: Team | None, parts: Parts, payers: Sequence[Line], currency: str) -> Waste:
    """Idle belongs to no team. It is taken from `payers` as their table rounds it, so that the two agree."""
    spent = Totals.of(line.figures for line in payers)
    rounded, places = money_rounded([line.figures.amount for line in payers], spent.amount, currency)
    lost = round_together([parts.amounts[part] for part in FRUITLESS], MICROS // 10**places) if parts.covered else []
    causes = [
        Cause(PARTS[part], amount, f"{scope.url('workloads')}#parts")
        for part, amount in zip(FRUITLESS, lost, strict=False)
    ]
    if team is None and spent.amount:
        idle = sum(
            amount for line, amount in zip(payers, rounded, strict=True) if ("use", Use.IDLE) in line.key.filters
        )
        causes.append(Cause("Idle capacity", idle, scope.url("costs", use=Use.IDLE, by="pool")))
    return Waste(sorted(causes, key=lambda cause: -cause.amount), spent, parts.share)


def savings_table(report: SavingsReport, most: int, more: str) -> Table:
    """The largest finding of each kind, so that one kind does not fill the table."""
    first = report.savings.filter(headline=True, overlaps="").values("kind").annotate(first=Min("pk")).values("first")
    counted = report.savings.filter(is_among("pk", first)).order_by("kind")
    columns = [
        Text("Kind", lambda each: each.kind.capitalize()),
        Text("Largest case", "subject", lambda each: evidence_url(each, Period(report.start, report.end))),
        Money("All cases", lambda each: report.by_kind[each.kind]),
    ]
    largest = sorted(counted, key=lambda each: -report.by_kind[each.kind])
    return Table("savings", columns, largest, empty="No saving was found.", page_size=most, more=more)
