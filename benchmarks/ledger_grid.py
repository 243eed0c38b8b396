"""Grids for the ledger's benchmarks, put in through the services that imports call. Import it once Django is set up."""

import random
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np

from benchmarks.ingest_workload import DEVICES_PER_HOST, ENERGY, POWER, SCRAPE_MS, Workload, host_name
from gridcost.clock import DAY, UTC_ZONE, midnight, to_ms
from gridcost.fleet.models import Host, Pool, Site
from gridcost.fleet.services import rows_save
from gridcost.jobs.models import Epoch, Job, State
from gridcost.jobs.records import AttemptRecord
from gridcost.jobs.services import attempts_record, epochs_save
from telemetry import services
from telemetry.times import now_ms
from tests import builders

DAY_MS = 86_400_000
METRICS = (ENERGY, POWER, "DCGM_FI_DEV_GPU_UTIL")
TEAMS, POOLS, EPOCHS = 16, 8, 5
PER_HOST_HOUR, PER_KWH = 10, Decimal("0.12")


def hosts_add(count: int, first: date, end: date, **fields: object) -> None:
    """Eight H100s each, at $10 an hour, over a year's life from `first`. They are retired at `end`."""
    start = midnight(first, UTC_ZONE)
    site, pools = builders.one(Site, "dc"), [builders.one(Pool, f"pool-{n}") for n in range(POOLS)]
    hours = (start.replace(year=start.year + 1) - start).days * 24
    terms = {"purchase_price": Decimal(PER_HOST_HOUR * hours), "in_service": start, "life_months": 12}
    terms |= {"site": site, "model": "h100", "chips": DEVICES_PER_HOST, "retired": midnight(end, UTC_ZONE), **fields}
    rows_save([Host(name=host_name(n), pool=pools[n % POOLS], **terms) for n in range(count)])


def busy_grid(hosts: int, jobs_a_day: int, first: date, days: int, *, epochs: bool, **fields: object) -> None:
    """All five of an owned host's components, under a tariff with two prices a day."""
    builders.site(pue="1.3", electricity_per_kwh=PER_KWH, facility_per_kw_month=100, carbon_g_per_kwh=300)
    builders.tariff("0.3", str(first), from_time=time(8), to_time=time(20))
    hosts_add(hosts, first, first + days * DAY, support_per_year=Decimal(9000), **fields)
    for day in range(days):
        attempts_record(records := list(_attempts(hosts, jobs_a_day, first + day * DAY)))
        if epochs:
            jobs = Job.objects.in_bulk([record.job for record in records], field_name="name")
            epochs_save([epoch for record in records for epoch in epochs_of(record, jobs[record.job])])


def day_of_telemetry(hosts: int, day: date) -> float:
    """Energy, power and utilisation for every device, every 15 s. Returns the kWh."""
    workload = Workload(1, DAY_MS // SCRAPE_MS + 2, to_ms(midnight(day, UTC_ZONE)) - SCRAPE_MS)
    metrics = {metric: workload.values[metric] for metric in METRICS}
    telemetry_land(hosts, workload.times[0], metrics)
    return workload.kwh * hosts


def telemetry_land(hosts: int, times_ms: np.ndarray, metrics: dict[str, np.ndarray], compact_at_ms: int = 0) -> None:
    """Every host's devices report the same values, which are by device and time."""
    for host in range(hosts):
        series = [
            services.LabelledSeries(metric, {"host": host_name(host), "gpu": str(device)}, times_ms, values)
            for metric, by_device in metrics.items()
            for device, values in enumerate(by_device)
        ]
        services.samples_land("benchmark", series)
        if host % 16 == 15:
            services.fold()
    services.fold()
    services.compact(compact_at_ms or now_ms() + 2 * DAY_MS)


class LiveDay:
    """A day of the busy grid, told as it happens."""

    def __init__(self, hosts: int, jobs: int, day: date, told_until: datetime | None) -> None:
        start = midnight(day, UTC_ZONE)
        if told_until is None:
            busy_grid(hosts, jobs, day, 0, epochs=False, retired=None)
        self._hosts, self._until, self._records = hosts, told_until or start - DAY, list(_attempts(hosts, jobs, day))
        self._workload = Workload(1, DAY_MS // SCRAPE_MS, to_ms(start))

    def advance(self, now: datetime) -> None:
        times_ms = self._workload.times[0]
        new = (times_ms > to_ms(self._until)) & (times_ms <= to_ms(now))
        metrics = {metric: self._workload.values[metric][:, new] for metric in METRICS}
        telemetry_land(self._hosts, times_ms[new], metrics, to_ms(now + timedelta(minutes=2)))
        live = [record for record in self._records if record.start < now and record.end > self._until]
        attempts_record([each if each.end <= now else replace(each, end=now, state=State.RUNNING) for each in live])
        jobs = Job.objects.in_bulk([record.job for record in live], field_name="name")
        epochs_save([e for each in live for e in epochs_of(each, jobs[each.job]) if self._until < e.end <= now])
        self._until = now


def team_of(host: int) -> str:
    return f"team-{host % TEAMS:02}"


def held_grid(hosts: int, first: date, days: int) -> None:
    """Each host is one team's, a job a day. It has only capital and energy, so that PromQL can price it too."""
    builders.site(pue=1, electricity_per_kwh=PER_KWH)
    hosts_add(hosts, first, first + days * DAY, base_watts=0)
    attempts_record(
        [
            builders.record(
                f"{host}-{day}", str(first + day * DAY), 24, chips=8, host=host_name(host), team=team_of(host)
            )
            for host in range(hosts)
            for day in range(days)
        ]
    )


def _attempts(hosts: int, jobs: int, day: date) -> Iterator[AttemptRecord]:
    """Each host runs its share in turn, on one to eight named devices, at times that are its own."""
    dice, turn = random.Random(str(day)), DAY / -(-jobs // hosts)
    for n in range(jobs):
        start = midnight(day, UTC_ZONE) + n // hosts * turn + timedelta(seconds=dice.randrange(turn.seconds // 5))
        hours, chips = dice.randrange(turn.seconds // 2, turn.seconds * 4 // 5) / 3600, dice.choice([1, 2, 4, 8])
        payer = {"team": team_of(dice.randrange(TEAMS)), "project": f"project-{dice.randrange(4)}"}
        yield builders.record(
            f"{day}-{n}", start, hours, chips=chips, host=host_name(n % hosts), devices=range(chips), **payer
        )


def epochs_of(record: AttemptRecord, job: Job) -> Iterator[Epoch]:
    """After a start-up, with a checkpoint between each and the next."""
    step = timedelta(seconds=(record.end - record.start).seconds // (EPOCHS + 1))
    for number in range(1, EPOCHS + 1):
        start = record.start + number * step
        yield Epoch(job=job, number=number, start=start, end=start + step - timedelta(seconds=20))
