"""How an order's chips are spread over machines."""

from math import ceil
from typing import NamedTuple

from pydantic import Field

from scheduler.backends.engine import Order
from scheduler.backends.settings import PoolSettings
from scheduler.fields import Gigabytes


class SpreadSettings(PoolSettings):
    chips_per_host: int | None = Field(default=None, ge=1)  # Of rented hosts: 8 GPUs, or any number of cores.
    cores_per_chip: int = Field(default=1, ge=1, le=1024)
    memory_per_chip: Gigabytes | None = Field(default=None, gt=0)


class Spread(NamedTuple):
    """Of one slice."""

    hosts: int
    chips: int  # On each.
    names: tuple[str, ...]  # The hosts of all its slices, if the plan chose them.
    memory_mib: int  # On each. 0 leaves it to the engine.


def spread_of(order: Order, settings: SpreadSettings) -> Spread:
    names, chips = tuple(held.host for held in order.held if held.host), order.chips // order.slices
    if order.slice:
        hosts = order.slice.hosts
    elif names:
        hosts = len(names)
    else:
        most = settings.chips_per_host or (chips if order.kind == "cpu" else 8)
        hosts = next(count for count in range(1, chips + 1) if chips % count == 0 and chips <= count * most)
    # Where it takes the cores of a host with accelerators, the pool's memory is still for each accelerator.
    share = 1 / settings.cores_per_chip if order.takes_spare_cores else 1
    return Spread(hosts, chips // hosts, names, ceil((settings.memory_per_chip or 0) * share * (chips // hosts) * 1024))
