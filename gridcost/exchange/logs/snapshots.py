"""What `rocm-smi --json` and `tpu-info` print: one moment of one host's accelerators, naming neither."""

import json
import re
from collections.abc import Iterator
from math import ceil

from gridcost.errors import Refused
from gridcost.exchange.files import File

FIELDS = ["device", "model_name", "metric", "value"]

# Each metric's unit, and the fields that may hold it, best first.
_ROCM_FIELDS = {
    "power_watts": (1, ("Current Socket Graphics Package Power (W)", "Average Graphics Package Power (W)")),
    "power_limit_watts": (1, ("Max Graphics Package Power (W)",)),
    "energy_joules": (1e-6, ("Accumulated Energy (uJ)",)),
    "temperature_celsius": (1, ("Temperature (Sensor junction) (C)", "Temperature (Sensor edge) (C)")),
    "memory_temperature_celsius": (1, ("Temperature (Sensor memory) (C)",)),
    "utilization_percent": (1, ("GPU use (%)",)),
    "memory_used_bytes": (1, ("VRAM Total Used Memory (B)",)),
}
# Each metric's unit, and the start of its column's heading.
_TPU_COLUMNS = {
    "utilization_percent": (1, ("duty cycle",)),
    "tensor_utilization_percent": (1, ("tensorcore utilization",)),
    "memory_used_bytes": (2**30, ("hbm usage", "memory usage")),
}
_FIGURE = re.compile(r"(-?\d{1,20}(?:\.\d+)?)(?:%| GiB /.*)?")
_CELL_BORDER = re.compile(r"[|│┃]")


def rocm_smi_rows(file: File) -> Iterator[list[str]]:
    """A row of `FIELDS` for each figure of each card. One that the card does not support is left out."""
    for device, card in _cards(file).items():
        for metric, (unit, names) in _ROCM_FIELDS.items():
            if figures := [figure for name in names if (figure := _figure(card.get(name.lower(), ""))) is not None]:
                yield [device, card.get("card series", ""), metric, str(figures[0] * unit)]


def tpu_info_rows(file: File) -> Iterator[list[str]]:
    """A row of `FIELDS` for each figure of each chip. Where a chip has a row for each core, the highest is taken."""
    tables = _tables(file)
    listings = [table["type"] for table in tables if "type" in table]
    if len(listings) != 1:
        raise Refused(f"{file.name} is not one run of tpu-info: it has {len(listings)} tables of TPU chips.")
    [models] = listings
    for metric, (unit, start) in _TPU_COLUMNS.items():
        for table in tables:
            for heading in [heading for heading in table if heading.startswith(start)]:
                for chip, figure in _by_chip(table, heading, len(models)).items():
                    yield [str(chip), models[0].removesuffix(" chip"), metric, str(figure * unit)]


def _figure(text: str) -> float | None:
    return float(found[1]) if (found := _FIGURE.fullmatch(text)) else None


def _cards(file: File) -> dict[str, dict[str, str]]:
    """Each card's fields by its index. Their names are in lower case, since releases differ in that."""
    try:
        return {
            name.removeprefix("card"): {field.lower(): str(value).strip() for field, value in card.items()}
            for name, card in json.load(file.lines(errors="replace")).items()
            if re.fullmatch(r"card\d+", name)
        }
    except (ValueError, AttributeError, RecursionError) as error:
        raise Refused(f"{file.name} is not one run of rocm-smi --json: {error}.") from error


def _tables(file: File) -> list[dict[str, list[str]]]:
    """Each table's columns by their headings, whether it is drawn with bars or with boxes. A title ends a table."""
    tables: list[list[list[str]]] = [[]]
    for line in file.lines(errors="replace"):
        if not re.search(r"\w", line):
            continue
        if cells := [" ".join(cell.split()) for cell in _CELL_BORDER.split(line)[1:-1]]:
            tables[-1].append(cells)
        elif tables[-1]:
            tables.append([])
    if any(len(row) != len(rows[0]) for rows in tables for row in rows):
        raise Refused(f"{file.name} has a row with too few or too many cells. Is it cut short?")
    return [{heading.lower(): cells for heading, *cells in zip(*rows, strict=True)} for rows in tables if rows[1:]]


def _by_chip(table: dict[str, list[str]], heading: str, chips: int) -> dict[int, float]:
    indexes = next(iter(table.values()))
    rows_per_chip = ceil(len(indexes) / chips)
    highest: dict[int, float] = {}
    for index, cell in zip(indexes, table[heading], strict=True):
        if re.fullmatch(r"\d{1,4}", index) and (figure := _figure(cell)) is not None:
            chip = int(index) // rows_per_chip
            highest[chip] = max(figure, highest.get(chip, figure))
    return highest
