"""What is spent and what is held, as of one moment."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from itertools import product
from typing import Any, NamedTuple

from django.db import connection

from gridcost.jobs.models import ENDED
from gridcost.ledger.cuts import PAYER_DAYS
from gridcost.ledger.figures import Totals
from gridcost.policy.rules import Scope, Worst


class Used(NamedTuple):
    """Of a day's `Totals`, those that a budget needs. Thousands are read for one page."""

    amount: int
    measured_kwh: float
    estimated_kwh: float
    unpriced_chip_hours: float
    unpriced_kwh: float
    unpriced_gib: float
    unmetered_chip_hours: float

    @property
    def kwh(self) -> float:
        return self.measured_kwh + self.estimated_kwh


_FIGURES = Used._fields
# A posting moves cost from held to spent. One statement sees all of that move or none, whatever the isolation level.
# A hold's reach slides with its attempt's start, since an engine may keep an attempt waiting.
_SPENDING = f"""
    WITH spent AS MATERIALIZED (
        SELECT team_above, project_above, day, {", ".join(_FIGURES)}
        FROM ledger_rollup
        CROSS JOIN unnest(array_remove(ARRAY[team], '') || ''::text) AS team_above
        CROSS JOIN unnest(array_remove(ARRAY[project], '') || ''::text) AS project_above
        WHERE cut = '{PAYER_DAYS.name}' AND day >= %(start)s AND (%(everyone)s OR team = ANY(%(teams)s))
    )
    SELECT scope.team, scope.project, day, NULL, NULL, {", ".join(f"sum({name})" for name in _FIGURES)}
    FROM spent
    JOIN unnest(%(teams)s::text[], %(projects)s::text[], %(starts)s::date[]) AS scope (team, project, start)
        ON scope.team = team_above AND scope.project = project_above AND scope.start <= day
    GROUP BY 1, 2, 3
    UNION ALL
    SELECT coalesce(team.name, ''), job.project, NULL, hold.start,
        CASE WHEN attempt.state = ANY(%(ended)s) THEN coalesce(attempt.end, hold.start)
            ELSE greatest(hold.until, coalesce(attempt.start, %(now)s) + (hold.until - hold.start), %(now)s) END,
        greatest(hold.amount - coalesce(posted.amount, 0), 0), greatest(hold.kwh - coalesce(posted.kwh, 0), 0),
        0, 0, 0, 0, 0
    FROM policy_hold hold
    JOIN jobs_attempt attempt ON attempt.id = hold.attempt_id
    JOIN jobs_job job ON job.id = attempt.job_id
    LEFT JOIN accounts_team team ON team.id = job.team_id
    CROSS JOIN LATERAL (
        SELECT sum(amount) AS amount, sum(measured_kwh + estimated_kwh) AS kwh FROM ledger_entry entry
        WHERE entry.job <> '' AND entry.job = job.name AND entry.attempt_id = attempt.id
            AND entry.day >= hold.start::date - 1
    ) posted
    WHERE %(everyone)s OR team.name = ANY(%(teams)s)
"""


class Outstanding(NamedTuple):
    """What an attempt may yet be charged, and when."""

    start: datetime
    until: datetime
    worst: Worst


@dataclass(frozen=True)
class Spending:
    daily: dict[Scope, dict[date, Used]]  # Idle has no team or project, so only the organisation's includes it.
    holds: dict[Scope, list[Outstanding]]  # Each is under every scope that covers it.


def total_of(days: Iterable[Used]) -> Totals:
    return Totals(**dict(zip(_FIGURES, map(sum, zip(*days, strict=True)), strict=False)))


def spending_read(since: Mapping[Scope, date], now: datetime) -> Spending:
    """Each scope's, from its own first day."""
    teams, projects, starts = [scope.team for scope in since], [scope.project for scope in since], [*since.values()]
    bounds: dict[str, Any] = {"start": min(starts), "starts": starts, "now": now, "ended": [*map(str, ENDED)]}
    spending = Spending(defaultdict(dict), defaultdict(list))
    with connection.cursor() as cursor:
        cursor.execute(_SPENDING, {"teams": teams, "projects": projects, "everyone": "" in teams, **bounds})
        for team, project, day, start, until, amount, *measures in cursor.fetchall():
            if day:
                spending.daily[Scope(team, project)][day] = Used(int(amount), *measures)
            else:
                hold = Outstanding(start, until, Worst(int(amount), measures[0]))
                for above in set(product(("", team), ("", project))):
                    spending.holds[Scope(*above)].append(hold)
    return spending
