"""What the dispatcher asks of an engine. An attempt is known by its name, which is fixed before it is launched."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import ClassVar, Generic, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict

from gridcost.fleet.slices import Slice
from gridcost.jobs.records import Held
from scheduler.backends.settings import PoolSettings
from scheduler.planner.snapshot import Shape

Settings = TypeVar("Settings", bound=PoolSettings)
LOG_BYTES = 32 * 1024


class Checkpoint(NamedTuple):
    uri: str
    sha256: str = ""
    epoch: int = 0  # The epochs that were complete when it was written.


class Order(BaseModel):
    """One attempt, as it was committed. Its text is the engineer's, and must reach the engine only as data."""

    model_config = ConfigDict(frozen=True)

    name: str  # A DNS label of 30 characters at most, which no other attempt has.
    job: str
    team: str
    stage: str
    number: int  # Of the job's attempts, from 1.

    command: tuple[str, ...]
    image: str
    env: dict[str, str]
    secrets: dict[str, str]  # Variables, each with its name in the engine's own store.

    site: str
    model: str
    kind: str  # gpu, tpu or cpu. A chip of a CPU is a core.
    chips: int  # Over all its slices.
    slice: Slice | None
    slices: int
    spot: bool
    held: tuple[Held, ...]  # Its hosts and devices. One without a host leaves the choice to the engine.
    precision: str

    # The engine itself warns the program `time_limit_s` after its start, and ends it `notice_s` later.
    time_limit_s: float
    notice_s: float
    shortened: bool  # A budget could not pay for all the time that the job has left, so it will be resumed.

    resumable: bool
    resume: Checkpoint | None  # The program is given its hash, to check before it goes on from it.
    epochs: int | None
    epoch_s: float | None  # What an epoch is expected to take.

    @property
    def shape(self) -> Shape:
        topology = self.slice.topology if self.slice else ()
        return Shape(self.model, self.chips // self.slices, self.slices, topology=topology, precision=self.precision)

    @property
    def takes_spare_cores(self) -> bool:
        """Whether it runs on the cores of hosts with accelerators."""
        return any(held.cores for held in self.held)


class Phase(StrEnum):
    PENDING = "pending"  # Accepted, and not yet billed.
    SUSPENDED = "suspended"  # It holds nothing: pending if it has never started, and otherwise preempted.
    RUNNING = "running"  # Billed, even if it is being stopped or torn down.
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    TIMEOUT = "timeout"
    PREEMPTED = "preempted"  # By the engine or the cloud.
    STOPPED = "stopped"  # By `Engine.stop`, whatever the program's exit status.
    NO_CAPACITY = "no capacity"  # It never started, and may elsewhere.


class EpochReport(NamedTuple):
    number: int
    start: datetime
    end: datetime


@dataclass(frozen=True)
class Status:
    """Any phase past RUNNING confirms that billing has ended. Without a `start`, the attempt costs nothing."""

    phase: Phase
    start: datetime | None = None
    end: datetime | None = None
    message: str = ""  # For the engineer: why it is pending, or how it failed.
    # What files and labels will call the attempt, if not its name, so that their accounts merge with ours.
    engine_id: str = ""
    cluster: str = ""
    logs_url: str = ""  # Where people can read its whole output.
    epochs: tuple[EpochReport, ...] = ()  # Repeating one does no harm.
    checkpoint: Checkpoint | None = None  # The latest.


def exit_explained(code: int) -> str:
    """A negative code is the signal that ended the program."""
    if code < 0:
        return f"Its program was ended by signal {-code}."
    usually = {126: "a command could not be run", 127: "a command was not found"}.get(code)
    return f"Its program exited with status {code}{f', which usually means that {usually}' if usually else ''}."


class NoCapacity(Exception):
    """A stock-out or a quota: nothing was launched, and the job falls through to its next option."""


class Rejected(Exception):
    """The engine will never take this order: nothing was launched, and the job fails with this message."""


class Engine(ABC, Generic[Settings]):
    """One pool's engine. One thread at a time uses it, outside any transaction, and each call must time out.

    Any other exception means "not known": the dispatcher changes nothing, avoids the pool, and asks again.
    """

    SETTINGS: ClassVar[type[PoolSettings]] = PoolSettings
    PICKS_DEVICES: ClassVar[bool] = False  # It can be told an attempt's hosts, but not which of their devices.

    def __init__(self, pool: str, settings: Settings) -> None:
        self.pool, self.settings = pool, settings

    def check(self) -> None:
        """Raise `Refused` if the server is not set up to launch here. It reaches no engine, and bars only launches."""

    def log_tail(self, order: Order) -> bytes:
        """The last `LOG_BYTES` that the attempt has printed. An engine that gives a `logs_url` may give none."""
        return b""

    @abstractmethod
    def launch(self, order: Order) -> None:
        """Start an attempt that `poll` has just not found. If it exists after all, do nothing."""

    @abstractmethod
    def poll(self, attempts: Mapping[str, str]) -> Mapping[str, Status]:
        """Given names, each with its last `engine_id`, say how they stand. Leave out only those surely unknown."""

    @abstractmethod
    def stop(self, name: str, notice_s: float) -> None:
        """Warn the program, end it within `notice_s`, and free all that it holds. Do not wait. It may be repeated."""

    @abstractmethod
    def names(self) -> Iterable[str]:
        """The attempts that hold anything in the engine, or still may. Those of ours that have ended are stopped."""
