"""After a restore the database is behind the engines. Acting on it would stop real work, and run jobs a second time."""

import logging
import time

from django.db import Error, close_old_connections, transaction
from django.db.models import QuerySet

from gridcost.accounts.audit import audit_record
from gridcost.accounts.roles import COMMAND_LINE
from gridcost.errors import Refused
from gridcost.fleet.models import Backend, Pool
from gridcost.jobs.models import ENDED, Job, State
from gridcost.site.backups.pause import pause_end, paused_since
from gridcost.site.heartbeats import heartbeat
from gridcost.site.models import Spared
from scheduler.backends import follower_of
from scheduler.backends.engine import Phase
from scheduler.models import Launch
from scheduler.names import own_prefix
from scheduler.services import job_cancel

logger = logging.getLogger(__name__)

PAUSED = "The dispatcher is paused after a restore, until an admin runs `gridcost resume`."
_LOOK_EVERY_S, _MOST_NAMED = 2, 20
# The simulated engine's records are in the database, so they were restored with it.
_NO_ENGINE = (Backend.OBSERVE, Backend.SIMULATED)
# After any other phase, or none, the job may have been launched again since the backup.
_SETTLED = (Phase.PENDING, Phase.RUNNING, Phase.SUCCEEDED, Phase.FAILED)


def pause_wait() -> None:
    """A restore refuses to run beside a dispatcher, so one need only look as it starts."""
    if paused_since():
        logger.warning(PAUSED)
    while _is_paused():
        heartbeat("dispatcher")
        time.sleep(_LOOK_EVERY_S)


def resume(jobs: str | None) -> str:
    """`jobs` says whether to "keep" or "cancel" those that may have run since the backup. Returns what was done."""
    if not (taken := paused_since()):
        return "The dispatcher is not paused."
    strangers, settled = _engines_ask()
    unfinished = Job.objects.filter(submission__submitted__lte=taken, submission__cancelled_by="")
    doubtful = list(unfinished.exclude(state__in=ENDED).exclude(pk__in=settled).order_by("name"))
    if doubtful and not jobs:
        names = ", ".join(job.name for job in doubtful[:_MOST_NAMED]) + (", …" * (len(doubtful) > _MOST_NAMED))
        raise Refused(
            f"Jobs that may have run since the backup: {len(doubtful):,} ({names}). "
            "Add --jobs keep if nothing ran after it was taken, or else --jobs cancel."
        )
    cancelled = doubtful if jobs == "cancel" else []
    with transaction.atomic():
        Spared.objects.bulk_create([Spared(name) for name in strangers], ignore_conflicts=True)
        for job in cancelled:
            job_cancel(job, COMMAND_LINE)
        audit_record(COMMAND_LINE, "dispatcher resumed", "after a restore", after={"left running": strangers})
        pause_end()
    left = f" Attempts launched since the backup are left to run: {', '.join(strangers)}." if strangers else ""
    return f"The dispatcher is resumed. Jobs cancelled: {len(cancelled):,}.{left}"


def resume_if_no_engine() -> None:
    if not _engine_pools().exists():
        pause_end()


def _is_paused() -> bool:
    try:
        if is_paused := paused_since() is not None:
            Job.objects.filter(state=State.QUEUED).exclude(submission=None).exclude(reason=PAUSED).update(reason=PAUSED)
    except Error:
        close_old_connections()
        return True
    return is_paused


def _engine_pools() -> QuerySet[Pool]:
    in_use = Launch.objects.filter(live=True).exclude(backend__in=_NO_ENGINE).values("pool")
    return Pool.objects.exclude(backend__in=_NO_ENGINE) | Pool.objects.filter(pk__in=in_use)


def _engines_ask() -> tuple[list[str], list[int]]:
    """The attempts of ours that only the engines know, and the jobs whose attempt at the backup is still their last."""
    names: set[str] = set()
    settled = []
    for pool in Pool.objects.exclude(backend=Backend.OBSERVE):
        live = list(Launch.objects.filter(pool=pool, live=True).select_related("attempt"))
        try:
            engine = follower_of(pool)
            names.update(name for name in engine.names() if name.startswith(own_prefix()))
            found = engine.poll({launch.name: launch.attempt.engine_id for launch in live}) if live else {}
        except Exception as error:
            raise Refused(
                f"The engine of pool {pool.name} must say what it holds, and did not: {error} "
                "Try again, or give the pool the back end `observe`."
            ) from error
        settled += [
            each.submission_id for each in live if each.name in found and _is_last(each, found[each.name].phase)
        ]
    return sorted(names - set(Launch.objects.filter(name__in=names).values_list("name", flat=True))), settled


def _is_last(launch: Launch, phase: Phase) -> bool:
    """A stage that succeeded may have been followed by the next."""
    return phase in _SETTLED and not (phase is Phase.SUCCEEDED and launch.order.stage)
