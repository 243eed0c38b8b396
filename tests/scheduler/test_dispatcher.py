"""When the dispatcher's process does its work."""

import time

from scheduler import dispatcher


def test_with_no_news_a_costly_round_is_repeated_seldom_and_a_wake_up_is_still_answered_at_once(db, monkeypatch):
    clock, rounds = {"wall": 0, "cpu": 0}, []

    def round_of_a_second(*_):
        rounds.append(clock["wall"])
        clock["cpu"] += 1

    monkeypatch.setattr(dispatcher, "dispatch", round_of_a_second)
    monkeypatch.setattr(dispatcher, "close_old_connections", lambda: None)
    monkeypatch.setattr(dispatcher, "CONDITIONS_EVERY_S", 1000)
    monkeypatch.setattr(time, "monotonic", lambda: clock["wall"])
    monkeypatch.setattr(time, "thread_time", lambda: clock["cpu"])
    process = dispatcher._Dispatcher(threads=None)
    for clock["wall"] in range(60):
        process.turn(woken=clock["wall"] == 30)
    assert rounds == [0, 25, 30, 55]
