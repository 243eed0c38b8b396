"""The Celery app. A message is only a wake-up: each task finds its work in PostgreSQL, and also runs on a timer."""

import logging
import os
import sys
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from celery import Celery, Task
from celery.signals import celeryd_after_setup, setup_logging
from celery.utils.log import get_multiprocessing_logger
from django.conf import settings
from kombu.exceptions import OperationalError

from gridcost.site import logs

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "gridcost.site.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # Django's checks would import every view into every worker.
# `up` may be run as root, and its workers accept nothing but JSON.
warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
logger = logging.getLogger(__name__)

TIMERS_S = {
    "telemetry.tasks.fold": 5,
    "telemetry.collectors.tasks.collect": 5,
    "telemetry.tasks.compact": 30,
    "gridcost.ledger.tasks.post": 10,
    "gridcost.analytics.tasks.summarise": 20,
    "gridcost.analytics.tasks.look_for_savings": 15,
    "gridcost.plant.tasks.survey": 10,
    "gridcost.site.tasks.expire": 3600,
    "gridcost.policy.tasks.evaluate": 10,
    "gridcost.policy.tasks.deliver": 10,
    "gridcost.policy.tasks.review": 600,
    "scheduler.tasks.follow": 60,
}
REDIS_TIMEOUT_S, REDIS_REST_S, SLOW_TASK_S = 1, 10, 1
NICENESS = 5  # A quarter of a core that others want too, which is enough never to starve.
WORKERS = {"default": "worker", "telemetry": "telemetry-worker", "collectors": "collectors-worker"}  # By queue.


class WakeUp(Task):  # type: ignore[type-arg]
    """A task whose message may be lost. Without Redis the sender carries on, and does not try again for a while."""

    resting_until = 0.0

    def __call__(self, *args: Any, **options: Any) -> None:
        from gridcost.site.heartbeats import heartbeat  # This module is imported before any model can be.

        began = time.monotonic()
        logs.work.set({"task": self.name})  # It stays set for the line in which Celery reports a failure.
        self.run(*args, **options)
        seconds = time.monotonic() - began
        level = logging.INFO if seconds >= SLOW_TASK_S else logging.DEBUG
        logger.log(level, "%s took %.2f s", self.name, seconds, extra={"duration_ms": round(seconds * 1000, 1)})
        if queue := (self.request.delivery_info or {}).get("routing_key"):
            heartbeat(WORKERS[queue], self.name)

    def apply_async(self, *args: Any, **options: Any) -> Any:
        from redis import RedisError  # It is slow to import, and most commands send nothing.

        if time.monotonic() < WakeUp.resting_until:
            return None
        try:
            return super().apply_async(*args, **options)
        except (OperationalError, RedisError) as error:
            WakeUp.resting_until = time.monotonic() + REDIS_REST_S
            logger.warning("Redis cannot be reached (%s), so %s waits for its timer.", error, self.name)
            return None


_import_path = sys.path.copy()
app = Celery("gridcost", task_cls=WakeUp)
sys.path[:] = _import_path  # Celery puts the working folder first, where someone's yaml.py would be taken for ours.
app.conf.update(
    broker_url=settings.REDIS_URL.replace("unix://", "redis+socket://", 1),
    broker_transport_options={
        "socket_timeout": REDIS_TIMEOUT_S,
        "socket_connect_timeout": REDIS_TIMEOUT_S,
        "max_retries": 0,
    },
    broker_connection_max_retries=None,  # Workers wait for Redis for as long as it takes.
    task_publish_retry=False,
    task_ignore_result=True,
    # Telemetry has a queue, and so workers, of its own: a long pricing run never holds up folding.
    task_default_queue="default",
    # Collectors have theirs too, since they wait on other people's servers.
    task_routes={"telemetry.collectors.*": {"queue": "collectors"}, "telemetry.*": {"queue": "telemetry"}},
    worker_prefetch_multiplier=1,
    worker_cancel_long_running_tasks_on_connection_loss=True,
    # A timer's message expires when the next is due, so none pile up behind a slow task.
    beat_schedule={
        task: {"task": task, "schedule": seconds, "options": {"expires": seconds}} for task, seconds in TIMERS_S.items()
    },
    beat_scheduler="gridcost.site.beat:Timers",
    worker_redirect_stdouts=False,
)
app.set_default()  # For every thread, not only this one.
app.autodiscover_tasks()


@setup_logging.connect
def keep_djangos_logging(**details: object) -> None:
    """Celery leaves logging alone if anything receives this signal."""
    if pool_logger := get_multiprocessing_logger():  # It reports the death of a pool's process.
        pool_logger.propagate = True


@celeryd_after_setup.connect
def name_the_worker(**details: object) -> None:
    logs.process_named("+".join(WORKERS.get(queue, queue) for queue in app.amqp.queues.consume_from))


@celeryd_after_setup.connect
def let_pages_go_first(**details: object) -> None:
    """On a large grid, pricing and summarising are nearly always under way."""
    if set(app.amqp.queues.consume_from) == {"default"}:
        niceness = os.nice(NICENESS)
        if os.getsid(0) == os.getpid():  # Linux may share the cores out by session first.
            with suppress(OSError):
                Path("/proc/self/autogroup").write_text(str(niceness))
