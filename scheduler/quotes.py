"""What a job would cost on each of its options, by the planner's own arithmetic. Nothing is started."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from gridcost.errors import Refused
from gridcost.fleet.models import Terms
from gridcost.jobs.models import Job, State
from gridcost.policy.rules import Worst
from scheduler.loading import snapshot_load
from scheduler.loading.conditions import Conditions
from scheduler.loading.queue import Queued, queue_load
from scheduler.planner import wording
from scheduler.planner.board import Board, Entry
from scheduler.planner.choices import AVOIDED, SCORES, Choice, would_time_out
from scheduler.planner.purse import worst_case
from scheduler.planner.snapshot import HOUR_S
from scheduler.spec import Spec


@dataclass(frozen=True, kw_only=True)
class Quote:
    """One option for one stage. Money is micros, and None where a price or a speed is missing."""

    stage: str
    pool: str
    site: str
    hardware: str
    model: str
    chips: int
    terms: str
    basis: str
    seconds: float
    seconds_per_epoch: float | None
    cost: int | None
    marginal_cost: int | None
    cost_per_epoch: int | None
    worst_case: int | None
    meets_deadline: bool | None
    note: str


def quotes_for(spec: Spec, now: datetime) -> list[Quote]:
    """Each stage's options, best first, on an empty grid. A job that could never run is refused, with the reason."""
    now_s = now.timestamp()
    stages = [
        Queued(0, str(n), State.QUEUED, "", "", n, "", None, now_s, now_s, 0, spec) for n in range(len(spec.steps))
    ]
    loaded = snapshot_load(stages, Conditions(), now)
    board = Board(loaded.snapshot)
    entries, quotes = {entry.job.name: entry for entry in board.entries}, []
    for queued in stages:
        entry = entries.get(queued.name)
        if entry is None or not entry.choices:
            reason = (
                wording.refusal(entry.job.need, entry.options, board.snapshot)
                if entry
                else loaded.demand.refused[queued.name]
            )
            raise Refused(f"Stage {queued.step.name}: {reason}" if queued.step.name else reason)
        ranked = sorted(entry.choices, key=partial(_rank, entry))
        quotes += [_quote(queued.step.name, entry, choice, board) for choice in ranked]
    return quotes


def queued_worst_cases(now: datetime) -> list[tuple[Job, Worst, datetime]]:
    """The waiting jobs in their order, each with the hold of its cheapest option and how far that would reach."""
    waiting = [queued for queued in queue_load() if not queued.live]
    if not waiting:
        return []
    jobs = Job.objects.select_related("team").in_bulk([queued.name for queued in waiting], field_name="name")
    board = Board(snapshot_load(waiting, Conditions(), now).snapshot)
    cheapest = [(e.job, min(e.choices, key=lambda choice: choice.full)) for e in board.entries if e.choices]
    return [(jobs[job.name], worst_case(job, c), now + timedelta(seconds=c.until_s(job, 0))) for job, c in cheapest]


def _rank(entry: Entry, choice: Choice) -> list[float]:
    return [*(avoided(entry.job, choice) for avoided in AVOIDED), *(score(choice) for score in SCORES)]


def _quote(stage: str, entry: Entry, choice: Choice, board: Board) -> Quote:
    job, option = entry.job, choice.option
    stock, speed, worst = option.stock, option.shape.speed, worst_case(job, choice)
    terms = Terms.SPOT if stock.spot else Terms.COMMITTED if option.ask.request.prepaid else Terms.ON_DEMAND
    # The engine ends it at its time limit, however much of its work or its transfers is left.
    hours = min(choice.seconds, job.time_left_s) / HOUR_S

    def cost(hourly: float | None) -> int | None:
        return None if hourly is None or worst.unpriced else min(round(hourly * hours + choice.egress), worst.amount)

    return Quote(
        stage=stage,
        pool=stock.pool.name,
        site=stock.site,
        hardware=wording.hardware(option.shape),
        model=stock.model,
        chips=option.ask.request.chips,
        terms=terms.value if stock.rented else "owned",
        basis=speed.basis,
        seconds=choice.seconds,
        seconds_per_epoch=speed.epoch_s,
        cost=cost(option.full),
        marginal_cost=cost(option.marginal),
        cost_per_epoch=None if worst.unpriced else option.epoch_cost,
        worst_case=None if worst.unpriced else worst.amount,
        meets_deadline=None if job.deadline_s is None else not choice.late_s,
        note=" ".join(_notes(entry, replace(choice), board)),
    )


def _notes(entry: Entry, choice: Choice, board: Board) -> Iterator[str]:
    job = entry.job
    if would_time_out(job, choice):
        yield "It is expected to need more than its max_runtime, and its cost is only that far."
    if not board.purse.affords(job, choice):
        yield board.purse.refusal(job, choice)[0]
    elif (worst := worst_case(job, choice)).unpriced:
        yield f"Its cost is not known. {worst.missing_price}."
    elif choice.time_limit_s < job.time_left_s:
        yield "Its budget can pay for only part of its max_runtime."
