"""Deleting what no figure needs any more. docs/operations.md gives every table's rule."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.apps import apps
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from gridcost.accounts.audit import audit_record
from gridcost.accounts.models import SignInAttempt, SignInLink
from gridcost.accounts.roles import COMMAND_LINE
from gridcost.clock import to_ms
from gridcost.errors import Refused
from gridcost.ledger.retention import instants_to_keep
from gridcost.policy.models import Message
from gridcost.site.models import Heartbeat, Retention
from telemetry.models import Batch
from telemetry.services import raw_expire
from telemetry.times import DAY_MS

BATCH_ROWS, MOST_DAYS = 2_000, 36_500
_DAY, _WEEK = timedelta(days=1), timedelta(days=7)


class Limits(NamedTuple):
    default_days: int
    least_days: int


KINDS = {
    "samples": Limits(90, 7),  # Jobs must be known before their samples go, to be measured exactly.
    "job-logs": Limits(90, 1),
    "notifications": Limits(90, 35),  # A message is also the record that something need not be told again.
}


def days_kept() -> dict[str, int]:
    chosen = dict(Retention.objects.values_list("kind", "days"))
    return {kind: chosen.get(kind, limits.default_days) for kind, limits in KINDS.items()}


@transaction.atomic
def retention_set(kind: str, days: int) -> None:
    if kind not in KINDS:
        raise Refused(f"There is no kind {kind!r}. The kinds are {', '.join(KINDS)}.")
    if not KINDS[kind].least_days <= days <= MOST_DAYS:
        raise Refused(f"Keep {kind} for {KINDS[kind].least_days} to {MOST_DAYS:,} days.")
    audit_record(COMMAND_LINE, "retention changed", kind, {"days": days_kept()[kind]}, {"days": days})
    Retention.objects.update_or_create(kind=kind, defaults={"days": days})


def expire(now: datetime) -> None:
    days = days_kept()
    for rows in _expired(now, {kind: now - count * _DAY for kind, count in days.items()}):
        _delete(rows)
    raw_expire(to_ms(now), instants_to_keep, days["samples"] * DAY_MS)


def _expired(now: datetime, before: Mapping[str, datetime]) -> Iterator[QuerySet[Any]]:
    yield Session.objects.filter(expire_date__lt=now)
    yield SignInLink.objects.filter(expires__lt=now)
    yield SignInAttempt.objects.filter(at__lt=now - _DAY)
    yield Message.objects.filter(at__lt=before["notifications"])
    yield Batch.objects.filter(failed=True, arrived_ms__lt=to_ms(before["samples"]))
    # Each new container is a new machine. The latest of each stays, to say for how long there has been silence.
    later = Heartbeat.objects.filter(process=OuterRef("process"), timer=OuterRef("timer"), at__gt=OuterRef("at"))
    yield Heartbeat.objects.filter(Exists(later), at__lt=now - _WEEK)
    launch, log, run = (apps.get_model("scheduler", name).objects for name in ("Launch", "Log", "SimulatedRun"))
    yield log.filter(read__lt=before["job-logs"], launch__live=False)
    yield run.filter(end__lt=now - _WEEK).exclude(name__in=launch.filter(live=True).values("name"))


def _delete(rows: QuerySet[Any]) -> None:
    """Each batch is a transaction of its own, and takes up where the last left off."""
    left = rows
    while keys := list(left.order_by("pk").values_list("pk", flat=True)[:BATCH_ROWS]):
        rows.filter(pk__in=keys).only("pk").delete()
        left = rows.filter(pk__gt=keys[-1])
