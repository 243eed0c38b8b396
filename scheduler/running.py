"""The submitted jobs that hold chips: how far each has got, and what it has spent of its hold."""

from typing import Any, NamedTuple

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery, Sum

from gridcost.accounts.models import Team
from gridcost.jobs.models import Epoch
from gridcost.ledger.models import Entry
from scheduler.models import Launch


class Progress(NamedTuple):
    done: float
    whole: float
    in_epochs: bool  # Or else in seconds of its time limit.


def launches_of(team: Team | None) -> QuerySet[Launch]:
    live = Launch.objects.filter(live=True)
    return live.filter(submission__job__team=team) if team else live


def running_of(team: Team | None) -> QuerySet[Any]:
    """Each with `spent`, which is blank until it is priced, and `epochs`. Those that have something to tell lead."""
    entries = Entry.objects.filter(~Q(job=""), job=OuterRef("submission__job__name"), attempt_id=OuterRef("pk"))
    epochs = Epoch.objects.filter(job=OuterRef("submission"), end__isnull=False, interval=False)
    launches = launches_of(team).select_related(
        "attempt__hold", "pool", "submission__job__team", "submission__job__total"
    )
    return launches.annotate(
        spent=Subquery(entries.values("attempt_id").annotate(sum=Sum("amount")).values("sum")),
        epochs=Subquery(epochs.values("job").annotate(count=Count("number", distinct=True)).values("count")),
        is_quiet=Q(reason=F("submission__job__reason")),
    ).order_by("is_quiet", "pk")


def progress_of(launch: Launch, epochs: int | None, now_s: float) -> Progress:
    """A program need not report its epochs, so one that has reported none is measured by its time."""
    if launch.order.epochs and epochs:
        return Progress(min(epochs, launch.order.epochs), launch.order.epochs, True)
    return Progress(min(launch.seconds(now_s), launch.order.time_limit_s), launch.order.time_limit_s, False)
