"""One sample run: its attempts and their epochs. The same lane and start always give the same run. Pure."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from math import exp
from random import Random
from typing import NamedTuple, Self

from gridcost.demo.calendar import HOUR, Calendar
from gridcost.demo.grid import HOSTS
from gridcost.demo.lanes import Lane
from gridcost.demo.physics import THROTTLED_PACE, WELL_FED, Stay, throttled_share

STARVED_LENGTH = 120 * HOUR
_PREEMPTED_SHARE = 0.45
_LETTERS = "bcdfghjkmnpqrstvwxz23456789"


class Epoch(NamedTuple):
    number: int
    start: datetime
    end: datetime
    loss: float


class Attempt(NamedTuple):
    start: datetime
    end: datetime
    status: str
    epochs: tuple[Epoch, ...]


@dataclass(frozen=True)
class Run:
    name: str
    lane: Lane
    attempts: tuple[Attempt, ...]
    busy: float = WELL_FED

    @property
    def start(self) -> datetime:
        return self.attempts[0].start

    @property
    def end(self) -> datetime:
        return self.attempts[-1].end

    @property
    def stays(self) -> list[Stay]:
        return [Stay(self.lane.host, self.lane.devices, each.start, each.end, self.busy) for each in self.attempts]

    def later(self, delay: timedelta) -> Self:
        def moved(attempt: Attempt) -> Attempt:
            epochs = tuple(each._replace(start=each.start + delay, end=each.end + delay) for each in attempt.epochs)
            return Attempt(attempt.start + delay, attempt.end + delay, attempt.status, epochs)

        return replace(self, attempts=tuple(map(moved, self.attempts)))


def run_of(lane: Lane, start: datetime, calendar: Calendar) -> Run:
    trainer = _Trainer(lane, start, calendar)
    return Run(trainer.name, lane, tuple(trainer.attempts(start)))


def starved_run_of(lane: Lane, start: datetime, calendar: Calendar) -> Run:
    """Its input is slow, so it does the usual work in far more time, on chips that are that much less busy."""
    trainer = _Trainer(lane, start, calendar)
    trainer.epoch = 0.97 * STARVED_LENGTH / lane.workload.epochs
    attempt = trainer.attempt(start, range(1, lane.workload.epochs + 1), "succeeded")
    return Run(trainer.name, lane, (attempt._replace(end=start + STARVED_LENGTH),), lane.epoch / trainer.epoch)


class _Trainer:
    def __init__(self, lane: Lane, start: datetime, calendar: Calendar) -> None:
        self.lane, self.calendar, self.random = lane, calendar, Random(f"{lane.name} {start.timestamp()}")
        self.name = f"{lane.name}-{''.join(self.random.choices(_LETTERS, k=6))}"
        self.epoch = lane.epoch * self.random.gauss(1, 0.025)
        self.learning = self.random.uniform(3.2, 4.4) / lane.workload.epochs

    def attempts(self, start: datetime) -> Iterator[Attempt]:
        first, last = 1, self.lane.workload.epochs
        while self.lane.spot and first < last and self.random.random() < _PREEMPTED_SHARE:
            cut = self.random.randint(first + 1, last)
            yield (attempt := self.attempt(start, range(first, cut), "preempted"))
            first, start = cut, attempt.end + timedelta(minutes=self.random.randint(5, 50))
        if self.random.random() < self.lane.failure_share:
            yield self.attempt(start, range(first, self.random.randint(first, last)), "failed")
        else:
            yield self.attempt(start, range(first, last + 1), "succeeded")

    def attempt(self, start: datetime, numbers: range, status: str) -> Attempt:
        """Unless it succeeds, it ends part of the way through the next epoch."""
        clock, epochs = start + self._part(0.05, 0.12), []
        for number in numbers:
            epochs.append(Epoch(number, clock, clock + self._length(clock), self._loss(number)))
            clock = epochs[-1].end + self._part(0.008, 0.02)
        return Attempt(start, clock if status == "succeeded" else clock + self._part(0.2, 0.9), status, tuple(epochs))

    def _length(self, start: datetime) -> timedelta:
        host = HOSTS.get(self.lane.host)
        throttled = throttled_share(host, start, start + self.epoch, self.calendar) if host else 0
        return self._part(0.985, 1.015, 1 + throttled * (1 / THROTTLED_PACE - 1))

    def _part(self, least: float, most: float, times: float = 1) -> timedelta:
        return timedelta(seconds=round(self.epoch.total_seconds() * self.random.uniform(least, most) * times))

    def _loss(self, number: int) -> float:
        first, last = self.lane.workload.losses
        return round((last + (first - last) * exp(-self.learning * number)) * self.random.gauss(1, 0.006), 4)
