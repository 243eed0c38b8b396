"""Owned hosts, the rates of rented pools, and how pools are run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd
from django.conf import settings
from django.utils.module_loading import import_string

from gridcost.accounts.roles import Actor
from gridcost.exchange import columns
from gridcost.exchange.files import File
from gridcost.exchange.kinds import Counts, Kind
from gridcost.exchange.saving import save_audited
from gridcost.exchange.tables.cells import MOMENT, YES_OR_NO, choice, money, whole
from gridcost.exchange.tables.headers import find_header
from gridcost.exchange.tables.layout import Column, Layout
from gridcost.exchange.tables.reader import Reader
from gridcost.exchange.tables.table import Table
from gridcost.fleet.models import Backend, Host, Pool, Rate, Terms

HOSTS = Layout(
    "hosts",
    (
        Column("host", required=True, key=True),
        Column("site", required=True, may_be_blank=True),
        Column("pool", required=True, may_be_blank=True),
        Column("model", required=True, may_be_blank=True),
        Column("chips", columns.CHIP_COUNT, required=True, may_be_blank=True),
        Column("purchase_price", money()),
        Column("in_service", MOMENT, usually_a_date=True),
        Column("life_months", whole(least=1, most=600, units=("months",))),
        Column("cores", columns.CHIP_COUNT),
        Column("vendor"),
        Column("rack"),
        Column("salvage", money()),
        Column("support_per_year", money("year", "yr")),
        Column("base_watts", columns.WATTS),
        Column("retired", MOMENT, after="in_service", usually_a_date=True),
        Column("resale", money()),
        Column("ignored", YES_OR_NO, default=False),
        columns.CURRENCY,
    ),
)

RATES = Layout(
    "rates",
    (
        Column("pool", required=True, key=True),
        Column("model", required=True, key=True),
        Column("site", required=True),
        Column("vendor", required=True),
        Column("price_per_chip_hour", money("chip", "hour", "hr", "h"), required=True),
        Column("terms", choice(*Terms.values), key=True, default=Terms.ON_DEMAND.value),
        columns.EFFECTIVE_START,
        Column("end", MOMENT, after="start", usually_a_date=True),
        Column("chips", columns.CHIP_COUNT),
        columns.CURRENCY,
    ),
    series=("pool", "model", "terms"),
)

POOLS = Layout(
    "pools",
    (
        Column("pool", required=True, key=True),
        Column("backend", choice(*Backend.values), default=Backend.OBSERVE.value),
        Column("chips", whole(most=columns.MOST_CHIPS)),
    ),
)


def _hosts_save(table: Table, actor: Actor) -> Counts:
    frame = table.frame
    for name in ("site", "pool", "model", "chips"):
        table.refuse_any(
            frame[name].isna() & ~frame["ignored"].astype(bool), name, "there is no value, and one is needed"
        )
    _check_purchases(table)
    return save_audited(table, actor, Host, "host", name="host")


def _check_purchases(table: Table) -> None:
    """A row without a purchase is a node of a rented pool, and must not wipe out what a host of its name cost."""
    frame, purchase = table.frame, ["purchase_price", "in_service", "life_months"]
    bought = Host.objects.filter(name__in=frame["host"]).exclude(purchase_price=None).values_list("name", flat=True)
    owned = frame[[*purchase, "salvage", "support_per_year"]].notna().any(axis="columns") | frame["host"].isin(bought)
    for name in (*purchase, "site", "pool", "chips"):
        table.refuse_any(owned & frame[name].isna(), name, f"an owned host needs {name}")
    too_much = [(row["salvage"] or 0) > (row["purchase_price"] or 0) for row in table.rows()]
    table.refuse_any(too_much, "salvage", "{} is more than the purchase price")
    table.refuse_any(frame["resale"].notna() & frame["retired"].isna(), "retired", "a resale needs its date")


def _rates_save(table: Table, actor: Actor) -> Counts:
    committed = table.frame["terms"] == Terms.COMMITTED
    for name in ("chips", "start", "end"):
        table.refuse_any(committed & table.frame[name].isna(), name, "a commitment needs chips, start and end")
    return save_audited(table, actor, Rate, "rate")


def _pools_read(reader: Reader, files: Sequence[File]) -> Iterator[Table]:
    """Every other column is a setting of the pool's back end, which alone knows what it takes."""
    for file in files:
        given = {name: value for name, value in reader.options.values.items() if name in POOLS.names}
        others = find_header(file, POOLS, replace(reader.options, values=given)).ignored
        names = (re.sub(r"\W+", "_", name.lower()).strip("_") for name in (*others, *reader.options.values))
        own = [Column(name) for name in dict.fromkeys(names) if name and name not in POOLS.names]
        yield reader.read(file, replace(POOLS, columns=(*POOLS.columns, *own)))


def _pools_save(table: Table, actor: Actor) -> Counts:
    names = [name for name in table.frame.columns if name not in POOLS.names]
    taken: list[dict[str, str]] = []
    for line, row in table.numbered():
        pool = Pool(name=row["pool"], backend=row["backend"], settings={name: row[name] for name in names if row[name]})
        with table.blaming(line):
            kept, notes = ({}, []) if pool.backend == Backend.OBSERVE else import_string(settings.POOL_SETTINGS)(pool)
        taken.append(kept)
        table.notes += notes
    table.ignored += [table.headings.get(name, name) for name in names if not any(name in kept for kept in taken)]
    with_settings = replace(table, frame=table.frame[POOLS.names].assign(settings=pd.Series(taken, table.frame.index)))
    return save_audited(with_settings, actor, Pool, "pool", name="pool")


KINDS = [
    Kind("Machines; those that you own need purchase_price, in_service and life_months", HOSTS, _hosts_save),
    Kind("What rented chips cost: on demand, spot or committed", RATES, _rates_save),
    Kind("Which engine runs each pool's jobs", POOLS, _pools_save, _pools_read),
]
