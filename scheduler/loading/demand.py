"""The queue, as the planner sees it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Count, Max

from gridcost.errors import Refused
from gridcost.fleet.catalogue import Catalogue
from gridcost.jobs.models import Epoch
from gridcost.money import to_micros
from gridcost.storage import among
from scheduler.loading.history import History, own_seconds_load
from scheduler.loading.queue import Queued
from scheduler.models import Launch
from scheduler.planner.decisions import Cause
from scheduler.planner.snapshot import Data, Job, Need, Onward, Run, Shape, Stock, Tier, Use
from scheduler.shapes import shapes_of
from scheduler.spec import Spec, Stage
from scheduler.speeds import Timing, timed


@dataclass
class Demand:
    jobs: list[Job] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)  # Jobs for which no hardware will do, and why.
    planned: set[int] = field(default_factory=set)  # The attempts that are among `jobs`.
    models: set[str] = field(default_factory=set)  # That any of `jobs` has, or could have.


class DemandLoader:
    def __init__(
        self, queue: Sequence[Queued], stocks: Sequence[Stock], catalogue: Catalogue, history: History, now: datetime
    ) -> None:
        self._queue, self._catalogue, self._now_s = queue, catalogue, now.timestamp()
        self._stocks = {stock.name: (stock, {host.name for host in stock.hosts}) for stock in stocks}
        self._offered = {stock.model for stock in stocks}
        self._timings = history.timings_for(queue, self._now_s)
        self._own_s = own_seconds_load([launch.pk for queued in queue for launch in queued.launches])
        launched = [queued.pk for queued in queue if queued.launches]
        done = Epoch.objects.filter(job__in=among(launched), end__isnull=False, interval=False)
        progress = list(done.values_list("job").annotate(Count("number", distinct=True), Max("end")))
        self._epochs_done = {job: count for job, count, _ in progress}
        self._reported_s = {job: end.timestamp() for job, _, end in progress}
        self._shapes: dict[tuple[object, ...], tuple[Shape, ...]] = {}

    def load(self, idle_s: Mapping[int, float]) -> Demand:
        demand = Demand()
        for queued in self._queue:
            try:
                job = self._job(queued)
            except Refused as refusal:
                demand.refused[queued.name] = str(refusal)
                continue
            if live := queued.live:
                # An attempt on hardware that its pool no longer offers counts as an outside job until it ends.
                if not (run := self._run(live, job, idle_s.get(live.pk, 0))):
                    continue
                job.run = run
                demand.planned.add(live.pk)
                demand.models.add(run.shape.model)
            demand.jobs.append(job)
        demand.models.update(shape.model for shapes in self._shapes.values() for shape in shapes)
        return demand

    def _job(self, queued: Queued) -> Job:
        spec, step, begun = queued.spec, queued.step, queued.begun(queued.stage)
        later = spec.steps[queued.stage + 1 :]
        later_s = sum(each.max_runtime for each in later)
        job = Job(
            name=queued.name,
            need=self._need(spec, step, self._own_timings(begun), _family(queued)),
            time_left_s=queued.time_left_s(self._now_s),
            project=spec.project,
            tier=Tier[spec.priority.upper()],
            submitted_s=queued.submitted_s,
            waiting_since_s=queued.waiting_since_s,
            not_before_s=queued.not_before_s,
            deadline_s=spec.deadline.timestamp() - later_s if spec.deadline else None,
            epochs_left=step.epochs and max(step.epochs - self._done(queued), 0),
            interruptions=sum(not launch.live for launch in begun),
            notice_s=queued.notice_s,
            min_run_s=step.preemption.min_run if step.preemption else 0,
            egress_gib=step.egress_gib,
            data=tuple(_data(queued)) if queued.launches else (),
        )
        if later and later[0].input_gib:
            job.onward = Onward(later[0].input_gib, self._need(spec, later[0]))
        return job

    def _done(self, queued: Queued) -> int:
        checkpoint = None if queued.live else queued.checkpoint
        return checkpoint.epoch if checkpoint and checkpoint.epoch else self._epochs_done.get(queued.pk, 0)

    def _need(self, spec: Spec, step: Stage, own: tuple[Timing, ...] = (), family: str = "") -> Need:
        # Of a job's stages, only the one with epochs does the workload's training.
        workload = (spec.team, spec.workload) if spec.workload and (step.epochs or not spec.stages) else ("", "")
        key = workload, own, step.hardware, step.memory, step.precision, step.portable, step.slices
        if key not in self._shapes:
            shapes = shapes_of(step, self._catalogue, self._offered)
            self._shapes[key] = timed(shapes, [*own, *self._timings.get(workload, ())], self._catalogue)
        return Need(
            team=spec.team,
            shapes=self._shapes[key],
            resumable=step.preemption is not None,
            sites=spec.sites,
            affinity=step.affinity,
            bandwidth_gbps=step.bandwidth_gbps,
            max_cost_per_epoch=None if step.max_cost_per_epoch is None else max(to_micros(step.max_cost_per_epoch), 1),
            family=family,
        )

    def _own_timings(self, begun: Sequence[Launch]) -> tuple[Timing, ...]:
        orders = ((launch.order, self._own_s[launch.pk]) for launch in reversed(begun) if launch.pk in self._own_s)
        return tuple(Timing("own", order.model, order.chips, order.precision, seconds) for order, seconds in orders)

    def _run(self, live: Launch, job: Job, idle_s: float) -> Run | None:
        stock, hosts = self._stocks.get(live.stock, (None, set()))
        if stock is None or not hosts.issuperset(live.places):
            return None
        order, started_s = live.order, (live.attempt.start or live.created).timestamp()
        ran = order.shape
        alike = [shape for shape in job.need.shapes if shape.model == ran.model]
        speed = min(alike, key=lambda shape: abs(shape.chips - ran.chips), default=ran).speed
        working_s = max(started_s + stock.pool.start_up_s, self._reported_s.get(live.submission_id, 0))
        return Run(
            use=Use(stock.name, order.chips, tuple(live.places)),
            shape=ran._replace(speed=speed),
            started_s=started_s if live.attempt.start else self._now_s,
            until_s=max(started_s + live.reach_s, self._now_s),
            stopping=bool(live.stop_cause),
            moving=live.stop_cause == Cause.MOVED,
            idle_s=idle_s,
            unreported_s=max(self._now_s - working_s, 0) if live.attempt.start else 0,
        )


def _family(queued: Queued) -> str:
    begun, checkpoint = queued.begun(queued.stage), queued.checkpoint
    is_free = not begun or (queued.step.portable and checkpoint and checkpoint.sha256)
    return "" if is_free else begun[-1].family


def _data(queued: Queued) -> Iterable[Data]:
    for stage, gib in ((queued.stage - 1, queued.step.input_gib), (queued.stage, queued.step.checkpoint_gib)):
        if gib and (begun := queued.begun(stage)):
            yield Data(gib, begun[-1].pool.name, begun[-1].order.site)
