"""What is free: now, once the jobs that are stopping have gone, and at each moment promised to a waiting job."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from scheduler.planner.obstacles import Blocked, Obstacle
from scheduler.planner.options import Ask, Booking
from scheduler.planner.packing import Left

_NOW, _SOON = 0, 1
_PROMISED = "the chips that are free are kept for a job ahead of it. A shorter max_runtime may fit in before that"


class Releases:
    """Bookings in the order in which they would end, for asking what the first few of them would free."""

    def __init__(self, bookings: Sequence[Booking]) -> None:
        self.bookings = bookings
        sizes = [len(booking.slots) for booking in bookings]
        self._edges = np.cumsum([0, *sizes])
        self._slots = np.concatenate([np.empty(0, np.intp), *(booking.slots for booking in bookings)])
        self._amounts = np.concatenate([np.empty(0), *(booking.amounts for booking in bookings)])
        self._until_s = np.repeat([booking.until_s for booking in bookings], sizes)

    def freed(self, count: int, size: int, after_s: float = -np.inf) -> Left:
        """By the first `count`, of those that would otherwise outlast `after_s`."""
        first = slice(self._edges[count])
        amounts = self._amounts[first] * (self._until_s[first] > after_s)
        return np.bincount(self._slots[first], amounts, size).astype(float, copy=False)

    def fewest(self, ask: Ask, left_after: Callable[[int], Left], most: int) -> tuple[int, list[int]] | None:
        """How many must end for `ask` to fit, and the hosts that it would then have."""
        if isinstance(ask.place(left_after(most)), Blocked):
            return None
        count = bisect_left(range(most), True, key=lambda n: not isinstance(ask.place(left_after(n)), Blocked))
        hosts = ask.place(left_after(count))
        assert not isinstance(hosts, Blocked)
        return count, hosts


class Room:
    """A row of what is left for each moment. A job may start only if it fits every row that it would outlast."""

    def __init__(self, capacities: Sequence[float], now_s: float) -> None:
        self._rows = np.array([capacities, capacities], float)
        self._moments_s = [-np.inf, now_s]
        self._booked: dict[int, Booking] = {}
        self._promised: set[Hashable] = set()
        self._least: dict[tuple[int, int], Left] = {}
        self._blocked: dict[tuple[Ask, int, int], Blocked] = {}  # Room only shrinks, until something is released.

    def left_now(self, slot: int) -> float:
        return float(self._rows.item(_NOW, slot))

    def cap(self, slot: int, left: float) -> None:
        self._rows[:, slot] = left

    def free(self, ask: Ask, until_s: float) -> list[int] | Blocked:
        return self._place(ask, _NOW, until_s)

    def coming(self, ask: Ask, until_s: float) -> list[int] | Blocked:
        """What will be free once the jobs that are stopping have gone."""
        return self._place(ask, _SOON, until_s)

    def coming_instead(self, booking: Booking, until_s: float) -> Left:
        """What will be left for a job that gives up `booking`."""
        left = self._least_of(_SOON, self._depth(until_s)).copy()
        rows = self._rows[_SOON : self._depth(until_s), booking.slots]
        rows[: self._depth(booking.until_s) - _SOON] += booking.amounts
        left[booking.slots] = rows.min(axis=0)
        return left

    def coming_without(self, releases: Releases, count: int, until_s: float) -> Left:
        """What would be left were the first `count` of `releases` stopped too."""
        size = self._rows.shape[1]
        rows = range(_SOON, self._depth(until_s))
        least: Left = np.min([self._rows[r] + releases.freed(count, size, self._moments_s[r]) for r in rows], axis=0)
        return least

    def take(self, booking: Booking) -> None:
        self._rows[_NOW, booking.slots] -= booking.amounts
        self.earmark(booking)

    def earmark(self, booking: Booking) -> None:
        """Keep it for a job that will start shortly."""
        self._rows[_SOON : self._depth(booking.until_s), booking.slots] -= booking.amounts
        self._booked[id(booking)] = booking
        self._least.clear()

    def release(self, booking: Booking) -> None:
        """Its job is stopping."""
        self._rows[_SOON : self._depth(booking.until_s), booking.slots] += booking.amounts
        del self._booked[id(booking)]
        self._least.clear()
        self._blocked.clear()

    def promise(self, ask: Ask, blocked: Blocked) -> tuple[list[int], float] | None:
        """Keep the earliest sure start for the first job that each capacity holds up, so that none can starve it.

        Returns the hosts that are kept for it, and by when they will be free.
        """
        if blocked.key in self._promised:
            return None
        releases = Releases(sorted(self._booked.values(), key=lambda booking: booking.until_s))
        soon = self._rows[_SOON]
        self._promised.add(blocked.key)
        found = releases.fewest(ask, lambda count: soon + releases.freed(count, len(soon)), len(releases.bookings))
        if not found or not found[0] or (at_s := releases.bookings[found[0] - 1].until_s) == np.inf:
            return None
        ended = bisect_right(releases.bookings, at_s, key=lambda booking: booking.until_s)
        row, booking = soon + releases.freed(ended, len(soon)), ask.booking(found[1], np.inf)
        row[booking.slots] -= booking.amounts
        position = max(bisect_right(self._moments_s, at_s), _SOON + 1)
        self._moments_s.insert(position, max(at_s, self._moments_s[_SOON]))
        self._rows = np.insert(self._rows, position, row, axis=0)
        self._least.clear()
        self._blocked.clear()
        return found[1], at_s

    def _depth(self, until_s: float) -> int:
        return max(bisect_left(self._moments_s, until_s), _SOON + 1)

    def _least_of(self, first: int, depth: int) -> Left:
        if (first, depth) not in self._least:
            self._least[first, depth] = self._rows[first:depth].min(axis=0)
        return self._least[first, depth]

    def _place(self, ask: Ask, first: int, until_s: float) -> list[int] | Blocked:
        depth = self._depth(until_s)
        if blocked := self._blocked.get((ask, first, depth)):
            return blocked
        found = ask.place(self._least_of(first, depth))
        if isinstance(found, Blocked):
            if depth > _SOON + 1 and not isinstance(self._place(ask, first, 0), Blocked):
                found = found._replace(reason=_PROMISED, obstacle=Obstacle.TURN)
            self._blocked[ask, first, depth] = found
        return found
