"""Slurm's accounting records."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import pandas as pd

from gridcost.accounts.roles import Actor
from gridcost.analytics.wording import counted, was
from gridcost.errors import Refused
from gridcost.exchange import columns
from gridcost.exchange.attempts import ENDINGS, attempts_save, record_of, spread
from gridcost.exchange.files import File
from gridcost.exchange.kinds import Counts, Kind
from gridcost.exchange.logs.sacct import ADVICE, Listed, header_in
from gridcost.exchange.logs.tres import Allocation, parse_allocation
from gridcost.exchange.tables.cells import MOMENT, Type, text, whole
from gridcost.exchange.tables.layout import Column, Layout
from gridcost.exchange.tables.reader import Reader
from gridcost.exchange.tables.spelling import Spelling
from gridcost.exchange.tables.table import Row, Table
from gridcost.fleet.catalogue import Catalogue
from gridcost.jobs.models import Attempt, State
from gridcost.jobs.records import AttemptRecord, Held

_STATES = ENDINGS | {"completed": ENDINGS["succeeded"], "suspended": ENDINGS["running"]}
_STATES |= dict.fromkeys(("completing", "configuring", "resizing"), ENDINGS["running"])
_MOST_NAMED = 5
_DURATION = re.compile(r"(?:(\d{1,4})-)?(?:(\d{1,5}):)?(\d\d?):(\d\d)")


def _unless_unset(type: Type) -> Type:
    unset = ("unknown", "none assigned", "none")
    return Type(type.family, lambda cell, spelling: None if cell.lower() in unset else type.parse(cell, spelling))


def _duration(cell: str, spelling: Spelling) -> int:
    if not (found := _DURATION.fullmatch(cell)):
        raise ValueError("is not a duration like 1-02:03:04")
    days, hours, minutes, seconds = (int(part or 0) for part in found.groups())
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


# It has no key, since sacct lists an attempt as often as it likes, and `attempts_record` merges the listings.
SACCT = Layout(
    "sacct",
    (
        Column("job", required=True, aliases=("JobID", "JobIDRaw")),
        Column("engine_id", aliases=("JobIDRaw",)),
        Column("cluster"),
        Column("team", aliases=("Account",)),
        Column("pool", aliases=("Partition",)),
        Column("user"),
        Column("project", text(lambda key: key.lstrip("*") or None), aliases=("WCKey",)),
        Column("workload"),
        Column("model"),
        Column("state", text(lambda state: state.split()[0].lower())),
        Column("start", _unless_unset(MOMENT), required=True, may_be_blank=True),
        Column("end", _unless_unset(MOMENT), after="start", may_coincide=True),
        Column("elapsed", Type("number", _duration)),
        Column("seconds", whole(), aliases=("ElapsedRaw",)),
        Column("allocation", text(parse_allocation), aliases=("AllocTRES", "AllocGRES")),
        Column("cores", whole(), aliases=("AllocCPUS", "NCPUS")),
        Column("nodes", _unless_unset(columns.HOSTS), aliases=("NodeList",), default=()),
    ),
    series=("job",),
)
_NEEDED = {
    "ElapsedRaw": {"seconds", "elapsed", "end"},
    "AllocTRES": {"allocation"},
    "Account": {"team"},
    "Partition": {"pool", "nodes"},
}


def _read(reader: Reader, files: Sequence[File]) -> Iterator[Table]:
    options = reader.options
    for file in files:
        listed = Listed()
        header = header_in(file, SACCT, options, listed)
        _check_fields(file, {*header.positions, *options.values})
        table = _those_that_ran(reader.read_below(header.without(options.values), SACCT))
        if absent := sorted(listed.with_steps - listed.jobs):
            table.notes.append(f"{table.place}: {_absent_words(absent)}")
        yield table


def _absent_words(jobs: list[str]) -> str:
    """A step says neither for how long its job held the hardware nor, as a rule, in which partition."""
    more = f" and {len(jobs) - _MOST_NAMED:,} more" if len(jobs) > _MOST_NAMED else ""
    return (
        f"steps were left out whose jobs have no row of their own: {', '.join(jobs[:_MOST_NAMED])}{more}. "
        "To charge those jobs, import their rows from sacct --allocations."
    )


def _check_fields(file: File, present: set[str]) -> None:
    if lacking := [field for field, names in _NEEDED.items() if names.isdisjoint(present)]:
        cause = "does not say what was allocated" if "AllocTRES" in lacking else "does not say enough"
        raise Refused(f"{file.name} {cause}: it lacks {', '.join(lacking)}. {ADVICE}")


def _those_that_ran(table: Table) -> Table:
    """Elapsed time is what is charged: it leaves out suspensions, and a running job has no end."""
    frame = table.frame
    seconds = frame["seconds"].astype(float).fillna(frame["elapsed"].astype(float))
    frame["end"] = (frame["start"] + pd.to_timedelta(seconds, unit="s")).fillna(frame["end"]).dt.as_unit("ms")
    ran = frame["end"] > frame["start"]
    unknown = frame["start"].notna() & frame["end"].isna()
    for left_out, cause in ((~ran & ~unknown, "did not run for a second"), (unknown, "had no End and no Elapsed")):
        if count := left_out.sum():
            table.notes.append(f"{table.place}: {counted(count, 'job')} {cause}, and {was(count)} left out.")
    table.frame = frame = frame[ran].drop(columns=["elapsed", "seconds"])
    nothing = frame["allocation"].isna() & frame["cores"].isna()
    table.refuse_any(nothing, "allocation", "the job ran, and nothing says what it was allocated")
    return table


def records_in(file: File, reader: Reader) -> list[AttemptRecord]:
    return [record for table in _read(reader, [file]) for record in _records(table)]


def _save(table: Table, actor: Actor) -> Counts:
    return attempts_save(_records(table))


def _records(table: Table) -> list[AttemptRecord]:
    rows = list(table.rows())
    catalogue = Catalogue()
    models = {held.model: catalogue.short_name(held.model) for held in set(table.frame["allocation"].dropna())}
    spread_once = cache(spread)  # Jobs repeat one another's nodes and sizes.
    return [_record(row, name, models, spread_once) for row, name in zip(rows, _job_names(rows), strict=True)]


def _job_names(rows: list[Row]) -> Iterator[str]:
    """A job is named by its id, unless another cluster's or user's job has that: clusters count alike, and ids wrap."""
    stored = Attempt.objects.filter(job__name__among={row["job"] for row in rows})
    owners = {name: owner for name, *owner in stored.values_list("job__name", "cluster", "job__user")}
    for row in rows:
        owner = [row["cluster"], row["user"]]
        first = owners.setdefault(row["job"], owner)
        differing = [ours for ours, theirs in zip(owner, first, strict=True) if ours and theirs and ours != theirs]
        yield "-".join([row["job"], *differing])


def _record(row: Row, name: str, models: dict[str, str], spreading: Callable[..., tuple[Held, ...]]) -> AttemptRecord:
    allocation = row["allocation"] or Allocation(0, 0, "")
    slurm_state = row["state"] or "completed"
    ending = _STATES.get(slurm_state) or (State.FAILED, slurm_state.replace("_", " "))
    model = (row["model"] or models[allocation.model]) if allocation.chips else None
    held = spreading(row["nodes"], allocation.chips, allocation.cores or row["cores"] or 0)
    return record_of(row | {"job": name, "engine_id": row["engine_id"] or row["job"], "model": model}, ending, held)


KINDS = [Kind("Slurm's accounting, from sacct --parsable2 or --json", SACCT, _save, _read)]
