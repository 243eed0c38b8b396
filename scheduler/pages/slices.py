"""The map of TPU slices."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import ceil, isqrt
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponseBase
from django.urls import path
from django.utils import timezone

from gridcost.accounts.roles import Permission
from gridcost.web.access import actor_of, requires
from gridcost.web.columns import Badge, Moment, Number, Text
from gridcost.web.downloads import render_page
from gridcost.web.navigation import Link, Section
from gridcost.web.tables import Table
from scheduler.pages.tables import job_url
from scheduler.slices.layout import NOBODY, Claim, Status, Tile
from scheduler.slices.selectors import PoolMap, maps_of

MOST_LABELLED = 48  # A pool with more tiles is a mosaic, whose words are in the table.
CHIP_SIZES_PX = {256: 15, 1024: 10, 4096: 7}  # By the most chips in a pool.


class Patch(NamedTuple):
    """A part of a tile. It is one element however many chips it has, which the style sheet draws as a grid."""

    pool: str
    tile: str
    topology: str
    status: Status
    chips: int
    holder: Claim
    heir: Claim
    rows: int
    skip: int  # The chips of its first column that belong to the patch before.

    @property
    def style(self) -> str:
        columns = ceil((end := self.skip + self.chips) / self.rows)
        return f"--rows:{self.rows};--columns:{columns};--skip:{self.skip};--short:{self.rows * columns - end}"

    @property
    def css(self) -> str:
        return "others" if self.status is Status.IN_USE and not self.holder.job else self.status.replace(" ", "-")

    @property
    def url(self) -> str:
        return job_url(self.holder.job or self.heir.job)

    @property
    def summary(self) -> str:
        named = [self.tile, self.topology, self.status.capitalize(), self.holder.job, self.holder.team]
        return " · ".join(filter(None, [*named, self.heir.job and f"for {self.heir.job}"]))


@requires(Permission.READ)
def slices(request: HttpRequest) -> HttpResponseBase:
    team = actor_of(request).team
    cards = [_card(each) for each in maps_of(team, timezone.now())]
    chips: Counter[Status] = sum((card["chips"] for card in cards), Counter())
    patches = [patch for card in cards for tile in card["tiles"] for patch in tile]
    context = {
        "cards": cards,
        "in_use": chips[Status.IN_USE] + chips[Status.DRAINING],
        "set_aside": chips[Status.DRAINING] + chips[Status.KEPT],
        "kept": chips[Status.KEPT],
        "free": chips[Status.FREE],
        "is_limited": all(card["map"].is_limited for card in cards),
        # An engineer's own come first.
        "slices": _table(sorted(patches, key=lambda patch: bool(team and not patch.url))),
    }
    return render_page(request, "scheduler/slices.html", context)


def _card(drawn: PoolMap) -> dict[str, Any]:
    chips = drawn.chips
    return {
        "map": drawn,
        "chips": chips,
        "in_use": chips[Status.IN_USE] + chips[Status.DRAINING],
        "total": chips.total(),
        "tiles": [list(_patches(drawn.pool, tile)) for tile in drawn.tiles],
        "is_labelled": len(drawn.tiles) <= MOST_LABELLED,
        "chip_px": next((size for most, size in CHIP_SIZES_PX.items() if chips.total() <= most), 4),
    }


def _patches(pool: str, tile: Tile) -> Iterator[Patch]:
    """A flat slice is drawn in its own shape. Any other is as near to a square as a power of two of rows makes it."""
    *befores, chips = accumulate((part.chips for part in tile.parts), initial=0)
    rows, topology = 1 << isqrt(chips).bit_length() - 1, "×".join(map(str, tile.slice.topology)) if tile.slice else ""
    for (status, chips, holder, heir), before in zip(tile.parts, befores, strict=True):
        yield Patch(pool, tile.name, topology, status, chips, holder or NOBODY, heir or NOBODY, rows, before % rows)


def _table(patches: Sequence[Patch]) -> Table:
    columns = [
        Text("Pool", "pool"),
        Text("Slice or host", "tile"),
        Text("Topology", "topology"),
        Number("Chips", "chips"),
        Badge("State", "status.value"),
        Text("Job", "holder.job", link=lambda patch: job_url(patch.holder.job)),
        Text("Team", "holder.team"),
        Moment("Ends by", "holder.at"),
        Text("Next job", "heir.job", link=lambda patch: job_url(patch.heir.job)),
    ]
    return Table("slices", columns, patches, empty="No TPU is in use.")


urlpatterns = [path("slices", slices, name="slices")]
NAVIGATION = [Link("TPU slices", "slices", Section.CONTROL, order=25)]
