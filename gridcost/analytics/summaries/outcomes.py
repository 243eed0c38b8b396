"""What ended runs cost and delivered, read for thousands at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from django.db.models import Sum

from gridcost.analytics.parts import PARTS, Charge, EpochRow, cut_short, lost_epochs, parts_of
from gridcost.analytics.results import Setup
from gridcost.analytics.slowdowns import slowdowns_of
from gridcost.analytics.stays import Stay
from gridcost.analytics.summaries.sensors import Heat, Sensors
from gridcost.clock import day_of
from gridcost.jobs.models import Epoch, Holding, State
from gridcost.ledger.figures import FIGURES
from gridcost.ledger.model.charges import Component
from gridcost.ledger.models import Entry, JobTotal
from gridcost.storage import among, rows_of

_NO_PARTS = dict.fromkeys(PARTS, 0)
_CHARGES = f"""
    SELECT epoch.job_id, attempt_id, epoch_id, after,
        {" + ".join(f"coalesce((components -> '{name}')::bigint, 0)" for name in Component)},
        measured_kwh + estimated_kwh
    FROM jobs_epoch epoch JOIN ledger_epochcost ON epoch_id = epoch.id
    WHERE epoch.job_id = ANY(%(jobs)s)
"""


class Seen(NamedTuple):
    """What was read of a job in telling that it had changed."""

    fingerprint: int
    stays: Sequence[Stay]
    heat: Heat
    power_limit_watts: float | None  # As read for an earlier summary. Its raw samples may since have expired.


class Outcome(NamedTuple):
    team_id: int | None
    setup: Setup
    fields: dict[str, Any]  # Those of its `RunSummary`, but for the cohort.


class _Attempt(NamedTuple):
    pk: int
    state: str
    seconds: float
    size: float


def outcomes_of(seen: Mapping[int, Seen], sensors: Sensors, zone: ZoneInfo) -> Iterator[Outcome]:
    """Of those jobs, by id, that held something and were charged for it."""
    labels = (
        "job",
        "job__name",
        "job__team",
        "job__workload",
        "job__precision",
        "job__state",
        "job__start",
        "job__end",
    )
    totals = list(JobTotal.objects.filter(job__in=among(seen)).values_list(*labels, "components", *FIGURES))
    if not totals:
        return
    places = _places([row[1] for row in totals], day_of(min(row[6] for row in totals), zone))
    attempts, epochs, (charges, kwh) = _attempts(seen), _epochs(seen), _charges(seen)
    slowdowns = slowdowns_of(epochs, {job: each.stays for job, each in seen.items() if each.stays})
    for job, name, team, workload, precision, state, start, end, components, *figures in totals:
        if name not in places or job not in attempts:
            continue
        fingerprint, stays, heat, limit = seen[job]
        own, lost = epochs.get(job, []), lost_epochs(epochs.get(job, []))
        fields = {"job_id": job, "fingerprint": fingerprint, "thermal_events": heat[0], "watched_hours": heat[1]}
        fields |= dict(zip(FIGURES, figures, strict=True)) | _costs(figures[0], components)
        fields |= _times(state, start, end or start, attempts[job], zone) | _work(own, lost, kwh)
        fields["power_limit_watts"] = limit or (sensors.power_limit(stays) if workload and fields["epochs"] else None)
        fields |= (
            _NO_PARTS
            if not own
            else parts_of(
                *(figures[0], components.get(Component.EGRESS, 0), own, charges[job]),
                lost=lost,
                interrupted=cut_short({attempt.pk: attempt.state for attempt in attempts[job]}),
                slowdowns=slowdowns[job],
            )
        )
        yield Outcome(team, Setup(workload, *places[name], attempts[job][-1].size, precision), fields)


def _costs(amount: int, components: Mapping[str, int]) -> dict[str, int]:
    return {
        "compute_cost": amount - components.get(Component.EGRESS, 0),
        "power_cost": components.get(Component.ENERGY, 0) + components.get(Component.COOLING, 0),
        "rental_cost": components.get(Component.RENTAL, 0),
    }


def _times(state: str, start: datetime, end: datetime, attempts: Sequence[_Attempt], zone: ZoneInfo) -> dict[str, Any]:
    return {
        "day": day_of(end, zone),
        "end": end,
        "succeeded": state == State.SUCCEEDED,
        "resized": len({attempt.size for attempt in attempts}) > 1,
        "wall_seconds": (end - start).total_seconds(),
        "held_seconds": sum(attempt.seconds for attempt in attempts),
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


def _attempts(jobs: Collection[int]) -> dict[int, list[_Attempt]]:
    """By job id, in order."""
    held = Holding.objects.filter(attempt__job__in=among(jobs), attempt__start__isnull=False)
    sums = held.values_list("attempt__job", "attempt", "attempt__state", "attempt__start", "attempt__end")
    attempts = defaultdict(list)
    for job, pk, state, start, end, chips, cores in sums.annotate(Sum("chips"), Sum("cores")).order_by(
        "attempt__start"
    ):
        attempts[job].append(_Attempt(pk, state, (end - start).total_seconds(), round(chips or cores, 6)))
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
