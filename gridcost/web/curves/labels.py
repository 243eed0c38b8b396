"""What curves and their points are called."""

from gridcost.analytics.curves import Point
from gridcost.analytics.speeds import RUNS
from gridcost.analytics.wording import counted
from gridcost.fleet.catalogue import CPU
from gridcost.web.formats import number


def offer_label(point: Point) -> str:
    return point.offer.name if point.offer else f"{point.speed.model}, no price"


def unit_of(point: Point) -> str:
    return "core" if point.speed.model == CPU else "chip"


def setting_label(point: Point, *, chips: bool = True, batch: bool = True, limit: bool = True) -> str:
    """How it was run, without whatever varies along its line."""
    speed = point.speed
    parts = [
        chips and f"{number(speed.chips)} {unit_of(point)}{'' if speed.chips == 1 else 's'}",
        speed.variant,
        batch and speed.batch_size and f"batch {speed.batch_size:,}",
        limit and speed.power_limit_watts and f"{number(speed.power_limit_watts)} W",
    ]
    return ", ".join(part for part in parts if isinstance(part, str) and part)


def basis_label(point: Point) -> str:
    speed = point.speed
    if speed.source != RUNS:
        return "Measurement"
    elsewhere = speed.pool and not (point.offer and point.offer.place.pool == speed.pool)
    pools = speed.pool.split(" + ")
    where = f" in {len(pools)} pools" if pools[1:] else f" in {speed.pool}"
    return counted(speed.runs, "run") + (where if elsewhere else "")
