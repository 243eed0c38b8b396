"""The jobs that savings are looked for in."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from gridcost.accounts.models import Team
from gridcost.analytics.results import UNITS, Setup
from gridcost.analytics.savings.findings import Finding, Kind
from gridcost.clock import DAY
from gridcost.fleet.models import Rate, Terms
from gridcost.jobs.models import Job
from gridcost.ledger.figures import DUST
from gridcost.ledger.model.charges import Component
from gridcost.ledger.models import Entry
from gridcost.storage import among, batches

_BATCH = 5000
_OWN = ("pk", "name", "team__name", "workload", "start", "end")
_COST = ("total__components", "total__measured_kwh", "total__estimated_kwh", "total__egress_gib")
_SUMMARY = (*(f"summary__cohort__{name}" for name in Setup._fields), *(f"summary__{unit}" for unit in UNITS))


class Paid(NamedTuple):
    """A job that is fully priced, and what it cost in micros."""

    pk: int
    name: str
    team: str | None
    workload: str
    start: datetime
    end: datetime | None
    components: Mapping[str, int]
    kwh: float
    egress_gib: float
    pools: Collection[str]
    sites: Collection[str]
    compute: int  # All but egress.
    cash: int  # The part of `compute` that would not have been paid had it not run.
    setup: Setup | None  # It has one once it has ended, if it names a workload.
    done: Mapping[str, float]  # The work that it kept, in each unit of which there was any.

    def part(self, component: Component) -> int:
        return self.components.get(component, 0)

    def finding(
        self, kind: Kind, amount: float, cash: float, evidence: str, *, compared: bool = False, measured: bool = True
    ) -> Finding:
        pot = ("egress", self.name) if kind == Kind.EGRESS else ("pool", min(self.pools, default=""), "job", self.name)
        return Finding(
            *(kind, self.name, round(amount), round(min(cash, amount)), evidence, pot, measured),
            job=self.name,
            team=self.team or "",
            workload=self.workload if compared else "",
            theme=self._theme(kind),
        )

    def _theme(self, kind: Kind) -> str:
        """Each job that was idle or starved has a story of its own."""
        runs = f"runs of {self.workload}" if self.workload else "jobs"
        if kind in (Kind.PRECISION, Kind.HARDWARE) and self.setup:
            return f"{runs} in {self.setup.pool}"
        return runs if kind in (Kind.OFF_PEAK, Kind.EGRESS) else ""


def fully_priced(path: str = "") -> Q:
    """`not Totals.unpriced`, for the figures at the end of this path."""
    return Q(**{f"{path}unpriced_{name}__lte": DUST for name in ("chip_hours", "kwh", "gib")})


def committed_pools() -> set[str]:
    """Where chips are committed, rent may be due whether a job runs or not, so none of it counts as cash."""
    return set(Rate.objects.filter(terms=Terms.COMMITTED).values_list("pool__name", flat=True))


def jobs_judged(start: datetime, end: datetime, team: Team | None, now: datetime) -> QuerySet[Job]:
    """A job is judged whole, in the period in which it ends, so that no two periods claim it."""
    jobs = Job.objects.filter(team=team) if team else Job.objects.all()
    ended = Q(end__gte=start, end__lt=end)
    return jobs.filter(ended | Q(end=None) if start <= now < end else ended).exclude(start=None)


def paid_of(jobs: QuerySet[Job]) -> Iterator[list[Paid]]:
    """A few thousand at a time, so that a month of a large grid fits in memory."""
    committed = committed_pools()
    for ids in batches(list(jobs.order_by("start", "pk").values_list("pk", flat=True)), _BATCH):
        priced = Job.objects.filter(fully_priced("total__"), pk__in=among(ids))
        if rows := list(priced.values_list(*_OWN, *_COST, *_SUMMARY)):
            places = _places([row[1] for row in rows], min(row[4] for row in rows))
            yield [_paid(row, places[row[1]], committed) for row in rows]


def _places(names: Collection[str], began: datetime) -> dict[str, list[list[str]]]:
    """Each job's pools and sites. Saying when the first began spares the earlier months a search."""
    entries = Entry.objects.filter(job__among=names, day__gte=began.date() - DAY).exclude(job="")
    places = defaultdict(list)
    for name, *place in entries.exclude(component=Component.EGRESS).values_list("job", "pool", "site").distinct():
        places[name].append(place)
    return places


def _paid(row: Sequence[Any], places: Sequence[Sequence[str]], committed: Collection[str]) -> Paid:
    own, (components, measured_kwh, estimated_kwh, gib, *summary) = row[: len(_OWN)], row[len(_OWN) :]
    setup, done = Setup._make(summary[: -len(UNITS)]), zip(UNITS, summary[-len(UNITS) :], strict=True)
    pools, sites = {pool for pool, _ in places}, {site for _, site in places}
    rent = components.get(Component.RENTAL, 0) if pools.isdisjoint(committed) else 0
    compute = sum(components.values()) - components.get(Component.EGRESS, 0)
    cash = components.get(Component.ENERGY, 0) + components.get(Component.COOLING, 0) + rent
    figures = components, measured_kwh + estimated_kwh, gib, pools, sites, compute, cash
    return Paid._make((*own, *figures, setup if setup.workload else None, {unit: n for unit, n in done if n}))
