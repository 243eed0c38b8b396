"""The dispatcher's jobs that have not ended, with their launches."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import FloatField, Func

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
    obstacle: str
    rank: list[float] | None
    submitted_s: float
    waiting_since_s: float
    not_before_s: float
    spec: Spec
    launches: Sequence[Launch] = ()  # Oldest first.

    @property
    def step(self) -> Stage:
        return self.spec.steps[self.stage]

    @property
    def live(self) -> Launch | None:
        return self.launches[-1] if self.launches and self.launches[-1].live else None

    def begun(self, stage: int) -> list[Launch]:
        return [launch for launch in self.launches if launch.stage == stage and launch.attempt.start]

    def time_left_s(self, now_s: float) -> float:
        if not self.launches:
            return self.step.max_runtime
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
    live = Submission.objects.filter(job__state__in=LIVE).order_by("pk")
    # Reading them as datetimes would take longer than all the rest.
    times = (_seconds(name) for name in ("submitted", "waiting_since", "not_before"))
    fields = "pk", "job__name", "job__state", "job__reason", "job__user", "stage", "obstacle", "rank"
    rows: list[Any] = list(live.values_list(*fields, *times))
    specs, launches = _specs_of({name: pk for pk, name, *_ in rows}), defaultdict(list)
    theirs = Launch.objects.filter(submission__in=live).select_related("attempt").prefetch_related("pool")
    for launch in theirs.defer("settings", "seen", "stop_sent", "warned").order_by("pk"):
        launches[launch.submission_id].append(launch)
    return [Queued._make((*row, specs[row[1]], launches.get(row[0], ()))) for row in rows]


def _seconds(field: str) -> Func:
    return Func(field, template="coalesce(date_part('epoch', %(expressions)s), 0)", output_field=FloatField())


def _specs_of(pks: Mapping[str, int]) -> dict[str, Spec]:
    global _specs
    specs = {name: spec for name in pks if (spec := _specs.get(name))}
    unread = Submission.objects.filter(pk__in=[pk for name, pk in pks.items() if name not in specs])
    specs |= {name: Spec.model_validate_json(text) for name, text in unread.values_list("job__name", "spec")}
    _specs = specs
    return specs
