"""The jobs that wait: in what order, and for what."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Min, QuerySet

from gridcost.accounts.models import Team
from gridcost.jobs.models import State
from scheduler.models import Submission
from scheduler.planner.obstacles import Obstacle


class HeldUp(NamedTuple):
    """The jobs that wait for one kind of thing."""

    obstacle: Obstacle
    jobs: int
    since: datetime  # When the one that has waited longest began to.


@dataclass(frozen=True)
class Backlog:
    held_up: list[HeldUp]  # The commonest first.

    @property
    def jobs(self) -> int:
        return sum(each.jobs for each in self.held_up)

    @property
    def since(self) -> datetime | None:
        return min((each.since for each in self.held_up), default=None)


def backlog_of(team: Team | None) -> Backlog:
    kinds = waiting_of(team).values_list("obstacle").annotate(jobs=Count("*"), since=Min("waiting_since"))
    return Backlog([HeldUp(Obstacle(kind), *rest) for kind, *rest in kinds.order_by("-jobs", "since")])


def waiting_of(team: Team | None) -> QuerySet[Submission]:
    """In the order in which the dispatcher considers them. Those that it has not ranked come last."""
    waiting = Submission.objects.filter(job__state=State.QUEUED).order_by("rank", "pk")
    return waiting.filter(job__team=team) if team else waiting


def places(team: Team | None) -> dict[int, int]:
    """Each waiting job's place, from 1. Within a team, it tells nothing of other teams' jobs."""
    return {pk: place for place, pk in enumerate(waiting_of(team).values_list("pk", flat=True), 1)}
