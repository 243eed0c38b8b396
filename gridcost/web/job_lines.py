"""Costs by job, of which a period may have millions."""

from dataclasses import replace
from operator import sub

from gridcost.ledger.dearest import dearest_jobs
from gridcost.ledger.figures import DUST, Totals, Use
from gridcost.ledger.selectors import CostRow, costs_by_job
from gridcost.web.cost_tables import lines_table
from gridcost.web.lines import Key, Line, key_of, lines
from gridcost.web.scope import Scope
from gridcost.web.tables import Table

MOST_JOBS = 200


def job_lines_table(scope: Scope) -> Table:
    """The dearest jobs, a line for all the others, and what had no job. Its download has every job."""

    def line(row: CostRow) -> Line:
        key = key_of("job", row)
        return Line(key, row.figures, scope.narrowed(**dict(key.filters)))

    uses = {keys["use"]: figures for keys, figures in scope.costs("use").rows}
    of_jobs = uses.pop(Use.JOB, Totals())
    dearest = dearest_jobs(*scope.period, scope.where, MOST_JOBS + 1)
    ranked = [line(row) for row in dearest[:MOST_JOBS]]
    if dearest[MOST_JOBS:]:
        rest = _less(of_jobs, Totals.of(each.figures for each in ranked))
        ranked.append(Line(Key("All other jobs", ()), rest, scope))
    ranked += lines(scope, "job", [CostRow({"job": "", "use": use}, figures) for use, figures in uses.items()])
    table = lines_table(scope, "job", ranked, charted=False)
    if not dearest[MOST_JOBS:]:
        return table
    return replace(table, unabridged=lambda: costs_by_job(*scope.period, ["job", "use"], scope.where).map(line))


def _less(whole: Totals, part: Totals) -> Totals:
    """Sums in another order differ in their last digits, which is no quantity."""
    pairs = list(zip(whole, part, strict=True))
    return Totals(sub(*pairs[0]), *(a - b if abs(a - b) > DUST * abs(a) else 0 for a, b in pairs[1:]))
