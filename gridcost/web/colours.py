"""Which of the style sheet's series colours a name has."""

from collections.abc import Iterable, Mapping
from itertools import islice
from zlib import crc32

from gridcost.fleet.catalogue import Catalogue
from gridcost.fleet.models import Host, Rate

SERIES_COLOURS = 8


def name_colours(names: Iterable[str], usual: Mapping[str, int] | None = None) -> dict[str, str]:
    """Colour the first few names, each differently. Their order makes no difference, so a new ranking swaps none."""
    shown = islice(dict.fromkeys(names), SERIES_COLOURS)
    return {name: f"series-{number}" for name, number in _dealt(shown, usual or {}).items()}


def vendor_colours(names: Iterable[str]) -> dict[str, str]:
    """Colours are dealt to every vendor there is, so each keeps its own whichever others a page shows."""
    catalogue = Catalogue()
    makers = {name: model.maker for name, model in catalogue.items()}
    sold = Host.objects.values_list("vendor", "model").union(Rate.objects.values_list("vendor", "model"))
    vendors = {vendor or makers.get(model, "") for vendor, model in sold} - {""}
    return name_colours(names, _dealt(vendors, {}))


def _dealt(names: Iterable[str], usual: Mapping[str, int]) -> dict[str, int]:
    """Each name takes its usual colour or the next that is free. Once all are taken, all are free again."""
    dealt: dict[str, int] = {}
    free: set[int] = set()
    for name in sorted(names, key=lambda name: (name not in usual, name)):
        free = free or set(range(SERIES_COLOURS))
        wish = usual.get(name, crc32(name.encode()))
        dealt[name] = min(free, key=lambda number: (number - wish) % SERIES_COLOURS)
        free.remove(dealt[name])
    return dealt
