"""What the sample teams train, and how long an epoch takes on each kind of hardware. The speeds are invented. Pure."""

from typing import NamedTuple


class Workload(NamedTuple):
    name: str
    epochs: int
    samples: int  # In an epoch.
    tokens_per_sample: int
    losses: tuple[float, float]  # At the start, and once it has converged.
    checkpoint_gib: int
    minutes: dict[str, float]  # An epoch's, by model and chips.


LLM = Workload(
    *("llm-7b-finetune", 10, 245_760, 4096, (1.9, 0.92), 310),
    {"h100:8": 216, "mi300x:8": 205, "a100:32": 124, "v5p:16": 118, "v5p:8": 224},
)
VIT = Workload(
    *("vit-large-pretrain", 16, 14_197_122, 0, (6.4, 2.3), 90),
    {"h100:8": 120, "h100:4": 229, "a100:8": 262, "mi300x:8": 139, "v6e:8": 112, "v6e:16": 61},
)
CONFORMER = Workload(
    *("speech-conformer", 14, 9_600_000, 0, (3.1, 0.41), 60),
    {"h100:8": 126, "h100:4": 240, "a100:8": 251, "a100:4": 478, "v6e:8": 131},
)
RANKER = Workload(
    *("click-ranker", 8, 4_200_000_000, 0, (0.19, 0.124), 140),
    {"h100:4": 104, "a100:4": 181, "v6e:4": 96, "cpu:128": 660},
)
FOLDING = Workload(
    *("protein-folding", 12, 132_000, 0, (8.2, 3.4), 45),
    {"h100:8": 181, "a100:8": 366, "mi300x:8": 212, "v5p:8": 197},
)
LONG_CONTEXT = Workload(
    *("long-context-3b", 8, 36_000, 65_536, (2.9, 1.85), 160),
    {"v5p:16": 178, "h100:8": 318},
)
# Its epochs are short enough to watch.
RESNET = Workload(
    *("resnet50-check", 20, 128_116, 0, (5.8, 1.7), 0),
    {"a100:2": 0.42, "h100:1": 0.45, "v6e:4": 0.2},
)
