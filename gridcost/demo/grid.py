"""What the sample grid is made of. Its vendors and their prices are invented. Pure."""

from typing import NamedTuple

ASTER, BIRCH, CLOUD = "Aster Servers (sample)", "Birch Systems (sample)", "Cirrus Cloud (sample)"
CLOUD_SITE = "us-east"
HOT_RACK = "d2"
# Sample jobs ask for this tag, so they cannot land on a real pool that someone adds to the demo.
TAG = "sample"


class Machine(NamedTuple):
    model: str
    title: str  # As its exporter spells it.
    vendor: str
    chips: int
    devices: int  # That report for themselves.
    price: int
    support_per_year: int
    base_watts: int
    idle_watts: int  # Of a device or, with none, of the processors together.
    busy_watts: int


class Host(NamedTuple):
    name: str
    site: str
    rack: str
    pool: str
    machine: Machine


class Rental(NamedTuple):
    """Its prices are per chip-hour."""

    pool: str
    model: str
    on_demand: str
    spot: str = ""
    committed: str = ""
    committed_chips: int = 0


H100 = Machine("h100", "NVIDIA H100 80GB HBM3", ASTER, 8, 8, 288_000, 14_400, 1500, 72, 670)
A100 = Machine("a100", "NVIDIA A100-SXM4-80GB", ASTER, 8, 8, 148_000, 8_900, 1100, 58, 385)
MI300X = Machine("mi300x", "AMD Instinct MI300X", BIRCH, 8, 8, 232_000, 11_600, 1550, 135, 720)
CPU = Machine("cpu", "", BIRCH, 128, 0, 21_500, 1_300, 170, 150, 690)


def _hosts(site: str, machine: Machine, *racks: str) -> list[Host]:
    pool = f"{site}-{machine.model}"
    return [Host(f"{pool}-{number:02}", site, rack, pool, machine) for number, rack in enumerate(racks, 1)]


HOSTS = {
    host.name: host
    for host in (
        *_hosts("oslo", H100, "o1", "o1", "o1", "o2", "o2", "o2"),
        *_hosts("oslo", MI300X, "o3", "o3"),
        *_hosts("oslo", CPU, "o4", "o4", "o4", "o4"),
        *_hosts("dallas", H100, "d1", "d1", HOT_RACK, HOT_RACK),
        *_hosts("dallas", A100, "d3", "d3", "d4", "d4"),
    )
}
RENTALS = (
    Rental("cloud-a100", "a100", on_demand="2.45"),
    Rental("cloud-h100", "h100", on_demand="4.40", spot="1.95"),
    Rental("tpu-v5p", "v5p", on_demand="3.40", committed="1.85", committed_chips=48),
    Rental("tpu-v6e", "v6e", on_demand="2.30", committed="1.30", committed_chips=48),
)
# The pools that GridCost dispatches to, with their settings. The rest stand for another scheduler's, which it observes.
SIMULATED: dict[str, dict[str, object]] = {
    "dallas-a100": {},
    "cloud-h100": {"chips": 32},
    "tpu-v5p": {"fixed_slices": "2 x v5p-32, 2 x v5p-16"},
    "tpu-v6e": {"fixed_slices": "v6e-16, 4 x v6e-8"},
}
COST_CENTRES = {
    "language": "CC-4100",
    "vision": "CC-4200",
    "speech": "CC-4300",
    "ranking": "CC-5100",
    "biology": "CC-6100",
    "research": "CC-6200",
}
