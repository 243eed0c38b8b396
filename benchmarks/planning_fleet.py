"""The grid and the queue of `planning_scale`, in the database. Django must be set up before this is imported."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

from benchmarks.planning_scale import HOSTS_PER_RACK, MODELS, TEAMS, queue
from gridcost.accounts.models import Team
from gridcost.fleet.models import Backend, Host, Pool, Rack, Site, SiteTerms
from gridcost.fleet.services import named, rows_save
from gridcost.jobs import models as jobs
from gridcost.money import MICROS
from gridcost.policy.models import Budget
from gridcost.storage import copy_in
from scheduler.models import Quota, Submission
from scheduler.planner.snapshot import Job
from scheduler.spec import Spec


def fleet_and_queue(seed: int, count: int) -> None:
    now, teams = datetime.now(UTC), named(Team, TEAMS)
    _fleet(now)
    Quota.objects.bulk_create(Quota(team=team, chips=1024) for team in teams.values())
    terms = {"amount": 400_000 * MICROS, "period": "month", "mode": "enforce"}
    rows_save([Budget(name=name, team=team, **terms) for name, team in teams.items()])
    waiting = queue(seed, count, now.timestamp())
    copy_in(rows := [jobs.Job(name=job.name, team=teams[job.need.team], state="queued") for job in waiting])
    Submission.objects.bulk_create(
        Submission(job=row, spec=_spec(job), submitted=now, waiting_since=now)
        for row, job in zip(rows, waiting, strict=True)
    )


def _fleet(now: datetime) -> None:
    site = named(Site, ["dc"])["dc"]
    rows_save([SiteTerms(site=site, pue=Decimal("1.3"), electricity_per_kwh=Decimal("0.12"))])
    pools = rows_save([Pool(name=model, backend=Backend.SIMULATED) for model in MODELS]).added
    bought = {"site": site, "in_service": now - timedelta(days=1), "life_months": 48}
    hosts = [
        Host(
            name=f"{model}-{n}",
            pool=pool,
            model=model,
            chips=chips,
            rack=f"{model}-{n // HOSTS_PER_RACK}",
            purchase_price=Decimal(round(price * chips * 35_000)),
            **bought,
        )
        for pool, (model, (count, chips, price, _)) in zip(pools, MODELS.items(), strict=True)
        for n in range(count)
    ]
    rows_save(hosts)
    Rack.objects.bulk_create(Rack(site=site, name=rack, power_limit_kw=55) for rack in {host.rack for host in hosts})


def _spec(job: Job) -> str:
    fields = {
        "name": job.name,
        "team": job.need.team,
        "command": ["train"],
        "hardware": [f"{shape.model}:{shape.chips}" for shape in job.need.shapes],
        "max_runtime": f"{job.time_left_s}s",
        "priority": job.tier.name.lower(),
        "deadline": job.deadline_s,
        "preemption": {} if job.need.resumable else None,
    }
    return Spec.model_validate(fields).model_dump_json(exclude_unset=True)
