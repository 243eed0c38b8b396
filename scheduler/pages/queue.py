"""The queue: what waits and why, and what runs."""

from django.http import HttpRequest, HttpResponseBase
from django.urls import path
from django.utils import timezone

from gridcost.accounts.roles import Permission
from gridcost.web.access import actor_of, requires
from gridcost.web.downloads import render_page
from gridcost.web.navigation import Link, Section
from scheduler.backlog import backlog_of
from scheduler.loading.stocks import dispatched_pools
from scheduler.pages.tables import running_table, tone_of, waiting_table
from scheduler.planner.obstacles import Obstacle
from scheduler.running import launches_of


@requires(Permission.READ)
def queue(request: HttpRequest) -> HttpResponseBase:
    team, now = actor_of(request).team, timezone.now()
    only = next((kind for kind in Obstacle if kind == request.GET.get("for")), None)
    backlog = backlog_of(team)
    context = {
        "backlog": backlog,
        "longest_s": backlog.since and max((now - backlog.since).total_seconds(), 0),
        "stuck": sum(each.jobs for each in backlog.held_up if each.obstacle.needs_someone),
        "reasons": [
            (each, tone_of(each.obstacle), max((now - each.since).total_seconds(), 0)) for each in backlog.held_up
        ],
        "only": only,
        "waiting": waiting_table(team, only, now),
        "running": running_table(team, now),
        "running_count": launches_of(team).count(),
        "has_pools": dispatched_pools().exists(),
    }
    return render_page(request, "scheduler/queue.html", context)


urlpatterns = [path("queue", queue, name="queue")]
NAVIGATION = [Link("Queue", "queue", Section.CONTROL, order=20)]
