"""Submitting and cancelling jobs."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from gridcost.accounts.audit import audit_record
from gridcost.accounts.models import Team
from gridcost.accounts.roles import Actor, Permission
from gridcost.errors import Refused
from gridcost.fleet.models import Site
from gridcost.jobs.models import ENDED, Job, State
from gridcost.policy.models import Budget
from gridcost.policy.wakeups import dispatcher_wake
from gridcost.storage import as_stored
from scheduler.models import Launch, Submission
from scheduler.names import job_name
from scheduler.planner.decisions import Cause
from scheduler.quotes import Quote, quotes_for
from scheduler.rounds import queue_lock
from scheduler.spec import Spec


def job_quote(spec: Spec, actor: Actor) -> list[Quote]:
    spec = _with_stored_names(spec)
    _team_of(spec, actor)
    return quotes_for(spec, timezone.now())


def job_submit(spec: Spec, actor: Actor) -> Job:
    spec = _with_stored_names(spec)
    team, now = _team_of(spec, actor), timezone.now()
    quotes_for(spec, now)
    with transaction.atomic():
        job = Job.objects.create(
            name=job_name(spec.name),
            team=team,
            project=spec.project,
            user=actor.name,
            workload=spec.workload,
            precision=spec.precision,
            state=State.QUEUED,
            reason="The dispatcher has yet to look at it.",
        )
        text = spec.model_dump_json(exclude_unset=True)
        Submission.objects.create(job=job, spec=text, submitted=now, waiting_since=now)
        dispatcher_wake()
    return job


@transaction.atomic
def job_cancel(job: Job, actor: Actor) -> Job:
    """A running job is given its notice first. Cancelling twice is the same as once."""
    _require_team(job.team.name if job.team else "", actor)
    queue_lock()
    job.refresh_from_db()
    if not (submission := Submission.objects.filter(job=job).first()):
        raise Refused("GridCost did not start this job, so cancel it in the scheduler that did.")
    if submission.cancelled_by:
        return job
    if job.state in ENDED:
        raise Refused(f"This job has already {'been ' if job.state == State.CANCELLED else ''}{job.state}.")
    Submission.objects.filter(job=job).update(cancelled_by=actor.name)
    job.reason = f"Cancelled by {actor.name}."
    if Launch.objects.filter(submission=submission, live=True).update(
        stop_cause=Cause.CANCELLED, stop_reason=job.reason
    ):
        job.state = State.STOPPING
    else:
        job.state, job.end = State.CANCELLED, timezone.now()
    job.save(update_fields=["state", "reason", "end"])
    audit_record(actor, "job cancelled", job.name)
    dispatcher_wake()
    return job


def _with_stored_names(spec: Spec) -> Spec:
    """Its team and sites are read as an import reads them."""
    [team], sites = as_stored(Team, [spec.team]), tuple(as_stored(Site, spec.sites))
    return spec.model_copy(update={"team": team, "sites": sites} if sites else {"team": team})


def _team_of(spec: Spec, actor: Actor) -> Team:
    """A project is known once a job or a budget has named it, so that a slip cannot step round its budget."""
    _require_team(spec.team, actor)
    team = Team.objects.filter(name=spec.team).first()
    if team is None:
        raise Refused(
            f"team: there is no team {spec.team!r}. A team comes into being when a table or a budget names it."
        )
    budgets = Budget.objects.filter(Q(team=team) | Q(team=None), project=spec.project)
    if spec.project and not (budgets.exists() or team.jobs.filter(project=spec.project).exists()):
        raise Refused(f"project: {team.name} has no project {spec.project!r}. Give a new project a budget first.")
    return team


def _require_team(team: str, actor: Actor) -> None:
    actor.require(Permission.SUBMIT_JOBS)
    if actor.team and actor.team.name != team:
        raise PermissionDenied(f"You may submit and cancel jobs for {actor.team.name} only.")
