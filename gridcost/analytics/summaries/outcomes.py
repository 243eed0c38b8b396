"""What ended runs cost and delivered, read for thousands at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, datetime
from itertools import accumulate, groupby
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from django.db.models import Sum

from gridcost.analytics.parts import PARTS, AttemptRow, Charge, EpochRow, cut_short, lost_epochs, parts_of
from gridcost.analytics.results import Setup
from gridcost.analytics.slowdowns import slowdowns_of
from gridcost.analytics.stays import Stay
from gridcost.analytics.summaries.sensors import Heat
from gridcost.clock import day_of
from gridcost.jobs.models import Attempt, Epoch, Job, State
from gridcost.ledger.figures import FIGURES
from gridcost.ledger.model.charges import Component
from gridcost.ledger.models import Entry
from gridcost.storage import among, rows_of

_ROWS_AT_ONCE, _ROWS_PER_JOB = 100_000, 10  # A job may have thousands of epochs.
_LABELS = ("pk", "name", "team", "workload", "precision", "state", "start", "end")
_TOTAL = [f"total__{name}" for name in ("components", *FIGURES)]
_NO_PARTS = dict.fromkeys(PARTS, 0)
_CHARGES = f"""
    SELECT epoch.job_id, attempt_id, epoch_id, after,
        {" + ".join(f"coalesce((components -> '{name}')::bigint, 0)" for name in Component)},
        measured_kwh + estimated_kwh
    FROM jobs_epoch epoch JOIN ledger_epochcost ON epoch_id = epoch.id
    WHERE epoch.job_id IN (SELECT unnest((SELECT %(jobs)s::bigint[])))
