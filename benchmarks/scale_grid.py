"""The large grid's fleet, people and work, put in through the real services. Import it once Django is set up."""

import json
import random
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import cycle
from typing import NamedTuple

import numpy as np

from benchmarks.ingest_workload import DEVICES_PER_HOST, EGRESS, ENERGY, POWER, host_name
from benchmarks.ledger_grid import epochs_of, telemetry_land
from gridcost.accounts.models import AuditEvent, Team
from gridcost.clock import DAY, HOUR_MS, UTC_ZONE, days, midnight, next_month, to_ms
from gridcost.exchange.files import File
from gridcost.exchange.services import import_save
from gridcost.fleet.models import Backend, Host, Pool, Rate, Site, Terms
from gridcost.fleet.services import rows_save
from gridcost.jobs.models import Egress, Job, State
from gridcost.jobs.records import AttemptRecord
from gridcost.jobs.services import attempts_record, epochs_save
from gridcost.ledger import posting, selectors, staleness
from gridcost.ledger.models import ClosedMonth, StaleDay
from gridcost.money import to_decimal
from gridcost.storage import copy_in
from scheduler.loading.conditions import Conditions
from scheduler.models import Submission
from scheduler.rounds import dispatch
from tests import builders
from tests.policy.builders import budget

TEAMS, PROJECTS, WORKLOADS, HOSTS_PER_RACK = 24, 3, 216, 8
RENTED_SHARE, EPOCHS_SHARE, EGRESS_SHARE, FAILED_SHARE = 0.1, 0.05, 0.02, 0.08
STAMP = "%y%m%d"  # In each job's name, so that a copy on another day has a name of its own.
# Each pool's site, vendor, model and price for a host.
OWNED = {
    "east-h100": ("east", "Dell", "h100", 265_000),
    "east-h200": ("east", "Supermicro", "h200", 310_000),
    "east-a100": ("east", "Dell", "a100", 140_000),
    "west-h100": ("west", "Supermicro", "h100", 255_000),
    "west-b200": ("west", "HPE", "b200", 420_000),
    "west-mi300x": ("west", "HPE", "mi300x", 220_000),
}
RENTED = {"cloud-v5e": ("v5e", "1.2"), "cloud-h100": ("h100", "6.98")}


class Workload(NamedTuple):
    """One project's, which runs it in two owned pools and one that is rented, at either of two sizes."""

    name: str
    team: str
    project: str
    pools: tuple[str, ...]
    chips: tuple[int, ...]


