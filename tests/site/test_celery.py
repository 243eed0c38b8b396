import json
import signal

import pytest

from gridcost.site.beat import Timers
from gridcost.site.celery import TIMERS_S, WakeUp, app
from gridcost.site.embedded.daemon import stop_all
from gridcost.site.embedded.lease import servers_ensure
from telemetry.tasks import fold
from tests.settings import VALKEY, home


@pytest.fixture(autouse=True)
def rested(monkeypatch):
    monkeypatch.setattr(WakeUp, "resting_until", 0.0)


def queued(valkey, queue):
    return [json.loads(message)["headers"]["task"] for message in valkey.lrange(queue, 0, -1)]


def test_every_task_has_a_timer_so_that_no_message_is_needed():
    app.loader.import_default_modules()
    assert set(TIMERS_S) == {name for name in app.tasks if not name.startswith("celery.")}


def test_folding_does_not_queue_behind_pricing(valkey):
    app.loader.import_default_modules()
    app.tasks["gridcost.ledger.tasks.post"].delay()
    fold.delay()

    assert queued(valkey, "telemetry") == ["telemetry.tasks.fold"]
    assert queued(valkey, "default") == ["gridcost.ledger.tasks.post"]


@pytest.mark.parametrize("outage", [signal.SIGKILL, signal.SIGSTOP], ids=["down", "hung"])
def test_a_sender_carries_on_without_redis_and_tries_only_once(valkey, caplog, outage):
    assert fold.delay() is not None

    VALKEY.daemon.send(outage)
    try:
        results = [fold.delay() for _ in range(3)]
    finally:
        stop_all([VALKEY.daemon], signal.SIGKILL, grace_s=5)
        servers_ensure(home, [VALKEY])

    assert results == [None, None, None]
    assert caplog.text.count("Redis cannot be reached") == 1
    WakeUp.resting_until = 0.0
    fold.delay()
    assert queued(valkey, "telemetry") == ["telemetry.tasks.fold"]


def test_every_timer_first_runs_within_a_minute_of_the_start(monkeypatch):
    monkeypatch.setattr("gridcost.site.beat.process_named", lambda name: None)
    assert max(entry.is_due().next for entry in Timers(app).schedule.values()) <= 60
