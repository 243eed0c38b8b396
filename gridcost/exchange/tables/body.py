"""The cells below a header, column by column, without the rows that are not data."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, islice
from operator import itemgetter

from gridcost.errors import Refused
from gridcost.exchange.tables.headers import Header
from gridcost.exchange.tables.layout import Layout
from gridcost.exchange.tables.numbers import Stored

MAX_ROWS = 5_000_000
_BATCH_ROWS = 200
_TOTAL = re.compile(r"(grand |sub-?)?totals?\b.*|sum:?|summe:?|gesamt\w*:?", re.I)


@dataclass
class Cells:
    """A column, with each distinct text once: tables repeat themselves, so each is parsed once too."""

    texts: list[str]
    codes: list[int]  # for each row, its place in `texts`


@dataclass
class Body:
    rows: list[int] = field(default_factory=list)  # as a spreadsheet numbers them
    columns: dict[str, Cells] = field(default_factory=dict)
    totals: list[int] = field(default_factory=list)


def read_body(header: Header, layout: Layout) -> Body:
    body = Body()
    columns: list[tuple[int, dict[str, int], list[int]]] = [
        (at[0], defaultdict(count().__next__), []) for at in header.positions.values()
    ]
    data = _data_rows(header, layout, body.totals)
    # Some rows at a time, and of those a column at a time, so that Python takes no step for a cell.
    while batch := list(islice(data, _BATCH_ROWS)):
        numbers, rows = zip(*batch, strict=True)
        body.rows += numbers
        for position, seen, codes in columns:
            codes += map(seen.__getitem__, map(itemgetter(position), rows))
    for name, (_, seen, codes) in zip(header.positions, columns, strict=True):
        body.columns[name] = Cells([text if isinstance(text, Stored) else text.strip() for text in seen], codes)
    return body


def _data_rows(header: Header, layout: Layout, totals: list[int]) -> Iterator[tuple[int, list[str]]]:
    place, width, row = header.sheet.place, len(header.cells), header.row
    try:
        for row, cells in enumerate(islice(header.sheet.rows(), header.row, None), header.row + 1):
            if len(cells) != width or width == 1 or "" in cells or cells[0].isspace():
                if "".join(cells).strip() in ("", "```"):  # a fence ends a table that was copied from Markdown
                    continue
                cells = _fitted(cells, width, f"{place}, row {row}")
                if _is_total(cells, header, layout):
                    totals.append(row)
                    continue
            if row > MAX_ROWS:
                raise Refused(f"{place} has over {MAX_ROWS:,} rows, the most for one file. Split it.")
            if cells != header.cells:  # logs that were appended to, and joined files, repeat it
                yield row, cells
    except csv.Error as error:
        raise Refused(f"{place}, row {row + 1}: its quotation marks do not pair up ({error}).") from error


def _fitted(cells: list[str], width: int, where: str) -> list[str]:
    if "".join(cells[width:]).strip():
        raise Refused(
            f"{where} has {len(cells)} cells, and the header has {width}. "
            'Put quotation marks round any value that holds the separator, such as "1,234".'
        )
    return cells[:width] + [""] * (width - len(cells))


def _is_total(cells: list[str], header: Header, layout: Layout) -> bool:
    """It begins with a word like Total, and has sums but none of the other names and dates that a row has."""
    first = next(position for position, cell in enumerate(cells) if cell.strip())
    if not _TOTAL.fullmatch(cells[first].strip()):
        return False
    others = [
        cells[header.positions[column.name][0]]
        for column in layout.columns
        if column.type.family not in ("number", "money") and header.positions.get(column.name, [first]) != [first]
    ]
    return not "".join(others).strip() and ("".join(cells[first + 1 :]).strip() != "" or len(others) > 1)
