"""What becomes of a job when one of its attempts has ended."""

from datetime import datetime, timedelta
from math import ceil

from gridcost.jobs.models import Job, State
from gridcost.policy.holds import hold_shrink
from gridcost.policy.models import Hold
from gridcost.policy.rules import Worst
from scheduler.backends.engine import Phase, Status
from scheduler.models import Launch, Outage, Submission
from scheduler.planner.decisions import Cause

OUTAGE = timedelta(minutes=5)  # How long a stock-out is remembered.
IDLE_REST = timedelta(minutes=30)  # For each time that a job's idle devices have been taken back.
_TIMED_OUT = "It reached its max_runtime before it had finished."


def attempt_ended(launch: Launch, status: Status, now: datetime) -> None:
    """The attempt itself is already recorded, and the launch is no longer live."""
    submission = Submission.objects.get(pk=launch.submission_id)
    _hold_shrink(launch, status)
    if status.phase is Phase.NO_CAPACITY or (launch.stop_cause == Cause.NO_CAPACITY and not status.start):
        said = status.message.replace(launch.name, "…")  # Every team reads this, and the name hints at the job's.
        reason = f"it could not supply {launch.order.chips} chips just now ({said or 'no capacity'})"
        outage = {"until": now + OUTAGE, "reason": reason}
        Outage.objects.update_or_create(pool=launch.pool, stock=launch.stock, chips=launch.order.chips, defaults=outage)
    state, reason = _next(launch, status, submission)
    if state == State.QUEUED:
        _queue_again(submission, launch, status, now)
    end = None if state == State.QUEUED else status.end or now
    Job.objects.filter(pk=submission.pk).update(state=state, reason=reason, end=end)


def _next(launch: Launch, status: Status, submission: Submission) -> tuple[State, str]:
    steps = submission.read.steps
    if status.phase is Phase.SUCCEEDED and launch.stage == len(steps) - 1:
        return State.SUCCEEDED, ""
    if submission.cancelled_by:
        return State.CANCELLED, f"Cancelled by {submission.cancelled_by}."
    if status.phase is Phase.SUCCEEDED:
        return State.QUEUED, f"Stage {launch.order.stage} is done."
    if status.phase is Phase.FAILED:
        return State.FAILED, status.message or "Its program failed."
    if status.phase is Phase.STOPPED and not launch.stop_cause:
        return State.CANCELLED, f"It was stopped outside GridCost. {status.message}".strip()
    if not status.start:
        return State.QUEUED, f"Pool {launch.pool.name} did not start it, so it will be placed again."
    timed_out = status.phase is Phase.TIMEOUT or launch.stop_cause == Cause.TIMEOUT
    if (timed_out and not launch.order.shortened) or steps[launch.stage].max_runtime - _used_s(launch) < 1:
        return State.FAILED, _TIMED_OUT
    if timed_out:
        return State.QUEUED, "It has had all the time that its budget could pay for."
    interrupted = launch.stop_reason or status.message or "Its engine took its chips back."
    if not launch.order.resumable:
        return State.FAILED, f"{interrupted} It cannot checkpoint, so it is not run again."
    return State.QUEUED, interrupted


def _used_s(launch: Launch) -> float:
    earlier = Launch.objects.filter(submission=launch.submission_id, stage=launch.stage).select_related("attempt")
    return sum(each.seconds(0) for each in earlier)


def _queue_again(submission: Submission, launch: Launch, status: Status, now: datetime) -> None:
    if status.start:
        submission.waiting_since = now
    if status.phase is Phase.SUCCEEDED:
        submission.stage += 1
    elif launch.stop_cause == Cause.IDLE:
        submission.not_before = now + IDLE_REST * submission.launches.filter(stop_cause=Cause.IDLE).count()
    submission.save()


def _hold_shrink(launch: Launch, status: Status) -> None:
    """A ceiling is the same for every second, so the time really taken holds its share."""
    if not (hold := Hold.objects.filter(attempt=launch.pk).first()):
        return
    if not (status.start and status.end):
        hold_shrink(launch.attempt, Worst(0, 0))
        return
    share = (status.end - status.start).total_seconds() / launch.reach_s
    hold_shrink(launch.attempt, Worst(ceil((hold.amount - launch.egress) * share) + launch.egress, hold.kwh * share))
