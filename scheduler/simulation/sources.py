"""The jobs to replay: from a trace, or from the site's own history."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from math import ceil
from typing import Any

from django.db.models import Prefetch

from gridcost.accounts.models import Organisation, Team
from gridcost.exchange import columns
from gridcost.exchange.files import File, Options
from gridcost.exchange.tables.cells import MOMENT, YES_OR_NO, choice, number
from gridcost.exchange.tables.layout import Column, Layout
from gridcost.exchange.tables.reader import Reader
from gridcost.fleet.catalogue import Catalogue
from gridcost.jobs import models
from gridcost.storage import as_stored
from scheduler.fields import LONGEST_S
from scheduler.loading.history import Workload, timings_load
from scheduler.planner.snapshot import Job, Need, Shape, Speed, Stock, Tier
from scheduler.simulation.replay import Task
from scheduler.speeds import Timing

# A job has a row for each model that it could run on.
TRACE = Layout(
    "trace",
    (
        Column("job", required=True, key=True),
        Column("model", required=True, key=True),
        Column("submitted", MOMENT, required=True),
        Column("chips", columns.CHIP_COUNT, required=True),
        Column("seconds", number(above=0, most=LONGEST_S), required=True),
        Column("deadline", MOMENT, after="submitted"),
        Column("team"),
        Column("priority", choice(*(tier.name.lower() for tier in Tier)), default="standard"),
        Column("checkpoints", YES_OR_NO),
    ),
)


def trace_tasks(file: File, timezone: str | None, *, checkpoints: bool) -> list[Task]:
    organisation, catalogue = Organisation.current(), Catalogue()
    table = Reader(Options(timezone=timezone), organisation.currency, organisation.timezone).read(file, TRACE)
    by_job: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in table.rows():
        by_job[row["job"]].append(row)
    tasks, teams = [], as_stored(Team, (rows[0]["team"] or "" for rows in by_job.values()))
    for (name, rows), team in zip(by_job.items(), teams, strict=True):
        first, ways = rows[0], [(catalogue.short_name(row["model"]), row["chips"], row["seconds"]) for row in rows]
        resumable = checkpoints if first["checkpoints"] is None else first["checkpoints"]
        task = _task(name, team, first["submitted"], ways, resumable)
        task.job.tier, task.job.deadline_s = (
            Tier[first["priority"].upper()],
            first["deadline"] and first["deadline"].timestamp(),
        )
        tasks.append(task)
    return tasks


def history_tasks(start: datetime, end: datetime, stocks: Sequence[Stock], *, checkpoints: bool) -> list[Task]:
    """The attempts that began in a period and have ended. The first shape of each is the one that it really had."""
    ended = models.Attempt.objects.filter(start__gte=start, start__lt=end, state__in=models.ENDED)
    holdings = Prefetch("holdings", models.Holding.objects.select_related("host"))
    attempts = list(ended.select_related("job__team", "pool").prefetch_related(holdings).order_by("start", "pk"))
    timings = timings_load({_workload(attempt.job) for attempt in attempts})
    offered = defaultdict(set)
    for stock in stocks:
        offered[stock.pool.name].add(stock.model)
    tasks = []
    for attempt in attempts:
        assert attempt.start and attempt.end  # noqa: PT018
        held, seconds = attempt.holdings.all(), (attempt.end - attempt.start).total_seconds()
        pool = attempt.pool.name if attempt.pool else ""
        known = {holding.host.model for holding in held if holding.host} - {""} or offered[pool]
        model = attempt.model or (min(known) if len(known) == 1 else "")
        chips = ceil(sum(holding.chips or holding.cores * (model == "cpu") for holding in held))
        if chips and seconds:
            ways = [
                (model, chips, seconds),
                *_alternatives(model, chips, seconds, timings.get(_workload(attempt.job), ())),
            ]
            tasks.append(_task(str(attempt.pk), _workload(attempt.job)[0], attempt.start, ways, checkpoints))
            tasks[-1].job.project = attempt.job.project
    return tasks


def _workload(job: models.Job) -> Workload:
    return job.team.name if job.team else "", job.workload


def _alternatives(
    model: str, chips: int, seconds: float, timings: Sequence[Timing]
) -> Iterator[tuple[str, int, float]]:
    """Only hardware on which the workload has been timed, and of each model the size nearest to the job's."""
    ran = next((timing for timing in timings if (timing.model, timing.chips) == (model, chips)), None)
    nearest = {timing.model: timing for timing in sorted(timings, key=lambda timing: -abs(timing.chips - chips))}
    for other in nearest.values():
        if ran and other.model != model:
            yield other.model, ceil(other.chips), seconds * other.epoch_s / ran.epoch_s


def _task(name: str, team: str, submitted: datetime, ways: Sequence[tuple[str, int, float]], resumable: bool) -> Task:
    """A job's whole work counts as one epoch."""
    shapes = tuple(Shape(model, chips, speed=Speed(seconds, "history")) for model, chips, seconds in ways)
    job = Job(
        name=name,
        need=Need(team, shapes, resumable),
        time_left_s=1.5 * max(seconds for _, _, seconds in ways) + 7200,
        submitted_s=submitted.timestamp(),
        waiting_since_s=submitted.timestamp(),
        epochs_left=1,
        min_run_s=600,
    )
    return Task(job, {model: seconds for model, _, seconds in ways})
