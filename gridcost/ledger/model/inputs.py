"""What the cost model is told: the hardware, its prices within a window, and who claimed it when."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gridcost.clock import FOREVER_MS
from gridcost.ledger.model.assets import Purchase
from gridcost.ledger.model.rates import Rate
from gridcost.ledger.model.timeline import Timeline
from telemetry.draw import HostDraw

Floats: TypeAlias = NDArray[np.float64]
Instants: TypeAlias = NDArray[np.int64]
# Given the instants wanted for each host, yields the measured energy of those that have any.
DrawReader: TypeAlias = Callable[[Mapping[str, Instants]], Iterable[tuple[str, HostDraw]]]


class Payer(NamedTuple):
    job: str
    attempt: int | None = None
    team: str = ""
    project: str = ""


class Part(NamedTuple):
    """An epoch of an attempt or, with `after`, the time from that epoch to whatever follows."""

    epoch: int
    after: bool = False


class Place(NamedTuple):
    pool: str = ""
    model: str = ""
    site: str = ""
    vendor: str = ""
    host: str = ""


class Watts(NamedTuple):
    """One chip's draw, and its part of the host's own."""

    idle: float
    peak: float
    base: float

    @property
    def held(self) -> float:
        """What a chip is taken to draw when all that is known is that a job holds it."""
        return (self.idle + self.peak) / 2


@dataclass(slots=True, kw_only=True)  # Freezing it would triple the time that it takes to make one.
class Claim:
    """What an attempt held, on a host or somewhere in a pool."""

    payer: Payer
    start_ms: int
    end_ms: int
    chips: float = 0
    cores: float = 0
    host: str = ""
    devices: tuple[int, ...] = ()
    pool: str = ""
    model: str = ""
    spot: bool = False
    parts: tuple[tuple[int, Part], ...] = ()  # When each part starts, in order. Before the first is start-up.


@dataclass(frozen=True, kw_only=True)
class SitePrices:
    electricity: Timeline[Rate] = field(default_factory=Timeline)  # Per kWh.
    cooling: Timeline[Rate] = field(default_factory=Timeline)  # Per kWh that the hardware draws.
    facility: Timeline[Rate] = field(default_factory=Timeline)  # Per kW and month.
    carbon_kg_per_kwh: Timeline[float] = field(default_factory=Timeline)  # With PUE.


@dataclass(frozen=True, kw_only=True)
class Machine:
    """A host that is owned, or has telemetry. One that is not owned is there from its first reading to its last."""

    place: Place
    chips: int
    cores: int | None = None
    is_cpu: bool = False  # Its chips are cores.
    watts: Watts | None = None
    base_watts: float | None = None
    site: SitePrices = field(default_factory=SitePrices)
    purchase: Purchase | None = None
    present_ms: tuple[int, int]
    first_used_ms: int = FOREVER_MS  # Its first reading or job, where estimates begin.


class Commitment(NamedTuple):
    chips: int
    rate: Timeline[Rate]


@dataclass(frozen=True, kw_only=True)
class Rental:
    """One model in a rented pool. With no rates at all, it stands for usage that nobody has priced."""

    place: Place
    is_cpu: bool = False
    watts: Watts | None = None
    on_demand: Timeline[Rate] = field(default_factory=Timeline)
    spot: Timeline[Rate] = field(default_factory=Timeline)
    commitments: tuple[Commitment, ...] = ()  # Oldest first, which is the order in which they are used.


@dataclass(frozen=True, kw_only=True)
class Fleet:
    machines: Mapping[str, Machine] = field(default_factory=dict)  # By host.
    rentals: Mapping[tuple[str, str], Rental] = field(default_factory=dict)  # By pool and model.
    sites: Mapping[str, SitePrices] = field(default_factory=dict)
    watts: Mapping[str, Watts] = field(default_factory=dict)  # By model.
    cpu_models: frozenset[str] = frozenset({"cpu"})
