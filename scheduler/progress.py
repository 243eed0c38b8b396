"""Recording what engines say of their attempts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max

from gridcost.jobs.models import Attempt, Epoch, Job, State
from gridcost.jobs.records import AttemptRecord
from gridcost.jobs.services import attempts_record, epochs_save
from gridcost.policy.wakeups import dispatcher_wake
from gridcost.storage import update_all
from scheduler.backends.engine import Phase, Status
from scheduler.endings import attempt_ended
from scheduler.models import Launch
from scheduler.planner.decisions import Cause
from scheduler.rounds import queue_lock
from scheduler.starts import attempt_record

EVIDENCE_EVERY = timedelta(seconds=10)  # Each has the ledger price the day again.
_STATES = {
    Phase.PENDING: State.STARTING,
    Phase.SUSPENDED: State.STARTING,
    Phase.RUNNING: State.RUNNING,
    Phase.SUCCEEDED: State.SUCCEEDED,
    Phase.FAILED: State.FAILED,
    Phase.TIMEOUT: State.FAILED,
}


def is_news(launch: Launch, status: Status, asked: datetime) -> bool:
    attempt = launch.attempt
    if launch.seen is None or attempt.state != _STATES.get(status.phase):
        return True
    return asked - launch.seen >= EVIDENCE_EVERY


@transaction.atomic
def statuses_record(statuses: Mapping[str, Status], asked: datetime) -> None:
    """`asked` is a moment before the engine answered, at which a running attempt was surely running."""
    queue_lock()
    launches = Launch.objects.filter(name__in=statuses, live=True).select_related("attempt", "pool").order_by("pk")
    news = [(launch, _with_times(_meant(statuses[launch.name], launch), launch.attempt, asked)) for launch in launches]
    for launch, status in news:
        # Accounts of one attempt meet at the engine's id.
        if status.engine_id and status.engine_id != launch.attempt.engine_id:
            launch.attempt.engine_id = status.engine_id
            launch.attempt.save(update_fields=["engine_id"])
    attempts_record([_record(launch, status) for launch, status in news])
    _epochs_save(news)
    _launches_update(news, asked)
    for launch, status in news:
        if not launch.live:
            attempt_ended(launch, status, asked)
        elif not launch.stop_cause and launch.attempt.state == State.STARTING:
            pending = f"Pool {launch.pool.name} has yet to start it. {status.message}".strip()
            reason = pending if status.phase is Phase.PENDING else launch.reason
            Job.objects.filter(pk=launch.submission_id).update(state=_STATES[status.phase], reason=reason)
    if not all(launch.live for launch, _ in news):
        dispatcher_wake()


def _meant(status: Status, launch: Launch) -> Status:
    """What the engine's word means, given what has gone before."""
    if status.phase is Phase.SUSPENDED:
        return replace(status, phase=Phase.PREEMPTED if launch.attempt.start else Phase.PENDING)
    if launch.warned and status.phase in (Phase.SUCCEEDED, Phase.FAILED):
        # A program that checkpoints and exits with 0 has not finished.
        return replace(status, phase=Phase.STOPPED if launch.stop_cause else Phase.PREEMPTED, message="")
    return status


def _with_times(status: Status, attempt: Attempt, asked: datetime) -> Status:
    """Both times or neither, and in order. An engine that gives no end is taken at its last evidence."""
    # An engine that has lost an attempt's first machine may give a later start than it did.
    known = min(filter(None, (status.start, attempt.start)), default=None)
    start = known or (asked if status.phase is Phase.RUNNING else None)
    if start is None:
        return replace(status, end=None)
    if status.phase in (Phase.PENDING, Phase.RUNNING):
        return replace(status, phase=Phase.RUNNING, start=start, end=max(start, asked))
    return replace(status, start=start, end=_after_its_epochs(max(start, status.end or attempt.end or start), attempt))


def _after_its_epochs(end: datetime, attempt: Attempt) -> datetime:
    """Slurm and Kubernetes drop the fraction of a second, in which the program may have finished an epoch."""
    last = Epoch.objects.filter(job=attempt.job_id, end__range=(end, end + timedelta(seconds=1))).aggregate(Max("end"))
    return last["end__max"] or end


def _record(launch: Launch, status: Status) -> AttemptRecord:
    ended_early = status.phase not in (Phase.PENDING, Phase.RUNNING, Phase.SUCCEEDED, Phase.FAILED)
    # A time limit that a budget shortened is that budget's stop, and no failure of the job.
    paid_up = launch.order.shortened and status.phase is Phase.TIMEOUT
    cause = Cause.BUDGET.value if paid_up else launch.stop_cause or status.phase.value
    return replace(
        attempt_record(launch.order, launch.pool.name),
        engine_id=launch.attempt.engine_id,
        cluster=status.cluster,
        start=status.start,
        end=status.end,
        state=State.CANCELLED if paid_up else _STATES.get(status.phase, State.CANCELLED),
        reason=cause if ended_early else "",
    )


def _epochs_save(news: Sequence[tuple[Launch, Status]]) -> None:
    reporting = [launch.submission_id for launch, status in news if status.epochs]
    latest = dict(Epoch.objects.filter(job__in=reporting).values_list("job").annotate(Max("start")))
    epochs = [
        Epoch(job_id=launch.submission_id, number=epoch.number, start=epoch.start, end=epoch.end)
        for launch, status in news
        for epoch in status.epochs
        if epoch.start >= latest.get(launch.submission_id, epoch.start)
    ]
    if epochs:
        epochs_save(epochs)


def _launches_update(news: Sequence[tuple[Launch, Status]], asked: datetime) -> None:
    for launch, status in news:
        if launch.seen is None and launch.pool.backend == launch.backend:
            launch.settings = launch.pool.settings  # Those under which it was found.
        launch.seen, launch.logs_url = asked, status.logs_url or launch.logs_url
        launch.live = status.phase in (Phase.PENDING, Phase.RUNNING)
        if status.checkpoint:
            launch.checkpoint_uri, launch.checkpoint_sha256, launch.checkpoint_epoch = status.checkpoint
    fields = ["seen", "live", "settings", "logs_url", "checkpoint_uri", "checkpoint_sha256", "checkpoint_epoch"]
    update_all([launch for launch, _ in news], fields)
