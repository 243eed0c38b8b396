"""Committing to starts: the attempt, its chips and its hold, in the caller's transaction. Launching comes after."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from gridcost.fleet.models import Terms
from gridcost.fleet.slices import Slice
from gridcost.jobs.models import Attempt, Source, State
from gridcost.jobs.records import AttemptRecord, Held
from gridcost.jobs.services import attempts_record
from gridcost.policy.holds import holds_take
from gridcost.policy.rules import Worst, room, with_hold
from scheduler.backends import engine_class
from scheduler.backends.engine import Order
from scheduler.loading import Loaded
from scheduler.loading.queue import Queued
from scheduler.models import Launch
from scheduler.names import attempt_name
from scheduler.planner.decisions import Start


class Funded(NamedTuple):
    """A start with its exact worst case, which the plan knew only a bound of."""

    start: Start
    worst: Worst
    reach_s: float  # Its time limit, notice and teardown.
    until: datetime  # The latest that it can be billed, should it start as late as it may.


def starts_commit(
    starts: Sequence[Start], queue: Mapping[str, Queued], loaded: Loaded, now: datetime
) -> dict[str, str]:
    """Returns the jobs that the budgets cannot pay for after all, and why."""
    budgets, funded, refusals = loaded.snapshot.budgets, [], {}
    for start in starts:
        queued = queue[start.job]
        each = _funded(start, queued, loaded, now)
        scope = queued.spec.team, queued.spec.project, now, each.until
        if refusal := room(budgets, *scope).refusal(each.worst):
            refusals[start.job] = refusal
        else:
            budgets = with_hold(budgets, *scope, each.worst)
            funded.append(each)
    if funded:
        _record(funded, queue, loaded, now)
    return refusals


def _funded(start: Start, queued: Queued, loaded: Loaded, now: datetime) -> Funded:
    pool = start.stock.pool
    reach_s = start.time_limit_s + queued.notice_s + pool.teardown_s
    worst = loaded.prices.worst(start.stock, start.chips, start.hosts, reach_s)
    until = now + timedelta(seconds=reach_s + pool.start_within_s)
    return Funded(start, worst._replace(amount=worst.amount + start.egress), reach_s, until)


def _record(funded: Sequence[Funded], queue: Mapping[str, Queued], loaded: Loaded, now: datetime) -> None:
    orders = [_order(each.start, queue[each.start.job], loaded) for each in funded]
    records = [attempt_record(order, each.start.stock.pool.name) for order, each in zip(orders, funded, strict=True)]
    ids = attempts_record(records).ids
    attempts = Attempt.objects.select_related("job__team").in_bulk(ids)
    holds_take([(attempts[pk], each.worst, each.until) for pk, each in zip(ids, funded, strict=True)], now)
    Launch.objects.bulk_create(
        _launch(attempts[pk], order, each, queue[order.job], loaded, now)
        for pk, order, each in zip(ids, orders, funded, strict=True)
    )


def attempt_record(order: Order, pool: str) -> AttemptRecord:
    """The attempt before it has started."""
    return AttemptRecord(
        source=Source.DISPATCHER,
        job=order.job,
        engine_id=order.name,
        start=None,
        end=None,
        state=State.STARTING,
        held=order.held,
        pool=pool,
        model=order.model,
        terms=Terms.SPOT if order.spot else "",
    )


def _order(start: Start, queued: Queued, loaded: Loaded) -> Order:
    step, stock, shape = queued.step, start.stock, start.shape
    return Order(
        name=attempt_name(queued.name),
        job=queued.name,
        team=queued.spec.team,
        stage=step.name,
        number=len(queued.launches) + 1,
        command=step.command,
        image=step.image,
        env=step.env,
        secrets=step.secrets,
        site=stock.site,
        model=stock.model,
        kind=stock.kind,
        chips=start.chips,
        slice=Slice(stock.model, shape.topology) if shape.topology else None,
        slices=shape.slices,
        spot=stock.spot,
        held=_held(start, loaded),
        precision=shape.precision,
        time_limit_s=start.time_limit_s,
        notice_s=queued.notice_s,
        shortened=start.shortened,
        resumable=step.preemption is not None,
        resume=queued.checkpoint,
        epochs=step.epochs,
        epoch_s=shape.speed.epoch_s,
    )


def _held(start: Start, loaded: Loaded) -> tuple[Held, ...]:
    """A guess at the devices that an engine will pick would charge the job for a neighbour's energy."""
    held = loaded.occupancy.claim(start.stock, start.chips, start.hosts)
    is_told = not engine_class(loaded.pools[start.stock.pool.name]).PICKS_DEVICES
    return held if is_told else tuple(replace(each, devices=()) for each in held)


def _launch(attempt: Attempt, order: Order, funded: Funded, queued: Queued, loaded: Loaded, now: datetime) -> Launch:
    start = funded.start
    pool = loaded.pools[start.stock.pool.name]
    return Launch(
        attempt=attempt,
        submission_id=queued.pk,
        pool=pool,
        name=order.name,
        stage=queued.stage,
        ordered=order.model_dump_json(),
        stock=start.stock.name,
        places=list(start.hosts),
        family=start.stock.family,
        reason=f"Stage {order.stage}. {start.reason}" if order.stage else start.reason,
        egress=start.egress,
        reach_s=funded.reach_s,
        backend=pool.backend,
        settings=pool.settings,
        created=now,
    )
