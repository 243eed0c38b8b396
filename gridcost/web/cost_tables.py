"""The tables of costs and of jobs that several pages show."""

from collections.abc import Callable, Sequence
from typing import Any

from django.urls import reverse
from django.utils import timezone

from gridcost.accounts.roles import Actor
from gridcost.jobs.models import Job
from gridcost.ledger.figures import Totals
from gridcost.web import periods
from gridcost.web.addresses import address
from gridcost.web.columns import Column, Cost, Keyed, Number, Share
from gridcost.web.lines import Key, Line, colours
from gridcost.web.scope import Scope
from gridcost.web.tables import Table

# Where a click on a name leads: the same costs, by the next finer group.
FINER = {"team": "project", "project": "job", "site": "pool", "vendor": "pool", "pool": "team", "model": "pool"}
QUANTITIES = {
    "chip_hours": "Chip-hours",
    "core_hours": "Core-hours",
    "measured_kwh": "Measured kWh",
    "estimated_kwh": "Estimated kWh",
    "egress_gib": "Egress GiB",
    "carbon_kg": "Carbon kg",
    "unpriced_chip_hours": "Unpriced chip-hours",
    "unpriced_kwh": "Unpriced kWh",
    "unpriced_gib": "Unpriced GiB",
}


def quantity_columns(figures_of: Callable[[Any], Totals | None], shown: Sequence[str] = ()) -> list[Column]:
    """Every quantity, for downloads. Those in `shown` are on the page too."""

    def column(name: str) -> Column:
        return Number(QUANTITIES[name], lambda row: getattr(figures_of(row), name, 0) or None, on_page=name in shown)

    return [column(name) for name in QUANTITIES]


def in_use(total: Totals) -> list[str]:
    """The quantities that are worth a column on the page."""
    return [name for name in QUANTITIES if getattr(total, name) and name != "carbon_kg"]


def total_line(scope: Scope, ranked: Sequence[Line]) -> Line:
    return Line(Key("Total", ()), Totals.of(line.figures for line in ranked), scope)


def lines_table(
    scope: Scope, group: str, ranked: Sequence[Line], *, charted: bool, shown: Sequence[str] | None = None
) -> Table:
    """`charted` lines are in a chart beside the table, and carry its colours. `shown` names quantities."""
    total, coloured = total_line(scope, ranked), colours(group, ranked) if charted else {}

    def is_abridged(line: Line) -> bool:
        return line is not total and not line.key.filters

    def finer(line: Line) -> str:
        if is_abridged(line) and group == "job":
            return address(
                reverse("jobs"), {**scope.period.query, "team": scope.chosen.get("team"), "jobs-sort": "-Cost"}
            )
        if is_abridged(line):
            return scope.url("costs", by=group)
        if group == "job" and line.key.is_named:
            return reverse("job", args=[line.key.label])
        return line.scope.url("costs", by=FINER.get(group, "team") if line.key.is_named else "pool")

    columns = [
        Keyed(group.capitalize(), "key.label", finer, colour=lambda line: charted and coloured.get(line.key, "other")),
        *quantity_columns(lambda line: line.figures, in_use(total.figures) if shown is None else shown),
        Share("Share", lambda line: line.figures.amount / total.figures.amount if total.figures.amount else None),
        Cost("Cost", "figures", lambda line: finer(line) if is_abridged(line) else line.scope.url("entries")),
    ]
    return Table(group, columns, ranked, total, "Nothing was spent in this period.")


def job_scope(actor: Actor, job: Job) -> Scope:
    """Everything that was ever posted for a job, later corrections included."""
    today = timezone.localdate()
    first = min(timezone.localdate(job.start), today) if job.start else today
    return Scope(actor, periods.Period(periods.month(first).start, periods.recent(today).end), {"job": job.name})
