"""Moving a running job to where it would be cheaper, or on time. It is stopped, and then placed like any other."""

from scheduler.planner import wording
from scheduler.planner.board import Board, Entry
from scheduler.planner.choices import Choice
from scheduler.planner.decisions import Cause
from scheduler.planner.gates import JOB_GATES, closed
from scheduler.planner.obstacles import Blocked
from scheduler.planner.preemption import Preemptor


def move(entry: Entry, board: Board, preemptor: Preemptor) -> None:
    job, stay = entry.job, entry.stay
    assert stay
    others = [
        c for c in entry.choices if c.option.stock is not stay.option.stock or c.option.shape != stay.option.shape
    ]
    if not others or any(gate(job, board) for gate in JOB_GATES):
        return
    is_too_dear = entry.times_its_cap() > 1
    for choice in board.ranked(job, others if is_too_dear else [stay, *others]):
        if choice is stay:
            return
        if (hosts := _room_for(entry, choice, board, preemptor)) is not None:
            why = "will be done sooner" if choice.late_s < stay.late_s else "costs less"
            board.stop(entry, Cause.MOVED, f"Moving to {wording.where(choice.option)}, where it {why}.")
            board.earmark(job, choice, hosts)
            return


def _room_for(entry: Entry, choice: Choice, board: Board, preemptor: Preemptor) -> list[int] | None:
    """Other jobs are stopped for it only to save its deadline."""
    job, stay = entry.job, entry.stay
    assert stay and entry.booking  # noqa: PT018
    if closed(job, choice, board) or not board.purse.affords(job, choice):
        return None
    hosts = choice.option.ask.place(board.room.coming_instead(entry.booking, choice.until_s(job, board.now_s)))
    if not isinstance(hosts, Blocked):
        return hosts
    is_rescue = stay.late_s > 0 and not choice.late_s
    is_rescue |= not stay.can_be_on_time(job, board.now_s) and choice.can_be_on_time(job, board.now_s)
    return preemptor.evict(entry, choice, is_urgent=True) if is_rescue else None
