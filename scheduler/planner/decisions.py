"""What a plan proposes. Each decision has a reason that an engineer can act on."""

from enum import StrEnum
from typing import NamedTuple, TypeAlias

from scheduler.planner.obstacles import Obstacle
from scheduler.planner.snapshot import Shape, Stock


class Cause(StrEnum):
    """Why an attempt is stopped before its work is done."""

    PREEMPTED = "preempted"
    MOVED = "moved"
    BUDGET = "budget"
    IDLE = "idle"
    HEAT = "heat"
    # The dispatcher's own.
    CANCELLED = "cancelled"
    TIMEOUT = "timeout"
    NO_CAPACITY = "no capacity"


class Start(NamedTuple):
    job: str
    reason: str
    stock: Stock
    shape: Shape
    chips: int
    hosts: tuple[str, ...]  # Over which the chips are evenly spread, if the stock has any.
    time_limit_s: float
    shortened: bool  # To what its budgets can pay for.
    egress: int  # The most that its declared transfers can cost.


class Kept(NamedTuple):
    """Chips that are kept for a waiting job. Others may use them only if they will have gone in time."""

    stock: Stock
    shape: Shape
    hosts: tuple[str, ...]
    by_s: float | None  # The latest that they come free. None: as soon as the jobs that are stopping have gone.


class Wait(NamedTuple):
    job: str
    reason: str
    obstacle: Obstacle
    rank: tuple[float, ...] = ()  # Waiting jobs are considered from the lowest.
    kept: Kept | None = None


class Refuse(NamedTuple):
    """The job could not run even on an empty grid."""

    job: str
    reason: str


class Stop(NamedTuple):
    """Have a running job checkpoint and queue again: a preemption, or the first half of a move."""

    job: str
    reason: str
    cause: Cause


class Flag(NamedTuple):
    """The job runs on, and its owner is told. `topic` stays the same while the wording changes."""

    job: str
    reason: str
    topic: str


class Cool(NamedTuple):
    """Ask the building for more cooling, and recommend a power cap for each chip."""

    zone: str
    reason: str
    cap_watts: float | None
    shedding: bool  # Jobs are being moved out of it.


Decision: TypeAlias = Start | Wait | Refuse | Stop | Flag | Cool