def _workload(n: int) -> Workload:
    team, project = n % TEAMS, n // TEAMS % PROJECTS
    pools = [*([*OWNED][(team + project + step) % len(OWNED)] for step in (0, 1)), [*RENTED][team % len(RENTED)]]
    chips = (1,) if team == TEAMS - 1 else ((1, 4), (2, 4), (4, 8))[n // (TEAMS * PROJECTS) % 3]
    return Workload(f"model{n:03}", f"team-{team:02}", f"project-{team:02}{'abc'[project]}", tuple(pools), chips)


_WORKLOADS = [_workload(n) for n in range(WORKLOADS)]
_RUN_IN = {pool: [each for each in _WORKLOADS if pool in each.pools] for pool in (*OWNED, *RENTED)}


def fleet_add(hosts: int, first: date) -> None:
    """Owned hosts with all five components, under a tariff of two prices; rented pools; and a simulated one."""
    start = midnight(first, UTC_ZONE)
    for site in ("east", "west"):
        builders.site(site, pue="1.3", electricity_per_kwh="0.12", facility_per_kw_month=100, carbon_g_per_kwh=300)
        builders.tariff("0.3", str(first), site=site, from_time=time(8), to_time=time(20))
    for pool, (model, price) in RENTED.items():
        builders.rate(price, pool, model)
    commitment = {"terms": Terms.COMMITTED, "chips": max(hosts // 8, 1), "start": start, "end": start + 1095 * DAY}
    builders.rate("0.54", "cloud-v5e", "v5e", **commitment)
    builders.rate(3, "simulated")
    Pool.objects.filter(name="simulated").update(backend=Backend.SIMULATED, chips=hosts)
    for site in ("east", "west", "region"):
        builders.egress_rate("0.09", site=site)
    terms = {"in_service": start, "life_months": 48, "support_per_year": Decimal(9000), "chips": DEVICES_PER_HOST}
    for pool, (site, vendor, model, price) in OWNED.items():
        own = {"site": builders.one(Site, site), "pool": builders.one(Pool, pool), "purchase_price": Decimal(price)}
        own |= {"vendor": vendor, "model": model, **terms}
        numbers = [n for n in range(hosts) if _pool_of(n) == pool]
        rows_save([Host(name=host_name(n), rack=f"rack-{n // HOSTS_PER_RACK:03}", **own) for n in numbers])


def budgets_add(jobs_a_day: int) -> None:
    """A year's for the organisation, a quarter's for each team and a month's for each project; and an audit trail."""
    budget(jobs_a_day * 12_000, "everyone", team=None, period="year", mode="alert")
    for team in sorted({each.team for each in _WORKLOADS}):
        budget(jobs_a_day * 100, team, team=team, period="quarter")
    for team, project in sorted({(each.team, each.project) for each in _WORKLOADS}):
        budget(jobs_a_day * 12, project, team=team, project=project)
    changes = [{"subject": f"job-{n}", "actor": f"user-{n % 240}"} for n in range(5 * jobs_a_day)]
    AuditEvent.objects.bulk_create([AuditEvent(action="job cancelled", **each) for each in changes], 5000)


def telemetry_add(hosts: int, first: date, now: datetime) -> None:
    """Five metrics of every device: each hour from `first`, and each minute for the last quarter of an hour."""
    now_ms = to_ms(now)
    hourly = np.arange(to_ms(midnight(first, UTC_ZONE)), now_ms - HOUR_MS // 4, HOUR_MS)
    times_ms = np.append(hourly, np.arange(now_ms - HOUR_MS // 4, now_ms + 1, 60_000))
    watts = np.random.default_rng(1).uniform(250, 400, (DEVICES_PER_HOST, len(times_ms))).round()
    steps_ms = np.diff(times_ms, prepend=times_ms[0])
    metrics = {POWER: watts, ENERGY: (watts * steps_ms).cumsum(axis=1), EGRESS: (watts * steps_ms / 100).cumsum(axis=1)}
    metrics |= {"DCGM_FI_DEV_GPU_UTIL": (watts / 4).round(), "DCGM_FI_DEV_GPU_TEMP": (30 + watts / 10).round()}
    telemetry_land(hosts, times_ms, metrics, compact_at_ms=now_ms + HOUR_MS // 4)


def jobs_add(hosts: int, count: int, day: date, now: datetime) -> None:
    """Those of the day that have started by `now`. Some still run."""
    dice = random.Random(str(day))
    planned = [record for record in _attempts(hosts, count, day, dice) if record.start < now]
    attempts_record([each if each.end <= now else replace(each, end=now, state=State.RUNNING) for each in planned])
    jobs = Job.objects.in_bulk([record.job for record in planned], field_name="name")
    trained = [record for record in planned if dice.random() < EPOCHS_SHARE]
    epochs_save([epoch for each in trained for epoch in epochs_of(each, jobs[each.job]) if epoch.end < now])
    sent = {"site": builders.one(Site, "region"), "destination": "internet"}
    senders = [record for record in planned if record.pool in RENTED and dice.random() < EGRESS_SHARE / RENTED_SHARE]
    rows_save([Egress(time=each.start, job=each.job, bytes=dice.randrange(2**37), **sent) for each in senders])


def only_price(first: date, now: datetime) -> None:
    """The days before `first` are left to be copied."""
    staleness.changes_collect(now)
    staleness.time_advance(now)
    StaleDay.objects.filter(day__lt=first).delete()
    posting.sync()


def slices_add(hosts: int, today: date) -> None:
    """A simulated pool of fixed TPU slices, with 2.4 chips for each owned host."""
    sizes = {8: hosts // 10, 16: hosts // 20, 256: hosts // 320}
    settings = {"fixed_slices": ", ".join(f"{count} x v6e-{chips}" for chips, count in sizes.items() if count)}
    pool = Pool.objects.create(name="slices", backend=Backend.SIMULATED, settings=settings)
    # Written directly, since saving a rate has every day priced again.
    terms = {"model": "v6e", "vendor": "Cloud", "price_per_chip_hour": Decimal("2.7"), "terms": Terms.ON_DEMAND}
    Rate.objects.create(pool=pool, site=builders.one(Site, "region"), start=midnight(today, UTC_ZONE), **terms)


def queue_add(numbers: range, now: datetime) -> None:
    """Jobs for the simulated pools, of which two rounds of the dispatcher start as many as they may."""
    teams, dice = Team.objects.in_bulk(field_name="name"), random.Random(1)
    work = dict(zip((f"queued-{n}" for n in numbers), cycle(_WORKLOADS), strict=False))
    labels = {name: {"name": name, "project": each.project, "workload": each.name} for name, each in work.items()}
    copy_in(jobs := [Job(team=teams[work[name].team], state=State.QUEUED, **labels[name]) for name in work])
    specs = {job: json.dumps({"team": work[job.name].team, **labels[job.name], **_asked(dice)}) for job in jobs}
    Submission.objects.bulk_create(Submission(job=j, spec=specs[j], submitted=now, waiting_since=now) for j in jobs)
    for _ in range(2):
        dispatch(Conditions())


def _asked(dice: random.Random) -> dict[str, object]:
    hardware = dice.choice(["h100:4", "h100:4", "h100:8", "v6e-4", "v6e-8", "v6e-16"])
    return {"command": ["true"], "hardware": [hardware], "max_runtime": dice.choice(["6h", "24h", "48h"])}


def paperwork_add(month: date) -> None:
    """A contract with an order, and the rented pools' bill for a month, which is 1% above the model."""
    rented = selectors.costs(month, next_month(month), where={"vendor": "Cloud"}).total.amount
    line = f"Cloud,{to_decimal(rented * 101 // 100)},USD,{month}T00:00Z"
    tables = {
        "contracts": f"contract,vendor,start,end,committed_spend\ncloud,Cloud,{month - 365 * DAY},2099-01-01,9000000",
        "orders": f"order,contract,model,chips,ordered\nmore-tpus,cloud,v5e,256,{month}",
        "focus": f"ProviderName,BilledCost,BillingCurrency,BillingPeriodStart\n{line}",
    }
    for kind, text in tables.items():
        import_save(kind, [File(f"{kind}.csv", text.encode())])


def months_close(first: date, end: date) -> None:
    """Written directly, since each real close would price today again."""
    for month in sorted({day.replace(day=1) for day in days(first, end)}):
        total = selectors.costs(month, next_month(month)).total.amount
        closed_at = midnight(next_month(month), UTC_ZONE) + 5 * DAY
        ClosedMonth.objects.create(month=month, total=total, closed_at=closed_at, closed_by="finance")


def _pool_of(host: int) -> str:
    return [*OWNED][host // HOSTS_PER_RACK % len(OWNED)]


def _attempts(hosts: int, count: int, day: date, dice: random.Random) -> Iterator[AttemptRecord]:
    """Each host runs its share in turn, on named devices, at times that are its own. No job crosses midnight."""
    turn = DAY / -(-count // hosts)
    for n in range(count):
        rented = dice.random() < RENTED_SHARE
        pool = dice.choice([*RENTED]) if rented else _pool_of(n % hosts)
        workload = dice.choice(_RUN_IN[pool])
        start = midnight(day, UTC_ZONE) + n // hosts * turn + timedelta(seconds=dice.randrange(turn.seconds // 10))
        hours, chips = dice.randrange(turn.seconds // 2, turn.seconds * 9 // 10) / 3600, dice.choice(workload.chips)
        fields = {"pool": pool} if rented else {"host": host_name(n % hosts), "devices": range(chips)}
        fields |= {"team": workload.team, "project": workload.project, "workload": workload.name, "precision": "bf16"}
        fields |= {"user": f"user-{workload.team[-2:]}{dice.randrange(10)}"}
        fields |= {"state": State.FAILED if dice.random() < FAILED_SHARE else State.SUCCEEDED}
        yield builders.record(f"{workload.name}-{day:{STAMP}}-{n}", start, hours, chips=chips, **fields)
