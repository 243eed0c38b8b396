"""How a host, a rack or a site stands for power and heat, now or at its worst in a period. Pure."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from gridcost.plant.layout import Place

HOT_CELSIUS = 3  # A device this near its limit is hot.
NEAR_SHARE = 0.9  # Of a power limit.


class Trouble(StrEnum):
    """The worst first."""

    THROTTLED = "throttled"
    OVER_LIMIT = "over limit"
    HOT = "hot"
    NEAR_LIMIT = "near limit"


@dataclass(frozen=True, slots=True, kw_only=True)
class Standing:
    """None is "not measured". Over a period, power is that of the highest hour."""

    place: Place
    host: str = ""
    watts: float | None = None
    limit_watts: float | None = None
    celsius: float | None = None  # Its hottest device's.
    margin_celsius: float | None = None
    # Known of now alone.
    inlet_celsius: float | None = None
    throttled_devices: int = 0
    # Known of a period alone.
    throttled_seconds: float | None = None
    kwh: float | None = None
    metered_kwh: float | None = None
    sent_bytes: float | None = None

    @property
    def load(self) -> float | None:
        """Its power as a share of its limit."""
        return self.watts / self.limit_watts if self.watts is not None and self.limit_watts else None

    @property
    def troubles(self) -> list[Trouble]:
        throttled, load = bool(self.throttled_devices or self.throttled_seconds), self.load or 0
        found = {
            Trouble.THROTTLED: throttled,
            Trouble.OVER_LIMIT: load > 1,
            Trouble.HOT: not throttled and self.margin_celsius is not None and self.margin_celsius <= HOT_CELSIUS,
            Trouble.NEAR_LIMIT: NEAR_SHARE <= load <= 1,
        }
        return [trouble for trouble, holds in found.items() if holds]


def worst_first(standings: Iterable[Standing]) -> list[Standing]:
    def badness(standing: Standing) -> tuple[object, ...]:
        rank = min(map([*Trouble].index, standing.troubles), default=len(Trouble))
        return rank, -(standing.throttled_seconds or 0), -(standing.celsius or 0), standing.place, standing.host

    return sorted(standings, key=badness)


def together(place: Place, hosts: Sequence[Standing], meter: Standing | None, limit_watts: float | None) -> Standing:
    """Some hosts at one moment. The place's own meter, where it tells, goes before theirs."""

    def of(name: str, combine: Callable[[list[float]], float]) -> float | None:
        own = getattr(meter, name, None) if name in ("watts", "inlet_celsius") else None
        known = [value for host in hosts if (value := getattr(host, name)) is not None]
        return own if own is not None or not known else combine(known)

    return Standing(
        place=place,
        watts=of("watts", sum),
        limit_watts=limit_watts,
        celsius=of("celsius", max),
        margin_celsius=of("margin_celsius", min),
        inlet_celsius=of("inlet_celsius", max),
        throttled_devices=sum(host.throttled_devices for host in hosts),
    )
