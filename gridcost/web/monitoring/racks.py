"""The rack map, and the tables of racks and of a rack's hosts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from django.urls import reverse

from gridcost.plant.layout import Place
from gridcost.plant.selectors import Paid
from gridcost.plant.standings import HOT_CELSIUS, Standing, Trouble
from gridcost.web import formats
from gridcost.web.addresses import address
from gridcost.web.columns import Badge, Column, Money, Number, Share, unpriced_marked
from gridcost.web.periods import Period

# A tile's colour steps at each of these margins to the temperature limit, in °C.
WARMTHS = (20, 10, 6, HOT_CELSIUS)


class Tile(NamedTuple):
    """Written out in advance, as a template would take long over hundreds of them."""

    name: str
    url: str
    css: str
    celsius: str
    power: str
    percent: int | None  # Of its power limit.
    power_tone: str
    trouble: str


class SiteMap(NamedTuple):
    name: str
    whole: Tile
    tiles: list[Tile]


def rack_name(place: Place) -> str:
    return place.rack or "In no rack"


def rack_urls(period: Period) -> Callable[[Place], str]:
    path = reverse("rack-detail")
    return lambda place: address(path, {"site": place.site, "rack": place.rack, **period.query})


def site_maps(
    racks: Mapping[Place, Standing], sites: Mapping[str, Standing], url_of: Callable[[Place], str]
) -> list[SiteMap]:
    """Racks are in the order of their names, so each keeps its position from one look to the next."""
    places = sorted(racks, key=lambda place: (not place.site, place.site, not place.rack, place.rack))
    return [
        SiteMap(
            site or "No site",
            tile_of(sites.get(site) or Standing(place=Place(site))),
            [tile_of(racks[place], rack_name(place), url_of(place)) for place in found],
        )
        for site, found in groupby(places, lambda place: place.site)
    ]


def warmth_of(margin_celsius: float) -> int:
    return sum(margin_celsius <= step for step in WARMTHS)


def tile_of(standing: Standing, name: str = "", url: str = "") -> Tile:
    margin, load, troubles = standing.margin_celsius, standing.load, standing.troubles
    warmth = "unknown" if margin is None else f"warmth-{warmth_of(margin)}"
    return Tile(
        name=name,
        url=url,
        css=f"{warmth} {formats.TONES[troubles[0]]}" if troubles else warmth,
        celsius=formats.MISSING if standing.celsius is None else f"{standing.celsius:.0f} °C",
        power=_power_text(standing),
        percent=None if load is None else round(100 * min(load, 1)),
        power_tone=_power_tone(standing),
        trouble=", ".join(troubles).capitalize(),
    )


def _power_text(standing: Standing) -> str:
    if standing.watts is None:
        return "No power reading"
    limit = f" of {formats.number(standing.limit_watts / 1000)}" if standing.limit_watts else ""
    return f"{formats.number(standing.watts / 1000)}{limit} kW"


def _power_tone(standing: Standing) -> str:
    troubles = standing.troubles
    return "bad" if Trouble.OVER_LIMIT in troubles else "warn" if Trouble.NEAR_LIMIT in troubles else ""


def period_columns(
    rows: Sequence[Standing],
    paid: Callable[[Standing], Paid | None],
    events_url: Callable[[Standing], str],
    *more: Column,
) -> list[Column]:
    """Those that no row has anything for are left to the download."""
    columns = [
        Badge("Worst state", _state),
        *more,
        Number("Peak °C", "celsius"),
        Number("Peak kW", lambda row: row.watts and row.watts / 1000),
        Share("Of limit", "load"),
        Number("Hosts’ kWh", "kwh"),
        Number("Own meter’s kWh", "metered_kwh"),
        Number(
            "Device-hours throttled", lambda row: row.throttled_seconds and row.throttled_seconds / 3600, events_url
        ),
        _PaidColumn("Paid meanwhile", paid),
    ]
    return [replace(column, on_page=any(column.of(row) is not None for row in rows)) for column in columns]


def _state(standing: Standing) -> str | None:
    is_known = standing.margin_celsius is not None or standing.load is not None
    return next(iter(standing.troubles), "fine" if is_known else None)


class _PaidColumn(Money):
    def of(self, row: Any) -> Any:
        paid = super().of(row)
        return paid and paid.amount

    def marked(self, row: Any, text: str) -> str:
        paid = super().of(row)
        return unpriced_marked(text, paid.amount) if paid and paid.unpriced else text
