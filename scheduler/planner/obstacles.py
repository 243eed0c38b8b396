"""The kinds of thing that hold a job up. A reason is about one job; these are what a queue is summed up by."""

from collections.abc import Hashable
from enum import StrEnum
from typing import NamedTuple


class Obstacle(StrEnum):
    """Each has a label that completes "Waiting for", and says what would get its jobs started."""

    label: str
    advice: str

    def __new__(cls, value: str, label: str = "", advice: str = "") -> "Obstacle":
        member = str.__new__(cls, value)
        member._value_, member.label, member.advice = value, label, advice
        return member

    ROOM = "room", "chips", "Too few are free. List more hardware in the spec, or raise its priority."
    TURN = "turn", "a job ahead", "A shorter max_runtime may fit in before that job starts."
    CHEAPER = "cheaper", "cheaper chips", "Nothing is wrong. A nearer deadline would take dearer chips now."
    QUOTA = "quota", "quota", "End one of the team's running jobs, or ask for a larger quota."
    BUDGET = "budget", "budget", "Shorten max_runtime, or ask for a larger budget."
    CONSERVE = "conserve", "a budget to ease", "Exploratory jobs wait to spare it. Raise their priority, or the budget."
    PRICE = "price", "a price", "Import the price that is missing."
    POWER = "power", "power", "A rack or a site is near its limit. List hardware that is elsewhere."
    HEAT = "heat", "cooling", "The free hosts are too near throttling. Look at their racks."
    FABRIC = "fabric", "bandwidth", "Reserve less with bandwidth_gbps, or use another pool."
    ENGINE = "engine", "an engine", "It had no capacity or did not answer, and is asked again within minutes."
    REST = "rest", "a rest to end", "Its devices sat idle. Cancel it if it is stuck."
    SOON = "soon", "an imminent start", "Nothing is wrong. Its chips are set aside."
    UNFIT = "unfit", "a pool that fits", "No pool can run it as things are. Cancel it, or correct the pool."
    UNSEEN = "", "the dispatcher", "It looks at a new job within seconds. If it does not, check that it is running."

    @property
    def needs_someone(self) -> bool:
        """Whether its jobs may wait for good unless someone acts."""
        return self in (Obstacle.BUDGET, Obstacle.CONSERVE, Obstacle.PRICE, Obstacle.UNFIT)


class Blocked(NamedTuple):
    key: Hashable  # Of the capacity that is short.
    reason: str
    obstacle: Obstacle = Obstacle.ROOM
