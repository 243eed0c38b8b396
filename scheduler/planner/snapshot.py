"""All that a plan depends on, as plain data. Times are seconds since 1970, and money is micros."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from math import inf
from typing import NamedTuple

from gridcost.policy.rules import Standing

HOUR_S = 3600


class Tier(IntEnum):
    PRODUCTION = 0
    STANDARD = 1
    EXPLORATORY = 2


class Speed(NamedTuple):
    """How fast a job is expected to go on one shape."""

    epoch_s: float | None = None
    basis: str = "catalogue"
    doubt: float = 0  # The share by which it may take longer, which deadlines allow for.
    pace: float = 1  # Where epochs cannot be timed: the share of its time limit that it is taken to need.


class Shape(NamedTuple):
    """One way to run a job."""

    model: str
    chips: int  # Of each slice.
    slices: int = 1
    speed: Speed = Speed()
    topology: tuple[int, ...] = ()  # Of a TPU slice.
    precision: str = ""


class Need(NamedTuple):
    """What decides where a job may run. Jobs with the same need share the work of finding out."""

    team: str
    shapes: tuple[Shape, ...]
    resumable: bool = False
    sites: tuple[str, ...] = ()
    affinity: tuple[str, ...] = ()
    bandwidth_gbps: float = 0
    max_cost_per_epoch: int | None = None
    family: str = ""  # The only kind of accelerator on which its checkpoint can resume.


class Data(NamedTuple):
    """What must reach a job before it can go on: its checkpoint, or the output of the stage before."""

    gib: float
    pool: str
    site: str


class Onward(NamedTuple):
    """What a stage hands to the next, and what the next needs."""

    gib: float
    need: Need


class Ceiling(NamedTuple):
    """The most that a chip-hour can use, in an attempt that is over within `reach_s`. None is unknown."""

    reach_s: float
    micros: float | None
    kwh: float | None = None
    missing_price: str = ""  # Why `micros` is unknown.


class Use(NamedTuple):
    """Chips that are held."""

    stock: str
    chips: int
    hosts: tuple[str, ...] = ()  # Over which they are evenly spread.


@dataclass(slots=True, kw_only=True)
class Run:
    use: Use
    shape: Shape
    started_s: float
    until_s: float  # When the engine will have ended it, at the latest.
    stopping: bool = False
    moving: bool = False  # It is stopping in order to start elsewhere.
    idle_s: float = 0
    unreported_s: float = 0  # How long it has worked since its last epoch was reported, which a move may lose.


@dataclass(slots=True, kw_only=True)
class Job:
    name: str
    need: Need
    time_left_s: float
    project: str = ""
    tier: Tier = Tier.STANDARD
    submitted_s: float = 0
    waiting_since_s: float = 0
    not_before_s: float = 0
    deadline_s: float | None = None
    epochs_left: float | None = None
    notice_s: float = 0
    min_run_s: float = 0
    interruptions: int = 0
    egress_gib: float = 0
    data: tuple[Data, ...] = ()
    onward: Onward | None = None
    run: Run | None = None


class Commitment(NamedTuple):
    """Chips that cost nothing more to use."""

    chips: int
    full: float | None
    overflows: bool  # More can be had on demand.


class Host(NamedTuple):
    """A machine, or a fixed slice. Racks and zones have names that no other site's share."""

    name: str
    chips: int
    rack: str = ""
    zone: str = ""


class Pool(NamedTuple):
    name: str
    chips: float = inf
    tags: frozenset[str] = frozenset()
    reserved_for: tuple[str, ...] = ()  # Case-folded.
    lends: bool = False
    preemptible: bool = False
    checkpoint_site: str = ""
    fabric_gbps: float = inf
    transfer_gbps: float = 10
    ramp_watts: float = inf  # That may be added in a minute.
    reclaim_after_s: float = inf
    start_up_s: float = 0
    start_within_s: float = 0
    teardown_s: float = 0
    congestion: str = ""  # What its telemetry shows, if anything is wrong.


@dataclass(frozen=True, eq=False, kw_only=True)
class Stock:
    """Chips of a pool that are alike in model, site and price. Prices are for a chip-hour, and None is unpriced."""

    name: str
    pool: Pool
    model: str
    site: str = ""
    kind: str = "gpu"
    family: str = ""
    tags: frozenset[str] = frozenset()
    chips: float = inf
    hosts: tuple[Host, ...] = ()  # With none, the engine finds the machines.
    slice: tuple[int, ...] = ()  # The topology that each of its `hosts` has, if they are fixed slices.
    shares_slices: bool = False  # Each fixed slice is one machine, which small jobs can share.
    spare_cores: bool = False  # Its chips are the cores that hosts with accelerators can spare.
    rented: bool = False
    spot: bool = False

    full: float | None = None
    marginal: float | None = None
    commitment: Commitment | None = None
    ceilings: tuple[Ceiling, ...] = (Ceiling(inf, None),)  # The nearest first.
    peak_watts: float | None = None
    load_watts: float | None = None  # What a chip at its peak draws over an idle one.
    power_limited: bool = False  # Its hosts are under a rack's or a site's limit.

    def ceiling(self, seconds: float) -> Ceiling:
        """For an attempt that holds its chips this long, however late the pool may start it."""
        for ceiling in self.ceilings:
            if ceiling.reach_s >= seconds + self.pool.start_within_s:
                break
        return ceiling

    def named(self, hosts: Sequence[int]) -> tuple[str, ...]:
        return tuple(self.hosts[host].name for host in hosts)

    @property
    def is_priced(self) -> bool:
        return self.ceilings[0].micros is not None

    @property
    def missing_price(self) -> str:
        return self.ceilings[0].missing_price


class Outage(NamedTuple):
    """The stock has lately turned down a job of this many chips."""

    chips: int
    reason: str


class Zone(NamedTuple):
    """Hosts that share their air. A margin is how far the chip that is closest to throttling is from it, in °C."""

    margin: float  # Now.
    margin_soon: float  # If the drift goes on.
    margin_loaded: float  # If its idle chips were put to work as well.
    celsius_per_watt: float  # What more load does to its air.
    warned_s: float | None = None  # When the cooling system was told, or load was last taken away.


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    now_s: float
    jobs: Sequence[Job]
    stocks: Sequence[Stock]
    closed: Mapping[str, str] = field(default_factory=dict)  # Pools that offer nothing, and why.
    outages: Mapping[str, Outage] = field(default_factory=dict)  # By stock.
    outside: Sequence[Use] = ()  # Held by jobs that the dispatcher did not start.
    budgets: Sequence[Standing] = ()
    quotas: Mapping[tuple[str, str], int] = field(default_factory=dict)  # By team and model, which may be blank.
    egress_per_gib: Mapping[str, float] = field(default_factory=dict)  # The highest price out of each site.
    # What each power limit leaves for load once everything under it is idle.
    rack_watts: Mapping[str, float] = field(default_factory=dict)
    site_watts: Mapping[str, float] = field(default_factory=dict)
    zones: Mapping[str, Zone] = field(default_factory=dict)
