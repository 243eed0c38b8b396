"""Simpler policies, for comparison. Each takes jobs as they came, keeps to the same limits, and never moves one."""

from collections.abc import Callable
from dataclasses import dataclass
from zlib import crc32

from scheduler.planner.board import Board, Entry
from scheduler.planner.choices import Choice
from scheduler.planner.decisions import Decision, Refuse
from scheduler.planner.obstacles import Blocked
from scheduler.planner.planning import plan
from scheduler.planner.snapshot import Job, Snapshot
from scheduler.simulation.replay import Policy


@dataclass(frozen=True)
class FirstCome:
    prefer: Callable[[Job, Choice], float]  # Of the options that are free, it takes the lowest.
    reserves: bool = False  # Later jobs go first only if they cannot delay the one that has waited longest.

    def __call__(self, snapshot: Snapshot) -> list[Decision]:
        if all(job.run for job in snapshot.jobs):
            return []
        board = Board(snapshot)
        waiting = sorted((entry for entry in board.entries if not entry.job.run), key=lambda e: e.job.submitted_s)
        return [decision for entry in waiting if (decision := self._place(entry, board))]

    def _place(self, entry: Entry, board: Board) -> Decision | None:
        job, blocks = entry.job, []
        if not entry.choices:
            return Refuse(job.name, "")
        affordable = (choice for choice in entry.choices if board.purse.affords(job, choice))
        for choice in sorted(affordable, key=lambda choice: self.prefer(job, choice)):
            hosts = board.room.free(choice.option.ask, choice.until_s(job, board.now_s))
            if not isinstance(hosts, Blocked):
                return board.start(job, choice, hosts, "")
            blocks.append((choice.option.ask, hosts))
        if self.reserves and blocks:
            board.room.promise(*blocks[0])
        return None


POLICIES: dict[str, Policy] = {
    "gridcost": plan,
    "blind": FirstCome(lambda job, choice: crc32(f"{choice.option.stock.name} {job.name}".encode()) % 1009),
    "fastest": FirstCome(lambda job, choice: choice.seconds),
    "cheapest": FirstCome(lambda job, choice: choice.marginal),
    "backfill": FirstCome(lambda job, choice: choice.seconds, reserves=True),
}
