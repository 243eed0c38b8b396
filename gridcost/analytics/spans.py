"""Days, weeks and months that nest, so that any period is a few whole ones. Pure."""

from collections.abc import Iterator
from datetime import date
from enum import IntEnum

from gridcost.clock import DAY, month_of, next_month


class Grain(IntEnum):
    DAY = 0
    WEEK = 1  # From the 1st, 8th, 15th or 22nd of a month. The last runs to the month's end.
    MONTH = 2
    EVER = 3


def span_of(day: date, grain: Grain) -> tuple[date, date]:
    """The start and the end of the one that the day is in."""
    match grain:
        case Grain.DAY:
            return day, day + DAY
        case Grain.WEEK:
            start = day.replace(day=min(day.day - (day.day - 1) % 7, 22))
            return start, next_month(day) if start.day == 22 else start + 7 * DAY
        case Grain.MONTH:
            return month_of(day), next_month(day)
    return date.min, date.max


def cover(start: date, end: date, grain: Grain = Grain.MONTH) -> Iterator[tuple[Grain, date, date]]:
    """The period as stretches of whole spans, the longest that fit."""
    if start >= end:
        return
    first, last = span_of(start, grain), span_of(end - DAY, grain)
    inner = start if first[0] == start else first[1], end if last[1] == end else last[0]
    if inner[0] >= inner[1]:
        yield from cover(start, end, Grain(grain - 1))
        return
    yield grain, *inner
    for edge in ((start, inner[0]), (inner[1], end)) if grain else ():
        yield from cover(*edge, Grain(grain - 1))
