"""What a Slurm job was allocated, from text like `cpu=32,gres/gpu=4,gres/gpu:a100=4,mem=256G`."""

import re
from typing import NamedTuple

from gridcost.jobs.labels import MIG_SLICES

_ACCELERATOR = re.compile(r"(?:^|,)(?:gres/)?[gt]pu(?::(?P<type>[^=,]+?))?[=:](?P<count>\d{1,7})(?=$|[,(])")
_CORES = re.compile(r"(?:^|,)cpu=(\d{1,9})(?=$|,)")
_MIG_PROFILE = re.compile(r"(?:^|[_-])(?:mig[_-])?([1-7])g\.\d+gb.*")


class Allocation(NamedTuple):
    chips: float
    cores: int
    model: str  # as the site's GRES names it; blank if it names none, or several

    def __str__(self) -> str:
        return f"{self.chips:g} {self.model or 'chips'}" if self.chips else f"{self.cores} cores"


def parse_allocation(text: str) -> Allocation:
    """A typed count lists again the devices that the plain one counts."""
    text = text.lower()
    counts = {found["type"]: int(found["count"]) for found in _ACCELERATOR.finditer(text)}
    if not counts and re.search(r"gres/(shard|mps)\b", text):
        raise ValueError("holds shards of a GPU, and sacct does not say how many make one. Import it in a jobs table")
    untyped = max(counts.pop(None, 0) - sum(counts.values()), 0)
    chips = untyped + sum(count * _share(name) for name, count in counts.items())
    models = {_MIG_PROFILE.sub("", name) for name in counts}
    cores = _CORES.search(text)
    return Allocation(chips, int(cores[1]) if cores else 0, models.pop() if len(models) == 1 else "")


def _share(gres_type: str) -> float:
    profile = _MIG_PROFILE.search(gres_type)
    return int(profile[1]) / MIG_SLICES if profile else 1
