"""The tables of what ran: jobs, their epochs, and the bytes that they sent."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from gridcost.demo.calendar import EGRESS_SPIKE_ON, HOUR, Calendar
from gridcost.demo.grid import CLOUD_SITE
from gridcost.demo.lanes import GRANTED, LEAKING
from gridcost.demo.runs import Run
from gridcost.demo.tables import Row, csv_of

GIB = 2**30
_LEAK_HOURS, _LEAK_GIB_AN_HOUR = range(2, 22), 1900


def work_tables(runs: Sequence[Run], calendar: Calendar, since: datetime, now: datetime) -> dict[str, str]:
    """What had happened by `now`, and was news after `since`."""
    sent = (row for run in runs for row in (*_results_sent(run), *_leaked(run, calendar, now)))
    return {
        "jobs": csv_of(row for run in runs for row in _attempts(run, now)),
        "epochs": csv_of(row for run in runs for row in _epochs(run, since, now)),
        "egress": csv_of(
            {"time": time, "site": CLOUD_SITE, "destination": destination, "job": job, "bytes": gib * GIB}
            for time, destination, job, gib in sent
            if since < time <= now
        ),
    }


def _attempts(run: Run, now: datetime) -> Iterator[Row]:
    lane = run.lane
    about = {
        **{"job": run.name, "team": lane.team, "project": lane.project, "user": f"{lane.team}-pipeline"},
        **{"workload": lane.workload.name, "precision": lane.precision, "terms": "spot" if lane.spot else ""},
        **{"pool": lane.pool, "host": lane.host, "model": lane.model, "chips": lane.chips},
        "devices": " ".join(map(str, lane.devices)),
    }
    for start, end, status, _ in run.attempts:
        if start <= now:
            yield {**about, "start": start, "end": min(end, now), "status": status if end <= now else "running"}


def _epochs(run: Run, since: datetime, now: datetime) -> Iterator[Row]:
    workload = run.lane.workload
    work = {"samples": workload.samples, "tokens": workload.samples * workload.tokens_per_sample or ""}
    for attempt in run.attempts:
        for number, start, end, loss in attempt.epochs:
            if since < end <= now:
                yield {"job": run.name, "epoch": number, "start": start, "end": end, "loss": loss, **work}


def _results_sent(run: Run) -> Iterator[tuple[datetime, str, str, int]]:
    """A run in the cloud ends by sending its checkpoints away."""
    if (gib := run.lane.workload.checkpoint_gib) and not run.lane.host and run.attempts[-1].status == "succeeded":
        yield run.end, "inter-region" if run.lane is GRANTED else "internet", run.name, gib


def _leaked(run: Run, calendar: Calendar, now: datetime) -> Iterator[tuple[datetime, str, str, int]]:
    """For most of a day, a run sends out every batch that it augments."""
    for day in calendar.recurrences(EGRESS_SPIKE_ON, now) if run.lane is LEAKING else ():
        for hour in _LEAK_HOURS:
            if run.start <= (time := day + hour * HOUR) < run.end:
                yield time, "internet", run.name, _LEAK_GIB_AN_HOUR
