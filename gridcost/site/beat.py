"""Celery's beat, which sends each timer's wake-up. It keeps no file, so a crash leaves none to repair."""

from datetime import timedelta
from typing import Any

from celery.beat import Scheduler
from django.utils import timezone

from gridcost.site.celery import TIMERS_S
from gridcost.site.heartbeats import heartbeat
from gridcost.site.logs import process_named

FIRST_RUN_WITHIN_S = 60


class Timers(Scheduler):
    def setup_schedule(self) -> None:
        """An hourly timer that waited a whole hour would never run where GridCost is up for less."""
        process_named("beat")
        super().setup_schedule()
        for task, seconds in TIMERS_S.items():
            self.schedule[task].last_run_at = timezone.now() - timedelta(seconds=max(seconds - FIRST_RUN_WITHIN_S, 0))

    def tick(self, *args: Any, **options: Any) -> float:
        heartbeat("beat")
        return super().tick(*args, **options)
