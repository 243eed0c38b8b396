"""MLPerf's logs: a run with its epochs, or one node's power."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import isfinite
from pathlib import PurePath
from typing import Any, NamedTuple

from gridcost.analytics.wording import counted
from gridcost.errors import Refused
from gridcost.exchange.files import File

# Some benchmarks log a count of samples as their epoch_num.
MOST_EPOCHS = 10_000
_MARK = ":::MLLOG"
_USED = {"run_start", "run_stop", "epoch_start", "epoch_stop", "block_start", "block_stop", "eval_accuracy"}
_USED |= {"power_reading"}
_EARLIEST_MS, _LATEST_MS = 10**12, 10**13 // 2


class Event(NamedTuple):
    ms: int
    key: str
    watts: float
    epoch: int | None
    status: str


class Span(NamedTuple):
    """An epoch. One without an end was interrupted."""

    start_ms: int
    end_ms: int | None
    interpolated: bool = False


@dataclass(frozen=True)
class Run:
    file: str
    start_ms: int
    end_ms: int
    status: str
    epochs: list[Span]

    def __str__(self) -> str:
        return counted(sum(epoch.end_ms is not None for epoch in self.epochs), "epoch")


@dataclass(frozen=True)
class Power:
    file: str
    watts: dict[int, float]  # by time, in order

    @property
    def start_ms(self) -> int:
        return next(iter(self.watts))

    @property
    def end_ms(self) -> int:
        return next(reversed(self.watts))

    def __str__(self) -> str:
        return f"{len(self.watts):,} power readings"


def stem(file: str) -> str:
    return PurePath(file.removesuffix(".gz")).stem


def read_log(file: File) -> Run | Power:
    events = sorted(_events(file), key=lambda event: event.ms)  # run_stop may be back-dated
    starts, stops = _having(events, "run_start"), _having(events, "run_stop")
    if not starts:
        if readings := _having(events, "power_reading"):
            return Power(file.name, {event.ms: event.watts for event in readings})
        raise Refused(f"{file.name} is not an MLPerf log: it has no {_MARK} line with run_start or power_reading.")
    if stops and stops[0].ms < starts[-1].ms:
        raise Refused(f"{file.name} has a run_start after a run_stop. Give each run a file of its own.")
    start_ms, end_ms = starts[0].ms, (stops[0] if stops else events[-1]).ms
    during = [event for event in events if start_ms <= event.ms <= end_ms]
    return Run(file.name, start_ms, end_ms, stops[0].status if stops else "", _epochs(during, start_ms))


def _events(file: File) -> Iterator[Event]:
    # The lines around the events are the training code's own output, in any encoding.
    for row, line in enumerate(file.lines(errors="replace"), 1):
        if _MARK in line:
            try:
                record, _ = json.JSONDecoder().raw_decode(line.partition(_MARK)[2].lstrip())
                if record["key"] in _USED:
                    yield _event(record)
            except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
                if line.endswith("\n"):  # a killed run may end in part of a line
                    raise Refused(f"{file.name}, row {row}: this event cannot be read ({error}).") from error


def _event(record: dict[str, Any]) -> Event:
    metadata = record.get("metadata") or {}
    epoch, ms = metadata.get("epoch_num"), int(record["time_ms"])
    watts = float(record["value"]) if record["key"] == "power_reading" else 0
    if not (_EARLIEST_MS < ms < _LATEST_MS and isfinite(watts) and watts >= 0):
        raise ValueError("its time_ms or its value is out of range")
    return Event(
        ms, record["key"], watts, None if epoch is None else int(float(epoch)), str(metadata.get("status", ""))
    )


def _having(events: list[Event], key: str) -> list[Event]:
    return [event for event in events if event.key == key]


def _epochs(events: list[Event], start_ms: int) -> list[Span]:
    """The last evaluation says how many epochs there were. Whatever followed it did not count."""
    evaluations = [event for event in _having(events, "eval_accuracy") if event.epoch is not None]
    count = evaluations[-1].epoch if evaluations else 0
    if not count or count > MOST_EPOCHS:
        return []
    began = {event.epoch: event.ms for event in reversed(_having(events, "epoch_start"))}
    ended = {event.epoch: event.ms for event in _having(events, "epoch_stop")}
    logged = sorted(Span(began[epoch], ms) for epoch, ms in ended.items() if began.get(epoch, ms) < ms)
    epochs = logged[:count] if len(logged) >= count else list(_split_blocks(events, evaluations, start_ms))
    later = [event for event in events if event.key.endswith("_start") and event.ms >= evaluations[-1].ms]
    return [*epochs, Span(later[0].ms, None)] if later else epochs


def _split_blocks(events: list[Event], evaluations: list[Event], start_ms: int) -> Iterator[Span]:
    """Blocks' own counts of their epochs do not add up, so each takes those between two evaluations."""
    starts, stops = ([event.ms for event in _having(events, key)] for key in ("block_start", "block_stop"))
    done, since_ms = 0, start_ms
    for evaluation in evaluations:
        if (count := (evaluation.epoch or 0) - done) > 0:
            first = next((ms for ms in starts if since_ms <= ms < evaluation.ms), since_ms)
            last = max((ms for ms in stops if first < ms <= evaluation.ms), default=evaluation.ms)
            edges = [first + (last - first) * step // count for step in range(count + 1)]
            yield from (Span(*pair, interpolated=count > 1) for pair in pairwise(edges))
            done, since_ms = done + count, evaluation.ms
