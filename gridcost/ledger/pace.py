"""How often today is priced. Pure."""

from datetime import timedelta

# A sample may just miss one posting, and then waits for it, for the rest, and for the next. This leaves time for the
# fold and the timer within the minute that is promised.
_FRESH = timedelta(seconds=40)
_LEAST_TURN = timedelta(seconds=5)


def rest_after(taken: timedelta) -> timedelta:
    """Long enough to keep a large grid's today to a third of a core, where freshness allows."""
    return max(min(2 * taken, _FRESH - 2 * taken), timedelta())


def backlog_turn(taken: timedelta) -> timedelta:
    """For how long earlier days are begun before today, which took this long, has its turn again."""
    return max(_FRESH - 3 * taken, _LEAST_TURN)
