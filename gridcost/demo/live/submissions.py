"""Giving the dispatcher work. A lane has one unfinished job at most, so the queue cannot grow."""

import logging
from datetime import datetime

from django.db.models import Q

from gridcost.accounts.models import Role
from gridcost.accounts.roles import Actor
from gridcost.demo.calendar import HOUR, Calendar
from gridcost.demo.grid import TAG
from gridcost.demo.lanes import LANES, Lane
from gridcost.demo.timetable import is_active
from gridcost.errors import Refused
from gridcost.fleet.models import Backend, Pool
from gridcost.jobs.models import Job
from scheduler.services import job_submit
from scheduler.spec import Spec

logger = logging.getLogger(__name__)

_LONGEST_REST = max(lane.rest_hours for lane in LANES) * HOUR
_MARGIN = 1.25  # Of a job's time limit over the time that it needs.


def jobs_submit(calendar: Calendar, now: datetime) -> None:
    """None is submitted while a pool with the sample jobs' tag has a real engine, which would run it, and bill."""
    if Pool.objects.filter(settings__tags__icontains=TAG).exclude(backend=Backend.SIMULATED).exists():
        return
    recent = Job.objects.filter(Q(end=None) | Q(end__gt=now - _LONGEST_REST), submission__isnull=False)
    ends = list(recent.values_list("name", "end"))
    for lane in LANES:
        rested = now - lane.rest_hours * HOUR
        is_free = all(end and end <= rested for name, end in ends if name.startswith(f"{lane.name}-"))
        if lane.is_dispatched and is_free and is_active(lane, calendar, now):
            try:
                job_submit(spec_of(lane), Actor(f"{lane.team}-pipeline", Role.ADMIN))
            except Refused as refusal:  # A visitor has changed the grid.
                logger.info("The sample job %s cannot run: %s", lane.name, refusal)


def spec_of(lane: Lane) -> Spec:
    workload = lane.workload
    return Spec.model_validate(
        {
            **{"name": lane.name, "team": lane.team, "project": lane.project, "priority": lane.priority},
            **{"workload": workload.name, "epochs": workload.epochs, "precision": lane.precision},
            **{"hardware": [lane.hardware], "affinity": [TAG], "command": ["python", "train.py", workload.name]},
            "max_runtime": f"{(lane.epoch * workload.epochs * _MARGIN).total_seconds() // 60 + 1:.0f}m",
            "preemption": {} if lane.spot else None,
        }
    )
