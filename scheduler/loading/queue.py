"""The dispatcher's jobs that have not ended, with their launches."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from gridcost.jobs.models import LIVE
from scheduler.backends.engine import Checkpoint
from scheduler.models import Launch, Submission
from scheduler.spec import Spec, Stage


class Queued(NamedTuple):
    """A submission as it stands."""

    pk: int
    name: str
    state: str
    reason: str
    user: str
    stage: int
    submitted: datetime
    waiting_since: datetime
    not_before: datetime | None
    spec: Spec
    launches: Sequence[Launch] = ()  # Oldest first.
    obstacle: str = ""
    rank: list[float] | None = None

    @property
    def step(self) -> Stage:
        return self.spec.steps[self.stage]

    @property
    def live(self) -> Launch | None:
        return self.launches[-1] if self.launches and self.launches[-1].live else None

    def begun(self, stage: int) -> list[Launch]:
        return [launch for launch in self.launches if launch.stage == stage and launch.attempt.start]

    def time_left_s(self, now_s: float) -> float:
        return self.step.max_runtime - sum(launch.seconds(now_s) for launch in self.begun(self.stage))

    @property
    def notice_s(self) -> float:
        return self.step.preemption.notice if self.step.preemption else 0

    @property
    def checkpoint(self) -> Checkpoint | None:
        saved = [launch for launch in self.launches if launch.stage == self.stage and launch.checkpoint_uri]
        return (
            Checkpoint(saved[-1].checkpoint_uri, saved[-1].checkpoint_sha256, saved[-1].checkpoint_epoch)
            if saved
            else None
        )


# A spec never changes, and a long queue's would take most of a plan's time to read again.
_specs: dict[str, Spec] = {}


def queue_load() -> list[Queued]:
    global _specs
    open_ = Submission.objects.filter(job__state__in=LIVE).order_by("pk")
    fields = (
        "pk",
        "job__name",
        "job__state",
        "job__reason",
        "job__user",
        "stage",
        "submitted",
        "waiting_since",
        "not_before",
        "obstacle",
        "rank",
    )
    rows: list[Any] = list(open_.values_list(*fields))
    specs = {name: spec for _, name, *_ in rows if (spec := _specs.get(name))}
    unread = Submission.objects.filter(pk__in=[pk for pk, name, *_ in rows if name not in specs])
    _specs = specs = specs | {
        name: Spec.model_validate_json(text) for name, text in unread.values_list("job__name", "spec")
    }
    launches = defaultdict(list)
    for launch in Launch.objects.filter(submission__in=open_).select_related("attempt", "pool").order_by("pk"):
        launches[launch.submission_id].append(launch)
    return [Queued._make((*row[:-2], specs[row[1]], launches.get(row[0], ()), *row[-2:])) for row in rows]
