"""The sample grid as the files that its people would import. Pure."""

import csv
import io
from collections.abc import Iterable, Mapping

Row = Mapping[str, object]


def csv_of(rows: Iterable[Row]) -> str:
    """With every column that any row has. No rows give no text."""
    rows, text = list(rows), io.StringIO()
    if rows:
        writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows(rows)
    return text.getvalue()
