"""The kinds of export. A module in this package adds one by defining `EXPORT`."""

import pkgutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib import import_module

from gridcost.accounts.models import Organisation
from gridcost.errors import Refused
from gridcost.exchange.writer import Field, Rows, write


@dataclass(frozen=True)
class Request:
    """`start` is included and `end` is not."""

    start: date
    end: date
    organisation: Organisation
    spread_idle: bool = False


@dataclass(frozen=True)
class Export:
    name: str
    summary: str
    fields: Sequence[Field]
    rows: Callable[[Request], Rows]
    can_spread_idle: bool = False
    has_period: bool = True


@cache
def exports() -> dict[str, Export]:
    modules = (import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return {module.EXPORT.name: module.EXPORT for module in modules}


def export(
    kind: str, start: date | None, end: date | None, format: str = "csv", *, spread_idle: bool = False
) -> Iterator[bytes]:
    """The file, in pieces. Any refusal comes from this call, before the first piece is sent."""
    if not (declared := exports().get(kind.lower())):
        raise Refused(f"There is no export of {kind!r}. The kinds are {', '.join(exports())}.")
    if not declared.has_period:
        start, end = date.min, date.max
    if not (start and end):
        raise Refused(f"The {declared.name} export needs a start and an end, each as YYYY-MM-DD.")
    if end <= start:
        raise Refused(f"The end, {end}, must be after the start, {start}. The end itself is not included.")
    if spread_idle and not declared.can_spread_idle:
        raise Refused(f"The {declared.name} export cannot spread idle cost.")
    return write(format, declared.fields, declared.rows(Request(start, end, Organisation.current(), spread_idle)))
