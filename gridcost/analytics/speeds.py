"""How long an epoch of a workload takes, and what it draws: from ended runs, and from measurements made elsewhere."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import OuterRef

from gridcost.accounts.models import Team
from gridcost.analytics import results
from gridcost.analytics.models import Cohort, RunSummary
from gridcost.jobs.models import Measurement
from gridcost.ledger.figures import DUST
from gridcost.ledger.model.energy import JOULES_PER_KWH
from gridcost.storage import among

RUNS, MEASUREMENTS = "runs", "measurements"
LATEST_RUNS = 50  # Of each team on each setup. A curve is of today, and code and data change.
_TRACE = 0.01  # A meter's first and last minutes leave a little of any run's energy to be estimated.
_READ = (
    *("cohort", "epochs", "work_seconds", "epochs_kwh", "power_limit_watts"),
    *("measured_kwh", "estimated_kwh", "unmetered_chip_hours"),
)


@dataclass(frozen=True, kw_only=True)
class Speed:
    source: str
    model: str
    chips: float
    variant: str  # A run's precision, or a measurement's variant.
    batch_size: int | None = None
    power_limit_watts: float | None = None  # Of a chip.
    pool: str = ""
    seconds: float
    kwh: float | None  # A run's includes its share of the host. A measurement's is the chips' alone.
    estimated: bool = False  # Some of its kWh were.
    runs: int = 1

    @property
    def shape(self) -> tuple[object, ...]:
        return self.source, self.model, self.chips, self.variant, self.batch_size, self.power_limit_watts


def workloads(team: Team | None = None) -> list[str]:
    return sorted({*results.workloads(team), *Measurement.objects.values_list("workload", flat=True).distinct()})


def speeds_of(workload: str, team: Team | None = None) -> list[Speed]:
    """One for each of the latest runs, and each measurement."""
    return [*_of_runs(workload, team), *map(_measured, Measurement.objects.filter(workload=workload))]


def uncapped(speeds: Sequence[Speed]) -> list[Speed]:
    """Without those at a lower power limit than the highest that was tried on the same chips."""
    highest: dict[object, float] = defaultdict(float)
    for speed in speeds:
        highest[speed.shape[:-1]] = max(highest[speed.shape[:-1]], speed.power_limit_watts or 0)
    kept = (speed for speed in speeds if speed.power_limit_watts in (None, highest[speed.shape[:-1]]))
    return [replace(speed, power_limit_watts=None) for speed in kept]


def pooled(speeds: Iterable[Speed], pool: str) -> list[Speed]:
    """The median for each shape: of the pool's own runs if it has any, and otherwise of those on the same model."""
    shapes = defaultdict(list)
    for speed in speeds:
        shapes[speed.shape].append(speed)
    return [_median([speed for speed in same if speed.pool == pool] or same) for same in shapes.values()]


def _median(same: Sequence[Speed]) -> Speed:
    kwh = [speed.kwh for speed in same if speed.kwh is not None]
    pools = " + ".join(sorted({speed.pool for speed in same}))
    seconds = median(speed.seconds for speed in same)
    middle = replace(same[0], pool=pools, seconds=seconds, kwh=median(kwh) if kwh else None, runs=len(same))
    return replace(middle, estimated=any(speed.estimated for speed in same))


def _measured(row: Measurement) -> Speed:
    return Speed(
        source=MEASUREMENTS,
        model=row.model,
        chips=row.chips,
        variant=row.variant,
        batch_size=row.batch_size,
        power_limit_watts=row.power_limit_watts,
        seconds=row.seconds_per_epoch,
        kwh=row.average_watts * row.chips * row.seconds_per_epoch / JOULES_PER_KWH if row.average_watts else None,
    )


def _of_runs(workload: str, team: Team | None) -> Iterator[Speed]:
    """A run that changed its model or its size has no one speed."""
    timed = RunSummary.objects.filter(cohort=OuterRef("pk"), epochs__gt=0, work_seconds__gt=0, resized=False)
    found = Cohort.objects.filter(workload=workload).exclude(model="").exclude(model__contains=" + ")
    latest = ArraySubquery(timed.order_by("-end").values("pk")[:LATEST_RUNS])
    cohorts = (found.filter(team=team) if team else found).annotate(latest=latest).in_bulk()
    runs = RunSummary.objects.filter(pk__in=among(pk for cohort in cohorts.values() for pk in cohort.latest))
    for run in runs.order_by("end", "pk").values_list(*_READ, named=True):
        cohort, metered = cohorts[run.cohort], run.unmetered_chip_hours < DUST
        yield Speed(
            source=RUNS,
            model=cohort.model,
            chips=cohort.chips,
            variant=cohort.precision,
            power_limit_watts=run.power_limit_watts,
            pool=cohort.pool,
            seconds=run.work_seconds / run.epochs,
            kwh=run.epochs_kwh / run.epochs if metered and run.epochs_kwh else None,
            estimated=metered and run.estimated_kwh > (run.measured_kwh + run.estimated_kwh) * _TRACE,
        )
