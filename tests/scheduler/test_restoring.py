"""A restore, played by rolling the database back while the engine keeps what it was given."""

from datetime import timedelta

import pytest
from django.db import connection, transaction

from gridcost.fleet.models import Pool
from gridcost.site.backups.pause import pause_statement, paused_since
from scheduler import restoring
from scheduler.backends import ENGINES
from scheduler.backends.engine import Engine, Phase, Status
from scheduler.models import Launch
from scheduler.reconciler import orphans_stop
from tests.scheduler.driving import pool


class Outside(Engine):
    running, launches, is_down = {}, [], False

    def launch(self, order):
        self.launches.append(order.job)
        self.running[order.name] = Status(Phase.RUNNING, start=Launch.objects.get(name=order.name).created)

    def poll(self, attempts):
        return {name: self.running[name] for name in attempts if name in self.running}

    def stop(self, name, notice_s):
        del self.running[name]

    def names(self):
        if self.is_down:
            raise OSError("No route.")
        return list(self.running)


@pytest.fixture
def restored(grid, monkeypatch):
    """At the backup `first` ran and `second` waited. After it, `second` was launched."""
    monkeypatch.setitem(ENGINES, "slurm", "outside")
    monkeypatch.setattr("scheduler.backends.import_string", lambda name: Outside)
    monkeypatch.setattr(Outside, "running", {})
    monkeypatch.setattr(Outside, "launches", [])
    pool(price=3, backend="slurm")
    first, second = grid.start(name="first"), grid.submit(name="second")
    with transaction.atomic():
        grid.turn()
        transaction.set_rollback(True)
    with connection.cursor() as cursor:
        cursor.execute(pause_statement(grid.now))
    restoring.resume_if_no_engine()
    assert Outside.launches == [first, second]
    return first, second


def test_the_dispatcher_waits_and_says_why_until_it_is_resumed(grid, restored, cli, monkeypatch):
    reasons = []

    def meanwhile(seconds):
        reasons.append(grid.reason(restored[1]))
        cli("resume", "--jobs", "keep")

    monkeypatch.setattr(restoring.time, "sleep", meanwhile)
    restoring.pause_wait()

    assert reasons == [restoring.PAUSED]
    assert grid.states(*restored) == ["running", "queued"]


def test_someone_must_decide_about_the_jobs_that_may_have_run_since(grid, restored, cli):
    assert f"may have run since the backup: 1 ({restored[1]})" in cli("resume").stderr
    assert paused_since()


def test_nothing_is_launched_twice_and_no_real_work_is_stopped(grid, restored, cli):
    grid.now += timedelta(minutes=1)
    third = grid.submit(name="third")

    assert "left to run: gc" in cli("resume", "--jobs", "cancel").stdout
    grid.turn()
    orphans_stop(Pool.objects.get())

    assert Outside.launches == [*restored, third]
    assert len(Outside.running) == 3
    assert grid.states(*restored, third) == ["running", "cancelled", "running"]
    assert cli("resume").stdout == "The dispatcher is not paused.\n"


def test_it_stays_paused_while_an_engine_cannot_say_what_it_holds(restored, cli, monkeypatch):
    monkeypatch.setattr(Outside, "is_down", True)
    assert "engine of pool cloud must say what it holds" in cli("resume", "--jobs", "keep").stderr
    assert paused_since()
