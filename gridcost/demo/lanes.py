"""Who runs what, and where. A lane is one team's runs of one workload, one after another on the same hardware. Pure."""

from dataclasses import dataclass, replace
from datetime import timedelta

from gridcost.demo.calendar import COMMITMENT_IDLE_FROM
from gridcost.demo.grid import HOSTS, SIMULATED
from gridcost.demo.workloads import CONFORMER, FOLDING, LLM, LONG_CONTEXT, RANKER, RESNET, VIT, Workload


@dataclass(frozen=True)
class Lane:
    name: str  # Its jobs' names begin with this and a hyphen, and no others do.
    payer: str  # Team and project, with a slash between.
    workload: Workload
    hardware: str
    place: str  # A host, or a rented pool.
    first_device: int = 0
    precision: str = "bf16"
    spot: bool = False
    priority: str = "standard"
    rest_hours: float = 3  # The mean pause between runs.
    failure_share: float = 0.05
    weekend_off_share: float = 0.4  # Of the runs that would start at a weekend, those that wait for Monday.
    # In days from the making of the demo.
    begins: int | None = None
    ends: int | None = None
    has_history: bool = True  # Without it, it is only ever submitted to the dispatcher.

    @property
    def team(self) -> str:
        return self.payer.partition("/")[0]

    @property
    def project(self) -> str:
        return self.payer.partition("/")[2]

    @property
    def model(self) -> str:
        return self.hardware.partition(":")[0]

    @property
    def chips(self) -> int:
        return int(self.hardware.partition(":")[2])

    @property
    def host(self) -> str:
        return self.place if self.place in HOSTS else ""

    @property
    def pool(self) -> str:
        return HOSTS[self.place].pool if self.host else self.place

    @property
    def devices(self) -> tuple[int, ...]:
        names_them = self.host and HOSTS[self.host].machine.devices
        return tuple(range(self.first_device, self.first_device + self.chips)) if names_them else ()

    @property
    def is_dispatched(self) -> bool:
        return self.pool in SIMULATED

    @property
    def epoch(self) -> timedelta:
        slower = 1.8 if self.precision == "fp32" and self.model != "cpu" else 1
        return timedelta(minutes=self.workload.minutes[self.hardware] * slower)


STARVED = Lane("asr-multilingual", "speech/transcription", CONFORMER, "h100:8", "oslo-h100-04")
LEAKING = Lane("vit-distil", "vision/detection", VIT, "a100:8", "cloud-a100", rest_hours=1, failure_share=0)
GRANTED = Lane("context-256k", "research/long-context", LONG_CONTEXT, "v5p:16", "tpu-v5p", rest_hours=1)
IDLE_POOL = "tpu-v6e"
_FINISHED = Lane("vit-scale", "vision/foundation", VIT, "v6e:16", IDLE_POOL, rest_hours=1, ends=COMMITMENT_IDLE_FROM)
_CHECK = Lane("nightly-tpu", "vision/regression", RESNET, "v6e:4", IDLE_POOL, rest_hours=24)
_RANKER = Lane("feed-daily", "ranking/feed", RANKER, "cpu:128", "oslo-cpu-01", precision="fp32")

LANES = (
    # On pools that GridCost observes. Nobody uses oslo-cpu-04.
    Lane("instruct-sft", "language/assistant", LLM, "h100:8", "oslo-h100-01", rest_hours=2),
    Lane("instruct-dpo", "language/assistant", LLM, "h100:8", "oslo-h100-02"),
    Lane("vit-retail", "vision/detection", VIT, "h100:8", "oslo-h100-03"),
    STARVED,
    Lane("fold-multimer", "biology/structures", FOLDING, "h100:8", "oslo-h100-05"),
    Lane("search-rank", "ranking/search", RANKER, "h100:4", "oslo-h100-06"),
    Lane("asr-streaming", "speech/captions", CONFORMER, "h100:4", "oslo-h100-06", first_device=4, rest_hours=6),
    Lane("translate-sft", "language/translation", LLM, "mi300x:8", "oslo-mi300x-01", failure_share=0.1),
    Lane("fold-antibody", "biology/antibodies", FOLDING, "mi300x:8", "oslo-mi300x-02", rest_hours=8),
    _RANKER,
    replace(_RANKER, name="feed-weekly", place="oslo-cpu-02", rest_hours=12),
    replace(_RANKER, name="search-baseline", payer="ranking/search", place="oslo-cpu-03", rest_hours=20),
    Lane("code-sft", "language/code", LLM, "h100:8", "dallas-h100-01"),
    Lane("ads-rank", "ranking/ads", RANKER, "h100:4", "dallas-h100-02", rest_hours=2),
    Lane("vit-medical", "biology/imaging", VIT, "h100:4", "dallas-h100-02", first_device=4, rest_hours=6),
    Lane("vit-video", "vision/video", VIT, "h100:8", "dallas-h100-03", rest_hours=1),
    Lane("fold-enzyme", "biology/structures", FOLDING, "h100:8", "dallas-h100-04", precision="fp32", rest_hours=1),
    LEAKING,
    Lane("safety-sft", "language/safety", LLM, "a100:32", "cloud-a100", precision="fp16", weekend_off_share=1),
    Lane("fold-binder", "biology/antibodies", FOLDING, "a100:8", "cloud-a100", precision="fp16", begins=-18),
    # On pools that it dispatches to.
    Lane("asr-telephone", "speech/transcription", CONFORMER, "a100:8", "dallas-a100-01"),
    Lane("fold-screen", "biology/antibodies", FOLDING, "a100:8", "dallas-a100-02"),
    Lane("vit-satellite", "vision/detection", VIT, "a100:8", "dallas-a100-03"),
    Lane("ads-retrieval", "ranking/ads", RANKER, "a100:4", "dallas-a100-04", priority="production"),
    Lane("assistant-release", "language/assistant", LLM, "h100:8", "cloud-h100", priority="production", begins=-50),
    Lane("context-ablation", GRANTED.payer, LONG_CONTEXT, "h100:8", "cloud-h100", spot=True),
    Lane("base-continued", "language/base-model", LLM, "v5p:16", "tpu-v5p", rest_hours=1),
    GRANTED,
    Lane("summarise-sft", "language/assistant", LLM, "v5p:8", "tpu-v5p", rest_hours=1),
    Lane("fold-design", "biology/structures", FOLDING, "v5p:8", "tpu-v5p", rest_hours=1),
    _FINISHED,
    replace(_FINISHED, name="vit-sweep", hardware="v6e:8"),
    replace(_FINISHED, name="vit-probe", hardware="v6e:8"),
    Lane("asr-dialects", "speech/captions", CONFORMER, "v6e:8", IDLE_POOL),
    Lane("feed-realtime", "ranking/feed", RANKER, "v6e:4", IDLE_POOL, rest_hours=2),
    _CHECK,
    replace(_CHECK, name="nightly-gpu", hardware="h100:1", place="cloud-h100"),
    # These start and finish while someone watches.
    replace(_CHECK, name="merge-tpu", rest_hours=0.05, has_history=False),
    replace(_CHECK, name="merge-gpu", hardware="a100:2", place="dallas-a100", rest_hours=0.02, has_history=False),
    # These wait: for a slice, for their team's quota, and for a budget.
    Lane("base-anneal", "language/base-model", LLM, "v5p:16", "tpu-v5p", rest_hours=0, has_history=False),
    Lane("asr-noisy", "speech/captions", CONFORMER, "a100:4", "dallas-a100", rest_hours=0, has_history=False),
    replace(GRANTED, name="context-1m", priority="exploratory", has_history=False),
)
