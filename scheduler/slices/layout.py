"""From a stock, the jobs on it and the chips kept for waiting jobs, to the tiles of a map. Pure."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from math import inf
from typing import NamedTuple

from gridcost.fleet.slices import Slice
from scheduler.planner.snapshot import Host, Stock

MOST_FREE_TILES = 64  # More than this that are alike are drawn as one.


class Status(StrEnum):
    IN_USE = "in use"
    DRAINING = "draining"  # In use, and wanted for a waiting job.
    KEPT = "kept"  # Free, but for a waiting job.
    FREE = "free"


class Claim(NamedTuple):
    """Chips that a job holds, or that are kept for it. The job and its team are blank if they may not be shown."""

    job: str
    team: str
    chips: int
    places: Sequence[str] = ()  # Over which they are evenly spread.
    slice: Slice | None = None  # The shape of each of its slices, if that is known.
    at: datetime | None = None  # The latest that it ends or, if it waits, starts.
    stopping: bool = False


NOBODY = Claim("", "", 0)


class Part(NamedTuple):
    status: Status
    chips: int
    holder: Claim | None = None
    heir: Claim | None = None  # The job that they are drained, or kept, for.


@dataclass(frozen=True)
class Tile:
    """A fixed slice, an owned host, a slice that was shaped for one job, or the chips that are left."""

    name: str
    parts: Sequence[Part]
    slice: Slice | None = None


def tiles_of(stock: Stock, holders: Sequence[Claim], heirs: Sequence[Claim], free: float) -> list[Tile]:
    """`free` is what the stock's and its pool's limits leave, which may be less than its hosts have."""
    shared: dict[str, list[Part]] = defaultdict(list)
    tiles, taken = [], set[str]()
    for part in _held(holders, heirs, free):
        assert part.holder
        places = part.holder.places
        if len(places) == 1 or (places and stock.slice):
            for place in places:
                shared[place].append(part._replace(chips=part.chips // len(places)))
        else:
            tiles += _shaped(part)
            taken.update(places)
    tiles.sort(key=lambda tile: -tile.parts[0].chips)
    if not stock.hosts:
        return [*tiles, *_left(heirs, free)]
    return [*tiles, *_on_hosts(stock, [host for host in stock.hosts if host.name not in taken], shared, heirs, free)]


def _held(holders: Sequence[Claim], heirs: Sequence[Claim], free: float) -> Iterator[Part]:
    """Where the engine finds the machines, a waiting job's room comes from the jobs that must end first."""
    by_place, heirs_of = {place: heir for heir in heirs for place in heir.places}, {}
    ending = iter(sorted((each for each in holders if each.at), key=lambda each: (not each.stopping, each.at)))
    for heir in (each for each in heirs if not each.places):
        free -= heir.chips
        while free < 0 and (holder := next(ending, None)):
            heirs_of[id(holder)], free = heir, free + holder.chips
    for holder in holders:
        wanted = (by_place[place] for place in holder.places if place in by_place)
        found = heirs_of.get(id(holder)) or next((heir for heir in wanted if _makes_way(holder, heir)), None)
        yield Part(Status.DRAINING if found else Status.IN_USE, holder.chips, holder, found)


def _makes_way(holder: Claim, heir: Claim) -> bool:
    """A job that shares a host with the chips that are wanted may outlast their promise."""
    return holder.stopping or bool(holder.at and heir.at and holder.at <= heir.at)


def _shaped(part: Part) -> list[Tile]:
    if part.holder and (shape := part.holder.slice):
        return [Tile(shape.name, [part._replace(chips=shape.chips)], shape)] * (part.chips // shape.chips)
    return [Tile("Another scheduler’s job", [part])]


def _left(heirs: Sequence[Claim], free: float) -> Iterator[Tile]:
    for heir in heirs:
        if chips := int(min(heir.chips, free)):
            free -= chips
            yield Tile("Any shape", [Part(Status.KEPT, chips, heir=heir)])
    if 0 < free < inf:
        yield Tile("Any shape", [Part(Status.FREE, int(free))])


def _on_hosts(
    stock: Stock, hosts: Sequence[Host], held: dict[str, list[Part]], heirs: Sequence[Claim], free: float
) -> list[Tile]:
    by_place = {place: heir for heir in heirs for place in heir.places}
    shape = Slice(stock.model, stock.slice) if stock.slice else None
    tiles, empty = [], []
    for host in hosts:
        parts, heir = held.get(host.name, []), by_place.get(host.name)
        if (chips := int(min(host.chips - sum(part.chips for part in parts), free))) > 0:
            free -= chips
            parts = [*parts, Part(Status.KEPT if heir else Status.FREE, chips, heir=heir)]
        if parts:
            tiles.append(tile := Tile(host.name, parts, shape))
            empty += [tile] if parts[0].status is Status.FREE else []
    if len(empty) <= MOST_FREE_TILES:
        return tiles
    all_free = Part(Status.FREE, sum(tile.parts[0].chips for tile in empty))
    name = f"{len(empty):,} × {shape.name}" if shape else f"{len(empty):,} hosts"
    return [*(tile for tile in tiles if tile.parts[0].status is not Status.FREE), Tile(name, [all_free], shape)]
