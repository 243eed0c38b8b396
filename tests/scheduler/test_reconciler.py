from datetime import timedelta

from scheduler.backends.simulated import Simulated
from tests.scheduler.driving import pool


def test_a_job_that_finishes_while_its_engines_answer_is_on_the_way_has_not_timed_out(grid, monkeypatch):
    def slow_poll(*args, poll=Simulated.poll):
        found = poll(*args)
        grid.now += timedelta(seconds=2)
        return found

    pool(price=3)
    job = grid.start(max_runtime="60s")
    monkeypatch.setattr(Simulated, "poll", slow_poll)

    grid.turn(seconds=59)

    assert grid.states(job) == ["succeeded"]
