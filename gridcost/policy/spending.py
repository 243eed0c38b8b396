"""What is spent and what is held, as of one moment."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import compress, product
from typing import NamedTuple

from gridcost.jobs.models import ENDED
from gridcost.ledger.cuts import DAYS, PAYER_DAYS, TEAM_DAYS
from gridcost.ledger.figures import Totals
from gridcost.money import MICROS
from gridcost.policy.rules import KWH, Scope, Worst
from gridcost.storage import rows_of


class Daily(NamedTuple):
    """A scope's days, in no order, and a column for each of the `Totals` that a budget needs."""

    days: Sequence[date] = ()
    amount: Sequence[int] = ()
    measured_kwh: Sequence[float] = ()
    estimated_kwh: Sequence[float] = ()
    unpriced_chip_hours: Sequence[float] = ()
    unpriced_kwh: Sequence[float] = ()
    unpriced_gib: Sequence[float] = ()
    unmetered_chip_hours: Sequence[float] = ()

    def total(self, start: date, end: date) -> Totals:
        within = [start <= day < end for day in self.days]
        return Totals(**{name: sum(compress(getattr(self, name), within)) for name in _FIGURES})

    def by_day(self, unit: str) -> dict[date, int]:
        kwh = (round(sum(pair) * MICROS) for pair in zip(self.measured_kwh, self.estimated_kwh, strict=True))
        return dict(zip(self.days, kwh if unit == KWH else self.amount, strict=True))


_FIGURES = Daily._fields[1:]
# A posting moves cost from held to spent. One statement sees all of that move or none, whatever the isolation level.
# A hold's reach slides with its attempt's start, since an engine may keep an attempt waiting.
_SPENDING = f"""
    WITH scope AS (
        SELECT * FROM unnest(%(teams)s::text[], %(projects)s::text[], %(cuts)s::text[], %(starts)s::date[])
            AS scope (team, project, cut, start)
    ), sums AS MATERIALIZED (
        SELECT sums.* FROM (SELECT cut, min(start) AS start FROM scope GROUP BY cut) reach, LATERAL (
            SELECT cut, team, project, day, {", ".join(_FIGURES)} FROM ledger_rollup
            WHERE cut = reach.cut AND day >= reach.start AND (%(everyone)s OR team = ANY(%(teams)s)) OFFSET 0
        ) sums
    ), spent AS (
        SELECT scope.team, scope.project, day, {", ".join(f"sum({name}) AS {name}" for name in _FIGURES)}
        FROM sums JOIN scope ON (scope.cut, scope.project) = (sums.cut, sums.project)
            AND scope.team IN ('', sums.team) AND scope.start <= day
        GROUP BY 1, 2, 3
    )
    SELECT team, project, NULL::timestamptz[], NULL::timestamptz[], array_agg(day), array_agg(amount::bigint),
        {", ".join(f"array_agg({name})" for name in _FIGURES[1:])}
    FROM spent GROUP BY 1, 2
    UNION ALL
    SELECT coalesce(team.name, ''), job.project, array_agg(hold.start),
        array_agg(CASE WHEN attempt.state = ANY(%(ended)s) THEN coalesce(attempt.end, hold.start)
            ELSE greatest(hold.until, coalesce(attempt.start, %(now)s) + (hold.until - hold.start), %(now)s) END),
        NULL, array_agg(greatest(hold.amount - coalesce(posted.amount, 0), 0)::bigint),
        array_agg(greatest(hold.kwh - coalesce(posted.kwh, 0), 0)), NULL, NULL, NULL, NULL, NULL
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
    GROUP BY 1, 2
"""


class Outstanding(NamedTuple):
    """What an attempt may yet be charged, and when."""

    start: datetime
    until: datetime
    worst: Worst


@dataclass(frozen=True)
class Spending:
    daily: dict[Scope, Daily]  # Idle has no team or project, so only the organisation's includes it.
    holds: dict[Scope, list[Outstanding]]  # Each is under every scope that covers it.


def spending_read(since: Mapping[Scope, date], now: datetime) -> Spending:
    """Each scope's, from its own first day, and from the coarsest sums that tell it apart."""
    teams, projects = [scope.team for scope in since], [scope.project for scope in since]
    cuts = [(PAYER_DAYS if scope.project else TEAM_DAYS if scope.team else DAYS).name for scope in since]
    scopes = {"teams": teams, "projects": projects, "cuts": cuts, "starts": [*since.values()], "everyone": "" in teams}
    spending = Spending(defaultdict(Daily), defaultdict(list))
    for team, project, starts, untils, *columns in rows_of(
        _SPENDING, scopes | {"now": now, "ended": [*map(str, ENDED)]}
    ):
        if starts is None:
            spending.daily[Scope(team, project)] = Daily(*columns)
        else:
            _, amounts, kwh, *_ = columns
            holds = list(map(Outstanding, starts, untils, map(Worst, amounts, kwh)))
            for above in set(product(("", team), ("", project))):
                spending.holds[Scope(*above)] += holds
    return spending
