"""The legal shapes of TPU slices. A slice's name counts TensorCores, while prices count chips."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement
from math import prod

from gridcost.errors import Refused

Topology = tuple[int, ...]

CHIPS_PER_VM = 4  # In every multi-host slice.
_FLAT: list[Topology] = [(1, 1), (2, 2), (2, 4), (4, 4), (4, 8), (8, 8), (8, 16), (16, 16)]
_BELOW_A_CUBE: list[Topology] = [(2, 2, 1), (2, 2, 2), (2, 2, 4), (2, 4, 4)]


@dataclass(frozen=True)
class Generation:
    prefix: str
    cores_per_chip: int
    chips_per_host: int
    most_chips: int
    dimensions: int


GENERATIONS = {
    "v4": Generation("v4", cores_per_chip=2, chips_per_host=4, most_chips=4096, dimensions=3),
    "v5e": Generation("v5litepod", cores_per_chip=1, chips_per_host=8, most_chips=256, dimensions=2),
    "v5p": Generation("v5p", cores_per_chip=2, chips_per_host=4, most_chips=6144, dimensions=3),
    "v6e": Generation("v6e", cores_per_chip=1, chips_per_host=8, most_chips=256, dimensions=2),
    "tpu7x": Generation("tpu7x", cores_per_chip=2, chips_per_host=4, most_chips=9216, dimensions=3),
}


@dataclass(frozen=True)
class Slice:
    model: str
    topology: Topology

    @property
    def chips(self) -> int:
        return prod(self.topology)

    @property
    def name(self) -> str:
        generation = GENERATIONS[self.model]
        return f"{generation.prefix}-{self.chips * generation.cores_per_chip}"

    @property
    def hosts(self) -> int:
        """Its virtual machines. A slice that fits one host takes one."""
        return 1 if self.chips <= GENERATIONS[self.model].chips_per_host else self.chips // CHIPS_PER_VM


def topology_name(topology: Topology) -> str:
    return "x".join(map(str, topology))


@cache
def legal_slices(model: str) -> tuple[Slice, ...]:
    """Every legal slice of a TPU model, smallest first, and the most cube-like first among equals."""
    generation = GENERATIONS[model]
    topologies = _FLAT
    if generation.dimensions == 3:
        sides = range(4, generation.most_chips // 16 + 1, 4)
        cubes = (
            (a, b, c)
            for a, b in combinations_with_replacement(sides, 2)
            for c in range(b, generation.most_chips // (a * b) + 1, 4)
        )
        topologies = _BELOW_A_CUBE + sorted(cubes, key=lambda shape: (prod(shape), sum(shape), max(shape)))
    return tuple(Slice(model, topology) for topology in topologies)


@cache
def slice_named(name: str) -> Slice:
    """The slice that Google calls `name`, such as `v5p-8`, which has 4 chips."""
    prefix, _, count = name.strip().lower().rpartition("-")
    model = next((model for model, generation in GENERATIONS.items() if prefix in (model, generation.prefix)), None)
    if model is None or not count.isdecimal():
        raise Refused(f"{name!r} is not a TPU slice. A slice is named like v5p-8, v5litepod-16 or v6e-8.")
    slices, chips = legal_slices(model), int(count) / GENERATIONS[model].cores_per_chip
    nearest = next((legal for legal in slices if legal.chips >= chips), slices[-1])
    if nearest.chips != chips:
        raise Refused(f"There is no TPU slice {name}. The nearest is {nearest.name}, with {nearest.chips} chips.")
    return nearest
