"""What telemetry tells the rest of the service, as plain data. Times are milliseconds since the epoch."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class HostDraw:
    """A host's measured energy in each of the n segments between `edges_ms`. NaN is "not measured", never zero."""

    edges_ms: NDArray[np.int64]
    """The instants asked for, and those between them at which a meter starts or stops covering."""
    devices: tuple[int, ...]
    """The indexes of the chips that have meters, in the order of the rows below."""
    device_joules: NDArray[np.float64]
    device_utilization: NDArray[np.float64]
    """The mean, from 0 to 1. It serves estimates, so it may be left NaN where joules are measured."""
    host_joules: NDArray[np.float64]
    """The whole host's meter, which includes its devices and processors."""
    cpu_joules: NDArray[np.float64]
    cpu_utilization: NDArray[np.float64]


@dataclass(frozen=True)
class SeenHost:
    name: str
    model_name: str
    """As the exporter spells it; empty if none does."""
    devices: int
    first_ms: int
    last_ms: int


@dataclass(frozen=True)
class Change:
    """An interval in which a host's readings or labels are no longer what they were; or a rack's, or a site's."""

    host: str
    start_ms: int
    end_ms: int
    kind: str = "host"


@dataclass(frozen=True)
class LabelSpan:
    """An unbroken stretch in which a device's series named one pod or batch job. Absent labels are empty."""

    host: str
    device: int
    mig_profile: str
    mig_instance: str
    namespace: str
    pod: str
    hpc_job: str
    start_ms: int
    """The first sample. Only a late sample from before it can move it."""
    end_ms: int
    """The last sample."""


@dataclass(frozen=True)
class ThermalEvent:
    host: str
    device: int
    start_ms: int
    end_ms: int
    kind: Literal["throttled", "over_limit"]
    peak_celsius: float | None


@dataclass(frozen=True)
class Egress:
    """What one meter counted towards a known class of destination. Absent labels are empty."""

    host: str
    device: int | None
    destination: str
    namespace: str
    pod: str
    sent_bytes: NDArray[np.float64]
    """For each segment between the instants asked for, once sorted and unique."""
