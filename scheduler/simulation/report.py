"""What each policy would have cost, on today's pools at today's prices."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime

from django.utils import timezone

from gridcost.accounts.models import Organisation
from gridcost.clock import DAY, day_of, midnight
from gridcost.errors import Refused
from gridcost.exchange.files import File
from gridcost.fleet.catalogue import Catalogue
from gridcost.fleet.models import Pool
from gridcost.web import formats
from scheduler.loading import quotas_load
from scheduler.loading.conditions import Conditions
from scheduler.loading.plant import Plant
from scheduler.loading.prices import Prices
from scheduler.loading.stocks import SupplyLoader
from scheduler.planner.grid import Grid
from scheduler.planner.snapshot import Snapshot
from scheduler.simulation.baselines import POLICIES
from scheduler.simulation.budgets import Budgeted, budgets_for
from scheduler.simulation.replay import Outcome, Task
from scheduler.simulation.sources import history_tasks, trace_tasks

_ROW = "{:<16}{:>16}{:>16}{:>9}{:>14}{:>14}{:>8}{:>12}"


def simulate(
    trace: File | None,
    *,
    start: date | None,
    end: date | None,
    zone: str | None,
    slack: float | None,
    checkpoints: bool,
    every_s: float,
    limits: bool,
) -> Iterator[str]:
    """The report, line by line as each policy is done."""
    grid, currency = _grid(timezone.now(), limits=limits), Organisation.current().currency
    if trace:
        tasks = trace_tasks(trace, zone, checkpoints=checkpoints)
    else:
        tasks = history_tasks(*_period(start, end), grid.stocks, checkpoints=checkpoints)
    options = Grid(grid).options
    runnable = [_with_slack(task, slack, grid) for task in tasks if options(task.job.need).usable]
    if not runnable:
        raise Refused(
            "No priced pool can run these jobs within its limits."
            if tasks
            else "No job that has ended began in that period."
        )
    if limits:
        grid = replace(grid, budgets=budgets_for(runnable))
    unfit = len(tasks) - len(runnable)
    left_out = f" {unfit:,} more fit no priced pool, and are left out." if unfit else ""
    yield f"{len(runnable):,} jobs, on today's pools at today's prices.{left_out}"
    yield _ROW.format("Policy", "Full cost", "Marginal cost", "Late", "Mean time", "p99 time", "Starts", "Unfinished")
    if not trace:
        yield _row(
            "same hardware", Budgeted(grid, POLICIES["backfill"], least_s=every_s).play(_as_ran(runnable)), currency
        )
    for name, policy in POLICIES.items():
        yield _row(name, Budgeted(grid, policy, least_s=every_s).play(runnable), currency)


def _grid(now: datetime, *, limits: bool) -> Snapshot:
    """Every pool that has a price, whether or not it takes jobs."""
    catalogue = Catalogue()
    plant = Plant(now, catalogue)
    supply, prices = SupplyLoader(now, plant, catalogue).load(Pool.objects.order_by("name"), {}), Prices(now, plant)
    stocks = (prices.priced(stock) for stock in supply.stocks if not stock.spare_cores)
    grid = Snapshot(now_s=0, jobs=[], stocks=[stock for stock in stocks if stock.is_priced])
    if not limits:
        return grid
    rack_watts, site_watts = plant.headroom({}, Conditions(), all_ours=True)
    return replace(grid, quotas=quotas_load(), rack_watts=rack_watts, site_watts=site_watts)


def _period(start: date | None, end: date | None) -> tuple[datetime, datetime]:
    zone = Organisation.current().zone
    end = end or (start + 7 * DAY if start else day_of(timezone.now(), zone) + DAY)
    return midnight(start or end - 7 * DAY, zone), midnight(end, zone)


def _with_slack(task: Task, slack: float | None, grid: Snapshot) -> Task:
    if slack is None or task.job.deadline_s is not None:
        return task
    start_up_s = max(stock.pool.start_up_s for stock in grid.stocks)
    deadline_s = task.job.submitted_s + start_up_s + slack * next(iter(task.epoch_s.values()))
    return replace(task, job=replace(task.job, deadline_s=deadline_s))


def _as_ran(tasks: Sequence[Task]) -> list[Task]:
    return [replace(t, job=replace(t.job, need=t.job.need._replace(shapes=t.job.need.shapes[:1]))) for t in tasks]


def _row(name: str, outcome: Outcome, currency: str) -> str:
    return _ROW.format(
        name,
        formats.money(round(outcome.full), currency),
        formats.money(round(outcome.marginal), currency),
        formats.percent(outcome.missed / outcome.deadlines if outcome.deadlines else None),
        formats.duration(outcome.mean_completion_s),
        formats.duration(outcome.p99_completion_s),
        f"{outcome.starts:,}",
        f"{outcome.unfinished:,}",
    )
