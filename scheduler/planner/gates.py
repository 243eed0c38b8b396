"""Filters that depend on the moment. Each says why a job must wait, or returns "", and is listed with its kind."""

from collections.abc import Callable
from math import inf

from scheduler.planner.board import Board
from scheduler.planner.choices import Choice
from scheduler.planner.fit import is_borrowing
from scheduler.planner.obstacles import Blocked, Obstacle
from scheduler.planner.snapshot import Job, Tier


def resting(job: Job, board: Board) -> str:
    if job.not_before_s > board.now_s:
        return "It is resting after its idle devices were taken back. Cancel it if it is stuck."
    return ""


def conserving(job: Job, board: Board) -> str:
    if job.tier is Tier.EXPLORATORY and (budget := board.purse.conserving(job)):
        return f"Budget “{budget}” is forecast to run out, so exploratory jobs wait. Raise its priority, or the budget."
    return ""


JOB_GATES: dict[Callable[[Job, Board], str], Obstacle] = {resting: Obstacle.REST, conserving: Obstacle.CONSERVE}


def outage(job: Job, choice: Choice, board: Board) -> str:
    found = board.snapshot.outages.get(choice.option.stock.name)
    return found.reason if found and choice.option.ask.request.chips >= found.chips else ""


def congestion(job: Job, choice: Choice, board: Board) -> str:
    """Bandwidth cannot be promised on a fabric that is already failing."""
    return choice.option.stock.pool.congestion if job.need.bandwidth_gbps else ""


def recalled(job: Job, choice: Choice, board: Board) -> str:
    """Or a borrower of a higher tier would take back at once the chips that it was preempted from."""
    stock = choice.option.stock
    return (
        "it is not lent while its own teams wait for it"
        if is_borrowing(job.need, stock) and stock in board.wanted
        else ""
    )


STOCK_GATES: dict[Callable[[Job, Choice, Board], str], Obstacle] = {
    outage: Obstacle.ENGINE,
    congestion: Obstacle.FABRIC,
    recalled: Obstacle.TURN,
}


def closed(job: Job, choice: Choice, board: Board) -> Blocked | None:
    for gate, obstacle in STOCK_GATES.items():
        if reason := gate(job, choice, board):
            return Blocked(choice.option.stock, reason, obstacle)
    return None


def ramp_take(choice: Choice, board: Board) -> bool:
    """Whether the pool can take this step in load just now. A job larger than the ramp starts alone."""
    stock = choice.option.stock
    so_far, watts = board.ramped_watts[stock.pool.name], choice.option.ask.request.chips * (stock.load_watts or 0)
    fits = not so_far or so_far + watts <= stock.pool.ramp_watts
    # Once one job waits for the ramp, those behind it do too.
    board.ramped_watts[stock.pool.name] += watts if fits else inf
    return fits
