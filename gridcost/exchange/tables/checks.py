"""What must hold across the cells of a row, and across rows."""

import numpy as np
import pandas as pd

from gridcost.analytics.wording import counted, was
from gridcost.exchange.files import Options
from gridcost.exchange.tables.body import Cells
from gridcost.exchange.tables.layout import Layout
from gridcost.exchange.tables.numbers import currency_signs, sign_fits
from gridcost.exchange.tables.table import Table


def check_needs(table: Table, layout: Layout) -> None:
    for column in layout.columns:
        if column.required and not column.may_be_blank:
            table.refuse_any(table.frame[column.name].isna(), column.name, "there is no value, and one is needed")
    for group in layout.one_of:
        lacking = table.frame[list(group)].isna().all(axis="columns")
        table.refuse_any(lacking, None, f"there is no value for {' or '.join(group)}, and one is needed")


def check_order(table: Table, layout: Layout) -> None:
    for column in layout.columns:
        if column.after:
            both = table.frame[[column.name, column.after]].dropna()
            early = both.index[column.is_too_early(both[column.name], both[column.after])]
            table.refuse_any(table.frame.index.isin(early), column.name, f"{{}} is not after the row's {column.after}")


def check_currency(table: Table, layout: Layout, columns: dict[str, Cells], options: Options, default: str) -> None:
    """A sign in an amount, or in its heading, must fit the currency that the amount will be booked in."""
    stated = table.frame.get("currency", pd.Series(None, table.frame.index, dtype=object))
    currencies = stated.where(stated.notna(), default)
    fix = "Name its currency in a column, or with --set currency=CODE"
    for name in (column.name for column in layout.columns if column.type.family == "money"):
        cells = columns.get(name) or Cells([""], [0] * len(table.frame))
        in_heading = currency_signs(table.headings.get(name, ""))
        given = options.values.get(name, "")
        signs = [in_heading + currency_signs((text or given).upper()) for text in cells.texts]
        for sign in {sign for found in signs for sign in found}:
            marked = np.array([sign in found for found in signs])[cells.codes]
            for currency in currencies[marked].unique():
                if not sign_fits(sign, currency):
                    cause = f"the amount is marked {sign}, but would be booked in {currency}. {fix}"
                    table.refuse_any(marked & (currencies == currency), name, cause)


def drop_repeats(table: Table, layout: Layout) -> None:
    """A row that is there twice counts once. Two different rows with one key cannot both be kept."""
    if not layout.key or not table.frame.duplicated(layout.key).any():
        return
    frame = table.frame.drop_duplicates()
    if len(clashes := frame.index[frame.duplicated(layout.key)]):
        groups = frame.groupby(layout.key, dropna=False, sort=False).ngroup()
        earlier = groups.index[groups == groups[clashes[0]]][0]
        key = ", ".join(name for name in layout.key if frame[name].notna().any())
        raise table.refusal(clashes[0], None, f"row {earlier} has the same {key}, but other values. Keep one of them")
    repeats = len(table.frame) - len(frame)
    table.notes.append(f"{table.place}: {counted(repeats, 'repeated row')} {was(repeats)} counted once.")
    table.frame = frame
