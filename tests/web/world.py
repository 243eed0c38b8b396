"""A grid with something on every page, for the tests that walk them all. It is noon on 10 January 2026.

`ours` is the fleet and the team vision's work, and `theirs` another team's. Every name of theirs begins with "their".
"""

from datetime import timedelta

import numpy as np
from django.utils import timezone

from gridcost.accounts.models import Team
from gridcost.accounts.roles import COMMAND_LINE
from gridcost.policy.services import sync
from scheduler.capacity import QuotaTerms, quota_set
from scheduler.models import Launch, Log
from tests import builders as given
from tests.bills import bill, line
from tests.policy.builders import budget, daily
from tests.scheduler.driving import SPEC, Grid, pool
from tests.telemetry.feeds import HOUR, every, feed, series

# By the name of a parameter or a field, a value that finds something of ours.
KNOWN = SPEC | {"job": "job", "workload": "resnet", "project": "project", "pool": "cloud", "model": "h100"}
KNOWN |= {"site": "dc", "rack": "r1", "host": "a", "month": "2026-01", "kind": "chargeback", "group_by": "team,day"}


def ours(monkeypatch):
    grid = Grid()
    monkeypatch.setattr(timezone, "now", lambda: grid.now)
    given.site(electricity_per_kwh="0.1", pue="1.2")
    given.host(rack="r1")
    given.host("a", rack="r1")
    pool("cloud", 10, chips=2)
    pool("tpus", 1, model="v5e", fixed_slices="2 x v5litepod-8")
    given.rate(3, "cheap", "a100", vendor="Other")
    given.egress_rate("0.1")
    seconds = every(60, 0, HOUR)
    feed(*(series("DCGM_FI_DEV_GPU_TEMP", seconds, np.where(seconds < 600, 91 + n, 60), gpu=n) for n in (0, 1)))
    bill([line(100, vendor="Cloud Inc")])
    budget(10**6, "organisation", team=None)
    _work(grid, "", "vision", device=0, hours=2)
    return grid


def theirs(grid):
    """They run longer and later, on the same hardware and more of it, and share the workload resnet with us."""
    given.one(Team, "their-team")
    for workload in "resnet", "their-workload":
        _run(f"their-{workload}", "2026-01-09", 0.7, team="their-team", workload=workload, pool="cheap", chips=4)
    _work(grid, "their-", "their-team", device=1, hours=3)


def _work(grid, prefix, team, device, hours):
    owner = {"team": team, "project": f"{prefix}project", "user": f"{prefix}user"}
    start = given.at("2026-01-04") + timedelta(days=hours)
    _run(f"{prefix}job", start, hours, workload="resnet", **owner)
    _run(f"{prefix}owned", start, hours + 1, workload="resnet", host="gpu-1", chips=8, **owner)
    _run(f"{prefix}failed", start, 1, workload=f"{prefix}workload", state="failed", **owner)
    given.job(f"{prefix}hot", "2026-01-01", host="a", devices=[device], **owner)
    given.egress(100 * hours, time=start, job=f"{prefix}job")
    daily([1] * 8 + [40 * hours], team=team)
    budget(10**4 * hours, f"{prefix}budget", team=team)
    quota_set(QuotaTerms(team=team, model="h100", chips=1), COMMAND_LINE)
    sync()
    spec = {"team": team, "project": owner["project"], "workload": "resnet"}
    running, _ = (grid.start(name=f"{prefix}{name}", **spec) for name in ("running", "waiting"))
    grid.start(name=f"{prefix}slice", hardware=["v5litepod-8"], **spec)
    launch = Launch.objects.get(submission__job__name=running)
    Log.objects.update_or_create(launch=launch, defaults={"text": f"{prefix}output", "read": grid.now})
    sync()


def _run(name, start, epoch_hours, **fields):
    given.epochs(given.job(name, start, 3 * epoch_hours, **fields), [1, 2, 3], start, epoch_hours)
