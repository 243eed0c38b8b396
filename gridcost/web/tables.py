"""Tables that sort, page and download, all by the address. Draw one with `{% table name %}`, in `render_page`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import F, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.safestring import SafeString

from gridcost.chains import Paged
from gridcost.web.addresses import with_query
from gridcost.web.columns import Column

SHORT_NAME = 18

Rows = Paged[Any]


class Cell(NamedTuple):
    text: str
    css: str
    link: str | None = None
    sorted: str = ""

    def html(self) -> str:
        # A long name is cut short by the style sheet, so the pointer shows all of it.
        whole = self.text if self.css == "name" and not isinstance(self.text, SafeString) else ""
        title = format_html(' title="{}"', whole) if len(whole) > SHORT_NAME else ""
        if self.link:
            return format_html('<td class="{}"{}><a href="{}">{}</a></td>', self.css, title, self.link, self.text)
        return format_html('<td class="{}"{}><span>{}</span></td>', self.css, title, self.text)


@dataclass(frozen=True)
class Table:
    """`total` is a row too, of which only the figures are read. With `more`, the table is a taste of that page."""

    name: str
    columns: Sequence[Column]
    rows: Sequence[Any] | QuerySet[Any, Any]
    total: Any = None
    empty: str = "Nothing to show."
    page_size: int = 50
    more: str = ""
    is_current: Callable[[Any], bool] = lambda row: False
    sort: Callable[[str], Rows] | None = None  # Its own way to a column's `order`, which may have a "-" before it.
    unabridged: Callable[[], Rows] | None = None  # For its download, if `rows` sums some of them up.

    def ordered(self, request: HttpRequest) -> Rows:
        wanted = request.GET.get(f"{self.name}-sort", "")
        column = next((each for each in self.columns if each.title == wanted.removeprefix("-")), None)
        if column is None or not self.sorts_by(column):
            return self.rows
        descending = wanted.startswith("-")
        if self.sort:
            return self.sort("-" * descending + str(column.order))
        if isinstance(self.rows, QuerySet):
            field = F(str(column.order))
            return self.rows.order_by(field.desc(nulls_last=True) if descending else field.asc(nulls_last=True), "pk")
        known = [row for row in self.rows if column.of(row) is not None]
        blank = [row for row in self.rows if column.of(row) is None]
        return sorted(known, key=column.of, reverse=descending) + blank

    def sorts_by(self, column: Column) -> bool:
        return column.order is not None or not isinstance(self.rows, QuerySet)


class TablePage:
    """One page of a table, ready for parts/table.html. Rows are never counted: there may be millions."""

    def __init__(self, table: Table, request: HttpRequest, currency: str) -> None:
        self.table, self.request, self.currency = table, request, currency
        wanted = request.GET.get(f"{table.name}-page", "")
        self.number = max(1, int(wanted)) if wanted.isdecimal() and len(wanted) < 10 else 1
        offset = (self.number - 1) * table.page_size
        rows = list(table.ordered(request)[offset : offset + table.page_size + 1])
        self.rows, self.has_more = rows[: table.page_size], len(rows) > table.page_size
        self.first, self.last = offset + 1, offset + len(self.rows)
        self._columns = [(column, self._write(column)) for column in table.columns if column.on_page]

    def head(self) -> list[Cell]:
        return [self._heading(column) for column, _ in self._columns]

    def body(self) -> list[tuple[bool, list[Cell]]]:
        return [(self.table.is_current(row), self._cells(i, row)) for i, row in enumerate(self.rows)]

    def foot(self) -> list[Cell]:
        return [
            _cell(column, self.table.total, texts[-1]) if column.sums else Cell("", column.css)
            for column, texts in self._columns[1:]
        ]

    def previous_url(self) -> str:
        return self._page_url(self.number - 1) if self.number > 1 else ""

    def next_url(self) -> str:
        return self._page_url(self.number + 1) if self.has_more else ""

    def _cells(self, index: int, row: Any) -> list[Cell]:
        return [_cell(column, row, texts[index]) for column, texts in self._columns]

    def _page_url(self, number: int) -> str:
        return with_query(self.request, {f"{self.table.name}-page": number})

    def _write(self, column: Column) -> list[str]:
        values = [column.of(row) for row in self.rows]
        if self.table.total is None or not column.sums:
            return column.shown(values, self.currency)
        return column.shown_with_total(values, column.of(self.table.total), self.currency)

    def _heading(self, column: Column) -> Cell:
        if not self.table.sorts_by(column):
            return Cell(column.title, column.css)
        up, down = column.title, f"-{column.title}"
        now = self.request.GET.get(f"{self.table.name}-sort", "")
        # Figures start with the largest, and names with the first.
        then = {up: down, down: up}.get(now, down if "number" in column.css else up)
        link = with_query(self.request, {f"{self.table.name}-sort": then, f"{self.table.name}-page": None})
        return Cell(column.title, column.css, link, {up: "ascending", down: "descending"}.get(now, ""))


def _cell(column: Column, row: Any, text: str) -> Cell:
    return Cell(column.marked(row, text), column.css, column.link_of(row))
