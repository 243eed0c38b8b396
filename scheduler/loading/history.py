"""What epochs have taken, by workload and by job."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import median
from typing import TypeAlias

from django.db import connection

from gridcost.jobs.models import Measurement
from scheduler.loading.queue import Queued
from scheduler.speeds import Timing

KEPT_S = 300
Workload: TypeAlias = tuple[str, str]  # A team and a name. One team's speeds are not shown to another.

# Code and data change, so only the latest runs on each shape count, and only the last epochs of each.
# The limits keep the work the same however long the history is.
_HISTORY = """
    WITH run AS (
        SELECT workload.team, workload.name AS workload, job.precision, job.id AS job_id, attempt.start, attempt."end",
            held.chips, coalesce(nullif(attempt.model, ''), held.model, (
                SELECT min(model) FROM (
                    SELECT model FROM fleet_rate WHERE pool_id = attempt.pool_id
                    UNION SELECT model FROM fleet_host WHERE pool_id = attempt.pool_id AND model <> ''
                ) models HAVING count(*) = 1
            )) AS model
        FROM unnest(%s::text[], %s::text[]) AS workload (team, name)
        JOIN accounts_team team ON team.name = workload.team
        CROSS JOIN LATERAL (
            SELECT id, precision FROM (
                SELECT id, precision, start FROM jobs_job
                WHERE team_id = team.id AND workload = workload.name AND NOT workload = '' AND start IS NOT NULL
                ORDER BY start DESC LIMIT 1000
            ) latest
            CROSS JOIN LATERAL (SELECT FROM jobs_epoch WHERE job_id = latest.id LIMIT 1) epoch
            ORDER BY start DESC LIMIT 200
        ) job
        JOIN jobs_attempt attempt ON attempt.job_id = job.id AND attempt.start IS NOT NULL
        CROSS JOIN LATERAL (
            SELECT coalesce(nullif(sum(holding.chips), 0), sum(holding.cores)) AS chips,
                min(nullif(host.model, '')) AS model
            FROM jobs_holding holding LEFT JOIN fleet_host host ON host.id = holding.host_id
            WHERE holding.attempt_id = attempt.id
        ) held
    ), ranked AS (
        SELECT *, row_number() OVER (PARTITION BY team, workload, model, chips, precision ORDER BY start DESC) AS age
        FROM run WHERE model IS NOT NULL AND chips > 0
    )
    SELECT team, workload, model, chips, precision, percentile_cont(0.5) WITHIN GROUP (ORDER BY epoch.seconds)
    FROM ranked CROSS JOIN LATERAL (
        SELECT extract(epoch FROM "end" - start) AS seconds FROM jobs_epoch
        WHERE job_id = ranked.job_id AND start >= ranked.start AND start < ranked."end" AND "end" > start
            AND NOT "interval"
        ORDER BY number DESC LIMIT 20
    ) epoch
    WHERE age <= 10
    GROUP BY 1, 2, 3, 4, 5
    ORDER BY 1, 2, 3, 4, 5
"""
# The first epoch of an attempt warms up, so it takes two to tell its speed.
_OWN = """
    SELECT attempt.id, percentile_disc(0.5) WITHIN GROUP (ORDER BY epoch.seconds)
    FROM jobs_attempt attempt CROSS JOIN LATERAL (
        SELECT extract(epoch FROM "end" - start)::float AS seconds FROM jobs_epoch
        WHERE job_id = attempt.job_id AND start >= attempt.start AND start < attempt."end" AND "end" > start
            AND NOT "interval"
        ORDER BY number DESC LIMIT 5
    ) epoch
    WHERE attempt.id = ANY(%s)
    GROUP BY 1 HAVING count(*) > 1
"""


class History:
    """What workloads' epochs have taken, kept between rounds: a long queue has too many to read at each."""

    def __init__(self) -> None:
        self._timings: dict[Workload, list[Timing]] = {}
        self._read_s: dict[Workload, float] = {}

    def timings_for(self, queue: Sequence[Queued], now_s: float) -> Mapping[Workload, list[Timing]]:
        """No job is placed by older timings than its quote had."""
        latest_s: dict[Workload, float] = {}
        for queued in queue:
            workload = queued.spec.team, queued.spec.workload
            latest_s[workload] = max(latest_s.get(workload, now_s - KEPT_S), queued.submitted_s)
        self._read_s = {each: at_s for each, at_s in self._read_s.items() if at_s > latest_s.get(each, now_s)}
        unread = latest_s.keys() - self._read_s
        self._timings = {each: known for each, known in self._timings.items() if each in self._read_s} | timings_load(
            unread
        )
        self._read_s |= dict.fromkeys(unread, now_s)
        return self._timings


def timings_load(workloads: Collection[Workload]) -> dict[Workload, list[Timing]]:
    timings: dict[Workload, list[Timing]] = {workload: [] for workload in workloads if workload[1]}
    if timings:
        measured = _measured({name for _, name in timings})
        with connection.cursor() as cursor:
            cursor.execute(_HISTORY, [list(column) for column in zip(*timings, strict=True)])
            for team, name, *figures in cursor.fetchall():
                timings[team, name].append(Timing("history", *figures))
        for (_, name), known in timings.items():
            known += measured[name]
    return timings


def own_seconds_load(attempts: Collection[int]) -> dict[int, float]:
    """What an epoch has lately taken in each of these attempts."""
    with connection.cursor() as cursor:
        cursor.execute(_OWN, [list(attempts)])
        return dict(cursor.fetchall())


def _measured(workloads: Collection[str]) -> dict[str, list[Timing]]:
    """The dispatcher sets no power cap, so of a sweep it takes the rows at the highest."""
    sweeps: dict[tuple[str, str, int], dict[float, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in Measurement.objects.filter(workload__in=workloads, seconds_per_epoch__gt=0, chips__gt=0).order_by("pk"):
        sweeps[row.workload, row.model, row.chips][row.power_limit_watts or float("inf")].append(row.seconds_per_epoch)
    timings = defaultdict(list)
    for (workload, model, chips), by_limit in sweeps.items():
        timings[workload].append(Timing("measured", model, chips, "", median(by_limit[max(by_limit)])))
    return timings
