"""What have we spent? By team, or within a team by project, beside the period before."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.urls import reverse
from django.utils import timezone

from gridcost.ledger.figures import Totals
from gridcost.web.addresses import address
from gridcost.web.columns import Change, Column
from gridcost.web.cost_tables import lines_table
from gridcost.web.lines import Key, Line, abridged, lines
from gridcost.web.periods import Period
from gridcost.web.scope import Scope
from gridcost.web.tables import Table


@dataclass(frozen=True)
class Payers:
    scope: Scope
    group: str
    lines: list[Line]
    compared: Period  # The period up to today, which is not over and so would always look like a fall.
    changes: dict[Key | None, float]  # From the period before that. None has the total's.

    @classmethod
    def of(cls, scope: Scope, most: int | None = None) -> "Payers":
        """Beyond the `most` largest, the rest share a line."""
        group, compared = "project" if "team" in scope.where else "team", _before_today(scope.period)
        ranked, changes = lines(scope, group), {}
        if compared.start < compared.end and scope.during(compared.previous()).is_on_record():
            after = ranked if compared == scope.period else lines(scope.during(compared), group)
            changes = _changes(lines(scope.during(compared.previous()), group), after)
        return cls(scope, group, abridged(scope, ranked, most) if most else ranked, compared, changes)

    @property
    def total(self) -> Totals:
        return Totals.of(line.figures for line in self.lines)

    @property
    def change(self) -> float | None:
        return self.changes.get(None)

    @property
    def compared_scope(self) -> Scope:
        return self.scope.during(self.compared)

    @property
    def against(self) -> str:
        return f"{self.compared.previous()}{'' if self.compared == self.scope.period else ' (whole days)'}"

    def table(self, *details: Column, charted: bool = False, shown: Sequence[str] = ()) -> Table:
        """`details` follow the name."""
        table = lines_table(self.scope, self.group, self.lines, charted=charted, shown=shown)
        name, *quantities, share, cost = table.columns

        def change(line: Line) -> float | None:
            return self.changes.get(None if line is table.total else line.key)

        def page(line: Line) -> str | None:
            if team := team_named_by(line):
                return address(reverse("team", args=[team]), self.scope.period.query)
            return name.link_of(line)

        why = Change("Change", change, lambda line: line.scope.during(self.compared).url("changes"))
        return replace(table, columns=[replace(name, link=page), *details, *quantities, share, why, cost])


def team_named_by(line: Line) -> str:
    return dict(line.key.filters).get("team", "")


def _before_today(period: Period) -> Period:
    return Period(period.start, min(period.end, timezone.localdate()))


def _changes(before: Sequence[Line], after: Sequence[Line]) -> dict[Key | None, float]:
    """What was partly unpriced at either time cannot be compared."""
    was, now = _by_key(before), _by_key(after)
    pairs = ((key, old, now.get(key, Totals())) for key, old in was.items() if old.amount > 0)
    return {key: new.amount / old.amount - 1 for key, old, new in pairs if not (old.unpriced or new.unpriced)}


def _by_key(found: Sequence[Line]) -> dict[Key | None, Totals]:
    return {None: Totals.of(line.figures for line in found), **{line.key: line.figures for line in found}}
