"""Finding a waiting job its place, or saying why it has none."""

from collections.abc import Sequence

from scheduler.planner import wording
from scheduler.planner.board import Board, Entry
from scheduler.planner.choices import Choice
from scheduler.planner.decisions import Decision, Kept, Refuse, Wait
from scheduler.planner.gates import JOB_GATES, closed, ramp_take
from scheduler.planner.obstacles import Blocked, Obstacle
from scheduler.planner.preemption import Preemptor
from scheduler.planner.snapshot import Job, Tier

# A job waits for its cheapest option while the time to its deadline is over this many times what it would take there.
PATIENCE = 1.5
CLOSE_ENOUGH = 1.02  # An option that costs within this of the cheapest is as good.


def place(entry: Entry, board: Board, preemptor: Preemptor) -> Decision:
    job = entry.job
    if not entry.choices:
        return Refuse(job.name, wording.refusal(job.need, entry.options, board.snapshot))
    for gate, obstacle in JOB_GATES.items():
        if reason := gate(job, board):
            return entry.wait(reason, obstacle)
    ranked = board.ranked(job, entry.choices)
    if not (affordable := [choice for choice in ranked if board.purse.affords(job, choice)]):
        return entry.wait(*board.purse.refusal(job, min(ranked, key=lambda choice: choice.full)))

    worth, patience = _worth_taking(job, affordable, board)
    search = _Search(entry, board, preemptor, best=affordable[0], may_wait=bool(patience))
    # It would rather have another job stopped than be late.
    for choices in ([c for c in worth if not c.late_s], [c for c in worth if c.late_s]):
        if choices and (decision := search.among(choices)):
            return decision
    return search.give_up(patience if len(worth) < len(affordable) else "")


def _worth_taking(job: Job, ranked: list[Choice], board: Board) -> tuple[list[Choice], str]:
    """The choices that the job would take now and, if it would rather wait than take others, why."""
    best = ranked[0]
    if budget := board.purse.conserving(job):
        why = f"Budget “{budget}” is forecast to run out, so it waits for its cheapest option."
        return [choice for choice in ranked if choice.full <= best.full * CLOSE_ENOUGH], why
    if job.deadline_s is None:
        why = "An exploratory job waits for its cheapest option." if job.tier is Tier.EXPLORATORY else ""
    else:
        has_time = not best.late_s and job.deadline_s - board.now_s > PATIENCE * best.seconds
        why = "Its deadline leaves it time to wait for its cheapest option." if has_time else ""
    if not why:
        return ranked, ""
    return [choice for choice in ranked if not choice.late_s and choice.marginal <= best.marginal * CLOSE_ENOUGH], why


class _Search:
    def __init__(self, entry: Entry, board: Board, preemptor: Preemptor, *, best: Choice, may_wait: bool) -> None:
        self._entry, self._job, self._board, self._preemptor = entry, entry.job, board, preemptor
        self._best, self._may_wait = best, may_wait
        self._first_blocked: tuple[Choice, Blocked] | None = None
        self._blocks: dict[str, Blocked] = {}  # The first in each pool, the best pool first.

    def among(self, choices: Sequence[Choice]) -> Decision | None:
        """Take chips that are free, else those that are being freed, else those of jobs that must yield."""
        job, board, full = self._job, self._board, []
        for choice in choices:
            if not (blocked := closed(job, choice, board)):
                until_s = choice.until_s(job, board.now_s)
                if not isinstance(hosts := board.room.free(choice.option.ask, until_s), Blocked):
                    return self._start(choice, hosts)
                full.append((choice, until_s))
                self._first_blocked, blocked = self._first_blocked or (choice, hosts), hosts
            self._blocks.setdefault(choice.option.stock.pool.name, blocked)
        for choice, until_s in full:
            if not isinstance(hosts := board.room.coming(choice.option.ask, until_s), Blocked):
                return self._await(choice, hosts)
        for choice, _ in full:
            is_urgent = not self._may_wait and choice.can_be_on_time(job, board.now_s)
            if (freed := self._preemptor.evict(self._entry, choice, is_urgent=is_urgent)) is not None:
                return self._await(choice, freed)
        return None

    def give_up(self, patience: str) -> Wait:
        """`patience` says why it has not tried its dearer options, if it has any."""
        obstacle = next(iter(self._blocks.values())).obstacle
        pools = wording.by_pool({pool: blocked.reason for pool, blocked in self._blocks.items()})
        kind = Obstacle.CHEAPER if patience and obstacle is Obstacle.ROOM else obstacle
        return self._entry.wait(f"{patience} {pools}".lstrip(), kind, self._promise())

    def _promise(self) -> Kept | None:
        if not self._first_blocked:
            return None
        choice, blocked = self._first_blocked
        promised = self._board.room.promise(choice.option.ask, blocked)
        return _kept(choice, *promised) if promised else None

    def _start(self, choice: Choice, hosts: list[int]) -> Decision:
        job, board, stock = self._job, self._board, choice.option.stock
        # A job that is moving comes here only to keep its room until it has stopped.
        if job.run or not ramp_take(choice, board):
            board.earmark(job, choice, hosts)
            reason = f"Starts in pool {stock.pool.name} are staggered. Its turn comes within minutes."
            return self._entry.wait(reason, Obstacle.SOON, _kept(choice, hosts))
        return board.start(job, choice, hosts, wording.start(job, choice, is_best=choice is self._best))

    def _await(self, choice: Choice, hosts: list[int]) -> Wait:
        self._board.earmark(self._job, choice, hosts)
        reason = f"It starts on {wording.where(choice.option)} once the jobs that are stopping there have gone."
        return self._entry.wait(reason, Obstacle.SOON, _kept(choice, hosts))


def _kept(choice: Choice, hosts: list[int], by_s: float | None = None) -> Kept:
    stock, shape, _ = choice.option
    return Kept(stock, shape, stock.named(hosts), by_s)
