"""Long lists that are read from the database only as far as they are wanted."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from django.db.models import QuerySet

Row = TypeVar("Row")
Other = TypeVar("Other")
Each = TypeVar("Each", covariant=True)
Part = Sequence[Any] | QuerySet[Any, Any]


class Paged(Protocol[Each]):
    """A list that is read a page at a time, or through from its start, and is never counted."""

    def __getitem__(self, wanted: slice, /) -> Iterable[Each]: ...

    def __iter__(self) -> Iterator[Each]: ...


@dataclass(frozen=True)
class Chain(Generic[Row]):
    """Several lists as one. It gives an order that no single index has from parts that each have one."""

    parts: Sequence[Part]
    convert: Callable[[Any], Row] = lambda row: row
    read: Callable[[Any], Iterable[Any]] = iter  # A page of a part that is a query.

    def map(self, function: Callable[[Row], Other]) -> "Chain[Other]":
        return Chain(self.parts, lambda row: function(self.convert(row)), self.read)

    def __getitem__(self, wanted: slice) -> list[Row]:
        skip, missing, found = wanted.start, wanted.stop - wanted.start, list[Row]()
        for part in self.parts:
            page = part[skip : skip + missing]
            found += map(self.convert, rows := list(self.read(page) if isinstance(page, QuerySet) else page))
            if not (missing := missing - len(rows)):
                break
            skip = 0 if rows or not skip else skip - (part.count() if isinstance(part, QuerySet) else len(part))
        return found

    def __iter__(self) -> Iterator[Row]:
        for part in self.parts:
            yield from map(self.convert, part.iterator(2000) if isinstance(part, QuerySet) else part)
