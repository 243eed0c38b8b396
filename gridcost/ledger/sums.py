"""Sums of the ledger, each read from the fewest rows that give it exactly. `start` is included and `end` is not."""

from collections.abc import Iterator, Mapping, Sequence, Set
from datetime import date
from functools import partial
from typing import Any, NamedTuple

from django.db.models import CharField, F, Func, Q, QuerySet, Sum, Value

from gridcost.chains import Chain
from gridcost.clock import month_of, next_month
from gridcost.ledger.cuts import Cut, cut_for
from gridcost.ledger.figures import FIGURES, MEASURES, Totals, Use
from gridcost.ledger.models import Entry, hashed
from gridcost.storage import binary_rows, plain_rows

# Group to value. "" is a value too: the rows with no team, say. A day is a date, and a month is "YYYY-MM".
Where = Mapping[str, Any]

_MONTH = Func(F("day"), Value("YYYY-MM"), function="to_char", output_field=CharField())
# Totals do not know jobs. What has no job is all that has another use.
_IN_TOTALS = {"month": "to_char(day::timestamp, 'YYYY-MM')", "job": f"CASE WHEN use <> '{Use.JOB}' THEN '' END"}


class CostRow(NamedTuple):
    keys: dict[str, Any]
    figures: Totals


def summed(start: date, end: date, group_by: Sequence[str], where: Where) -> list[CostRow]:
    """In the order of their keys."""
    if where.get("job") or ("job" in group_by and "job" not in where):
        rows = list(entry_sums(entries_matching(start, end, where), group_by))
    else:
        rows = _total_sums(start, end, group_by, where)
    return [cost_row(group_by, row) for row in sorted(rows) if row[-1] is not None]


def summed_by_job(start: date, end: date, group_by: Sequence[str], where: Where) -> Chain[CostRow]:
    """In the order of their keys, of which `job` is one. There may be millions."""
    found, row_of = entries_matching(start, end, where), partial(cost_row, group_by)
    if group_by[0] != "job" or "job" in where:
        return Chain([entry_sums(found, group_by).order_by(*group_by)], row_of, plain_rows)
    # The index of jobs has them in order, with their team's hash, and leaves out what has none.
    if "team" in where:
        found = found.alias(team_hash=hashed("team")).filter(team_hash=hashed(Value(where["team"])))
    jobless = sorted(_total_sums(start, end, group_by, {**where, "job": ""}))
    return Chain([jobless, entry_sums(found.exclude(job=""), group_by).order_by(*group_by)], row_of, plain_rows)


def entries_matching(start: date, end: date, where: Where) -> QuerySet[Entry]:
    found = Entry.objects.alias(month=_MONTH).filter(day__gte=start, day__lt=end, **where)
    # Saying so lets PostgreSQL use the index of jobs, which leaves idle out.
    if where.get("job"):
        return found.filter(~Q(job=""))
    # Likewise for the index of teams.
    return found.filter(team="") if where.get("use") == Use.IDLE else found


def entry_sums(found: QuerySet[Entry], group_by: Sequence[str]) -> QuerySet[Any, Any]:
    rows = found.annotate(month=_MONTH, everything=Value(1)).values_list(*group_by or ["everything"])
    return rows.annotate(*(Sum(name) for name in FIGURES))


def cost_row(group_by: Sequence[str], row: Sequence[Any]) -> CostRow:
    """From the groups' values, followed by the sums."""
    return CostRow(dict(zip(group_by, row, strict=False)), Totals(int(row[-len(FIGURES)]), *row[-len(MEASURES) :]))


def _total_sums(start: date, end: date, group_by: Sequence[str], where: Where) -> list[tuple[Any, ...]]:
    """A `job` among the groups must be among the filters too, and blank."""
    names = {"use" if name == "job" else name for name in (*group_by, *where)}
    columns = ", ".join([*sorted({"day", *names} - {"month"}), *FIGURES])
    sources = list(_sources(start, end, names))
    rows = " UNION ALL ".join(f"SELECT {columns} FROM {_table(cut)} day >= %s AND day < %s" for cut, _, _ in sources)
    keys = [_column(name) for name in group_by]
    filters = ["true", *(f"{_column(name)} = %s" for name in where)]
    return list(
        binary_rows(
            f"""SELECT {", ".join([*keys, *(f"sum({name})" for name in FIGURES)])} FROM ({rows}) totals
            WHERE {" AND ".join(filters)} GROUP BY {", ".join(keys) or "()"}""",
            [*(day for _, *span in sources for day in span), *where.values()],
        )
    )


def _sources(start: date, end: date, names: Set[str]) -> Iterator[tuple[Cut | None, date, date]]:
    """Whole months, and the days around them, each from the coarsest cut that will do."""
    by_day, by_month = (cut_for(grain, names - {"day", "month"}) for grain in ("day", "month"))
    first = start if start.day == 1 or month_of(end) <= start else next_month(start)
    if "day" in names or month_of(end) <= first:
        yield by_day, start, end
    else:
        yield from ((by_day, start, first), (by_month, first, month_of(end)), (by_day, month_of(end), end))


def _table(cut: Cut | None) -> str:
    return f"ledger_rollup WHERE cut = '{cut.name}' AND" if cut else "ledger_daytotal WHERE"


def _column(name: str) -> str:
    return _IN_TOTALS.get(name, name)
