"""Telemetry from files: a table of readings, or nvidia-smi's own log."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from gridcost.accounts.roles import Actor
from gridcost.analytics.wording import counted, was
from gridcost.errors import Refused
from gridcost.exchange import columns
from gridcost.exchange.files import File
from gridcost.exchange.kinds import Counts, Kind
from gridcost.exchange.readings import readings_save
from gridcost.exchange.tables.cells import MOMENT, Type, choice, number
from gridcost.exchange.tables.layout import Column, Layout
from gridcost.exchange.tables.reader import Reader
from gridcost.exchange.tables.spelling import Spelling
from gridcost.exchange.tables.table import Table

METRICS = ("power_watts", "energy_joules", "temperature_celsius", "utilization_percent")


def _mask(cell: str, spelling: Spelling) -> int:
    if not re.fullmatch(r"0x[0-9a-f]{1,16}", cell, re.I):
        raise ValueError("is not a mask like 0x0000000000000004")
    return int(cell, 16)


_MASK = Type("number", _mask)

# Neither layout has a key: telemetry itself settles repeated samples, whichever way they came.
READINGS = Layout(
    "readings",
    (
        Column("time", MOMENT, required=True),
        Column("host", required=True),
        Column("metric", choice(*METRICS, utilisation_percent="utilization_percent"), required=True),
        Column("value", number(least=None), required=True, may_be_blank=True),
        Column("device", columns.DEVICE),
        Column("range", number(above=0)),
    ),
    series=("host", "device", "metric"),
)

NVIDIA_SMI = Layout(
    "nvidia-smi",
    (
        Column("time", MOMENT, required=True, aliases=("timestamp",)),
        Column("host", required=True),
        Column("device", columns.DEVICE, aliases=("index",)),
        Column("uuid", aliases=("gpu_uuid",)),
        Column("bus", aliases=("pci.bus_id", "gpu_bus_id")),
        Column("model_name", aliases=("name", "gpu_name")),
        Column("power_watts", columns.WATTS, aliases=("power.draw", "power.draw.average", "power.draw.instant")),
        Column("temperature_celsius", number(least=None, units=("c", "°c")), aliases=("temperature.gpu",)),
        Column("utilization_percent", number(most=100, units=("%",)), aliases=("utilization.gpu",)),
        Column("throttle_reasons", _MASK, aliases=("clocks_event_reasons.active", "clocks_throttle_reasons.active")),
    ),
    series=("device", "uuid", "bus"),
)


def _readings_save(table: Table, actor: Actor) -> Counts:
    frame = table.frame.astype({"value": float, "range": float})
    negative = (frame["value"] < 0) & (frame["metric"] != "temperature_celsius")
    table.refuse_any(negative, "value", "{} is negative, which only a temperature can be")
    if blanks := frame["value"].isna().sum():
        table.notes.append(f"{table.place}: {counted(blanks, 'row')} had no value, and {was(blanks)} left out.")
    return readings_save(table, READINGS.name, frame)


def _nvidia_smi_read(reader: Reader, files: Sequence[File]) -> Iterator[Table]:
    """A log that was stopped, or is still being written, may end in part of a line."""
    for file in files:
        whole_lines, _, last = file.content.rpartition(b"\n")
        before = whole_lines.rpartition(b"\n")[2]
        is_cut = last.strip() and last.count(b", ") < before.count(b", ") and not file.is_workbook
        table = reader.read(replace(file, content=whole_lines) if is_cut else file, NVIDIA_SMI)
        if is_cut:
            table.notes.append(f"The last line of {file.name} is cut short, and was left out.")
        yield table


def _nvidia_smi_save(table: Table, actor: Actor) -> Counts:
    metrics = [name for name in (*METRICS, "throttle_reasons") if name in table.headings]
    if not metrics:
        raise Refused(f"{table.place} has no readings. Query power.draw, temperature.gpu or utilization.gpu.")
    frame = table.frame.assign(device=_devices(table)).astype(dict.fromkeys(metrics, float))
    readings = frame.melt(["time", "host", "device", "uuid", "model_name"], metrics, "metric", "value")
    return readings_save(table, NVIDIA_SMI.name, readings)


def _devices(table: Table) -> "pd.Series[int]":
    """Without an index, cards are numbered as nvidia-smi lists them."""
    frame = table.frame
    if frame["device"].notna().any():
        table.refuse_any(frame["device"].isna(), "device", "there is no value")
        return frame["device"]
    for name in ("uuid", "bus"):
        if frame[name].notna().all():
            return pd.Series(pd.factorize(frame[name])[0], frame.index, dtype=object)
    # One poll lists all cards within milliseconds, so only a log of one card has even steps.
    steps = frame["time"].diff().dropna()
    close = steps <= steps.quantile(0.95) / 4 if len(steps) else steps.astype(bool)
    if close.mean() > 0.25:
        raise Refused(f"{table.place} seems to list several cards, and does not say which is which. Query index too.")
    return pd.Series(0, frame.index, dtype=object)


KINDS = [
    Kind("Power, energy, temperature and utilisation, a row for each reading", READINGS, _readings_save),
    Kind("The log of nvidia-smi --query-gpu --format=csv", NVIDIA_SMI, _nvidia_smi_save, _nvidia_smi_read),
]