"""


class Seen(NamedTuple):
    """What was read of a job in telling that it had changed."""

    fingerprint: int
    size: int  # The rows of its epochs' costs.
    stays: Sequence[Stay]
    heat: Heat
    power_limit_watts: float | None


class Outcome(NamedTuple):
    team_id: int | None
    setup: Setup
    fields: dict[str, Any]  # Those of its `RunSummary`, but for the cohort.


def outcomes_of(seen: Mapping[int, Seen], zone: ZoneInfo) -> Iterator[Outcome]:
    """Of those jobs, by id, that held something and were charged for it."""
    sizes = accumulate(each.size + _ROWS_PER_JOB for each in seen.values())
    for _, group in groupby(zip(seen, sizes, strict=True), lambda pair: pair[1] // _ROWS_AT_ONCE):
        yield from _outcomes({job: seen[job] for job, _ in group}, zone)


def _outcomes(seen: Mapping[int, Seen], zone: ZoneInfo) -> Iterator[Outcome]:
    jobs = list(Job.objects.filter(pk__in=among(seen)).values_list(*_LABELS, *_TOTAL, named=True))
    places = _places([job.name for job in jobs], day_of(min(job.start for job in jobs), zone)) if jobs else {}
    attempts, epochs = _attempts(seen), _epochs([job for job, each in seen.items() if each.size])
    charges, kwh = _charges(epochs.keys())
    slowdowns = slowdowns_of(epochs, {pk: each.stays for pk, each in seen.items() if each.stays})
    for job in (job for job in jobs if job.name in places and job.pk in attempts):
        (components, *figures), own, held = job[len(_LABELS) :], epochs.get(job.pk, []), attempts[job.pk]
        lost = lost_epochs(own)
        fields = {"job_id": job.pk, **dict(zip(FIGURES, figures, strict=True)), **_costs(figures[0], components)}
        fields |= _times(job.state, job.start, job.end or job.start, held, zone) | _work(own, lost, kwh)
        fields |= _sensed(seen[job.pk]) | _NO_PARTS
        if own:
            spent = figures[0], components.get(Component.EGRESS, 0), own, charges[job.pk]
            fields |= parts_of(*spent, lost=lost, interrupted=cut_short(held), slowdowns=slowdowns[job.pk])
        yield Outcome(job.team, Setup(job.workload, *places[job.name], held[-1].size, job.precision), fields)


def _sensed(seen: Seen) -> dict[str, float | None]:
    return {
        "fingerprint": seen.fingerprint,
        "thermal_events": seen.heat.events,
        "watched_hours": seen.heat.device_hours,
        "power_limit_watts": seen.power_limit_watts,
    }


def _costs(amount: int, components: Mapping[str, int]) -> dict[str, int]:
    return {
        "compute_cost": amount - components.get(Component.EGRESS, 0),
        "power_cost": components.get(Component.ENERGY, 0) + components.get(Component.COOLING, 0),
        "rental_cost": components.get(Component.RENTAL, 0),
    }


def _times(
    state: str, start: datetime, end: datetime, attempts: Sequence[AttemptRow], zone: ZoneInfo
) -> dict[str, Any]:
    return {
        "day": day_of(end, zone),
        "end": end,
        "succeeded": state == State.SUCCEEDED,
        "resized": len({attempt.size for attempt in attempts}) > 1,
        "wall_seconds": (end - start).total_seconds(),
        "held_seconds": sum((attempt.end - attempt.start).total_seconds() for attempt in attempts),
    }


def _work(epochs: Sequence[EpochRow], lost: Collection[int], kwh: Mapping[int, float]) -> dict[str, float]:
    work: dict[str, float] = dict.fromkeys(("epochs", "steps", "samples", "tokens", "work_seconds", "epochs_kwh"), 0)
    for epoch in epochs:
        if epoch.end and epoch.pk not in lost:
            work["epochs"] += not epoch.interval
            work["steps"] += epoch.steps or 0
            work["samples"] += epoch.samples or 0
            work["tokens"] += epoch.tokens or 0
            work["work_seconds"] += (epoch.end - epoch.start).total_seconds()
            work["epochs_kwh"] += kwh.get(epoch.pk, 0)
    return work


def _attempts(jobs: Collection[int]) -> dict[int, list[AttemptRow]]:
    """By job id, in order."""
    started = Attempt.objects.filter(job__in=among(jobs), start__isnull=False).order_by("start")
    rows = started.values_list("job", *AttemptRow._fields[:-2]).annotate(Sum("holdings__chips"), Sum("holdings__cores"))
    attempts = defaultdict(list)
    for job, *fields in rows:
        if fields[-1] is not None:
            attempts[job].append(AttemptRow._make(fields))
    return attempts


def _epochs(jobs: Collection[int]) -> dict[int, list[EpochRow]]:
    """By job id, in order."""
    rows = Epoch.objects.filter(job__in=among(jobs)).order_by("start", "number").values_list(*EpochRow._fields)
    epochs = defaultdict(list)
    for epoch in map(EpochRow._make, rows):
        epochs[epoch.job_id].append(epoch)
    return epochs


def _charges(jobs: Collection[int]) -> tuple[dict[int, list[Charge]], dict[int, float]]:
    """The charges by job id, and the kWh by epoch id."""
    charges, kwh = defaultdict(list), defaultdict[int, float](float)
    for job, attempt, epoch, after, micros, drawn in rows_of(_CHARGES, {"jobs": list(jobs)}):
        charges[job].append((attempt, epoch, after, micros))
        if not after:
            kwh[epoch] += drawn
    return charges, kwh


def _places(names: Collection[str], since: date) -> dict[str, tuple[str, str, str]]:
    """The vendor, model and pool of each job, by name."""
    hardware = (
        Entry.objects.filter(job__among=names, day__gte=since).exclude(job="").exclude(component=Component.EGRESS)
    )
    places = defaultdict(list)
    for name, *place in hardware.values_list("job", "vendor", "model", "pool").distinct():
        places[name].append(place)
    return {name: _joined(found) for name, found in places.items()}


def _joined(places: Sequence[Sequence[str]]) -> tuple[str, str, str]:
    vendor, model, pool = (" + ".join(sorted(set(names) - {""})) for names in zip(*places, strict=True))
    return vendor, model, pool
