"""What each way of having some chips costs, month by month. Pure. Amounts are floats of the currency."""

from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

MONTH_HOURS = 730
WEEK_HOURS = 168
PARTS = {
    "purchase": "Purchase, with spares",
    "waiting": "Rent until delivery",
    "upkeep": "Support and facility",
    "energy": "Energy and cooling",
    "failures": "Failures beyond the spares",
    "rent": "Rent",
    "egress": "Egress",
    "resale": "Resale",
}
Flow = dict[str, float]  # By the keys of `PARTS`.


class Way(StrEnum):
    BUY = "buy"
    COMMIT = "commit"
    ON_DEMAND = "on_demand"
    SPOT = "spot"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


PRICES = {
    Way.BUY: "price_per_chip",
    Way.COMMIT: "committed_per_chip_hour",
    Way.ON_DEMAND: "on_demand_per_chip_hour",
    Way.SPOT: "spot_per_chip_hour",
}


class Assumptions(NamedTuple):
    """A way with no price is not on offer. Watts include the chip's part of its host's own draw."""

    chips: int
    years: int
    utilisation_percent: float
    on_demand_per_chip_hour: float
    discount_percent: float = 0
    chip_hours_per_epoch: float | None = None
    committed_per_chip_hour: float | None = None
    spot_per_chip_hour: float | None = None
    spot_lost_percent: float = 0
    egress_gib_per_month: float = 0
    rented_egress_per_gib: float = 0
    owned_egress_per_gib: float = 0
    price_per_chip: float | None = None
    upkeep_per_chip_year: float = 0
    busy_watts: float = 0
    idle_watts: float = 0
    electricity_per_kwh: float = 0
    pue: float = 1
    failure_percent: float = 0
    spares_percent: float = 0
    lead_time_weeks: float = 0
    resale_percent: float = 0

    @property
    def ways(self) -> list[Way]:
        return [way for way, price in PRICES.items() if getattr(self, price) is not None]

    @property
    def months(self) -> int:
        return 12 * self.years

    @property
    def busy_hours(self) -> float:
        """The chip-hours of work in a month, which every way must deliver."""
        return self.chips * MONTH_HOURS * self.utilisation_percent / 100

    @property
    def discounts(self) -> tuple[float, ...]:
        """What a payment is worth today: at the start, and at the end of each month."""
        return _discounts(self.discount_percent, self.months)


@lru_cache(64)
def _discounts(percent: float, months: int) -> tuple[float, ...]:
    return tuple((1 + percent / 100) ** (-month / 12) for month in range(months + 1))


def flows(plan: Assumptions, way: Way) -> list[Flow]:
    """What is paid at the start, and then at the end of each month."""
    price = getattr(plan, PRICES[way])
    if way == Way.BUY:
        return list(_bought(plan, price))
    paid_hours = {
        Way.COMMIT: plan.chips * MONTH_HOURS,
        Way.ON_DEMAND: plan.busy_hours,
        Way.SPOT: plan.busy_hours / (1 - plan.spot_lost_percent / 100),
    }
    month = {"rent": paid_hours[way] * price, "egress": plan.egress_gib_per_month * plan.rented_egress_per_gib}
    return [{}, *[month] * plan.months]


def _bought(plan: Assumptions, price: float) -> Iterator[Flow]:
    """A failed chip takes a spare. When none is left another is bought, and its work is rented until it comes."""
    spares, lead_hours = plan.chips * plan.spares_percent / 100, plan.lead_time_weeks * WEEK_HOURS
    yield {"purchase": (plan.chips + spares) * price}
    idle_hours = plan.chips * MONTH_HOURS - plan.busy_hours
    kwh = (plan.busy_hours * plan.busy_watts + idle_hours * plan.idle_watts) / 1000
    replacement = price + lead_hours * plan.utilisation_percent / 100 * plan.on_demand_per_chip_hour
    for month in range(1, plan.months + 1):
        owned = min(1, max(0, month - lead_hours / MONTH_HOURS))
        failed = owned * plan.chips * plan.failure_percent / 100 / 12
        spared = min(spares, failed)
        spares -= spared
        per_gib = owned * plan.owned_egress_per_gib + (1 - owned) * plan.rented_egress_per_gib
        yield {
            "waiting": (1 - owned) * plan.busy_hours * plan.on_demand_per_chip_hour,
            "upkeep": owned * plan.chips * plan.upkeep_per_chip_year / 12,
            "energy": owned * kwh * plan.electricity_per_kwh * plan.pue,
            "failures": (failed - spared) * replacement,
            "egress": plan.egress_gib_per_month * per_gib,
            "resale": -(plan.chips + spares) * price * plan.resale_percent / 100 if month == plan.months else 0,
        }
