"""The jobs that cost most in a period, exactly, without summing every job's entries.

A job's total says the most that it can have cost in any period. So jobs are tried in that order, and summed from their
entries, until none that is left could overtake those found.
"""

from datetime import date

from django.db.models import QuerySet

from gridcost.ledger.cuts import HARDWARE, PAYER
from gridcost.ledger.figures import Use
from gridcost.ledger.model.charges import Component
from gridcost.ledger.models import BEFORE_EGRESS, WHOLE, Entry, UnknownJob
from gridcost.ledger.sums import CostRow, Where, cost_row, entries_matching, entry_sums, summed
from gridcost.storage import rows_of

_DEPTHS = (1, 8, 64)  # How many jobs are tried for each that is wanted, before all are summed after all.
# Jobs' names, and the most that each may have cost. The first N jobs are in the first N groups.
_LIKELIEST = """
    WITH groups AS (
        SELECT id FROM ledger_jobgroup
        WHERE part = %(part)s AND last_day >= %(start)s AND first_day < %(end)s AND names @> %(names)s
        ORDER BY ceiling DESC LIMIT %(count)s
    ), first AS (
        SELECT job, ceiling FROM ledger_jobgroupmembers, unnest(jobs, ceilings) AS each (job, ceiling)
        WHERE group_id = ANY(ARRAY(SELECT id FROM groups)) ORDER BY ceiling DESC LIMIT %(count)s
    )
    SELECT (SELECT name FROM jobs_job WHERE id = job), ceiling FROM first ORDER BY ceiling DESC
"""


def dearest_jobs(start: date, end: date, where: Where, count: int) -> list[CostRow]:
    """The dearest first. Which of the jobs that tie for last place are given is not defined."""
    if where.get("use", Use.JOB) != Use.JOB or where.get("job") == "":
        return []
    found = entries_matching(start, end, where).exclude(job="")
    if "job" not in where:
        unknown = list(UnknownJob.objects.filter(last_day__gte=start, first_day__lt=end).values_list("name", flat=True))
        names = [where[name] for name in (*PAYER, *HARDWARE) if name in where]
        asked = {"start": start, "end": end, "names": names, "part": _part(start, end, where)}
        for depth in _DEPTHS:
            tried = rows_of(_LIKELIEST, asked | {"count": depth * count + 1})
            rows = _dearest(found.filter(job__among=[*(name for name, _ in tried), *unknown]), count)
            if len(tried) <= depth * count or (len(rows) == count and rows[-1].figures.amount >= tried[-1][1]):
                return rows
    return _dearest(found, count)


def _part(start: date, end: date, where: Where) -> str:
    """The least part of a job's cost that holds all that can match. Egress, for one, is in no pool."""
    if "component" in where or not where.keys() & HARDWARE:
        return str(where.get("component", WHOLE))
    matching = [keys["component"] for keys, _ in summed(start, end, ["component"], {**where, "use": Use.JOB})]
    return matching[0] if len(matching) == 1 else WHOLE if Component.EGRESS in matching else BEFORE_EGRESS


def _dearest(found: QuerySet[Entry], count: int) -> list[CostRow]:
    return [cost_row(["job"], row) for row in entry_sums(found, ["job"]).order_by("-amount__sum", "job")[:count]]
