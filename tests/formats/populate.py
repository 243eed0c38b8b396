"""Fills every app through its services, then writes the database and what the API says of it. `make.py` runs it.

It uses the builders of the commit that it runs on. Every secret here opens this sample and nothing else.
"""

import json
import lzma
import os
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from unittest.mock import patch

import django

from gridcost.site.embedded.lease import lease
from gridcost.site.embedded.programs import program
from tests.settings import POSTGRES, SERVERS, home

NOW = "2026-02-10T12:00Z"
JANUARY = date(2026, 1, 1)
PASSWORD, SECRET = "correct horse battery", "only-for-this-sample"
PERIOD = "start=2026-01-01&end=2026-02-10"
ROUTES = [
    *(f"costs?{PERIOD}&group_by={groups}" for groups in ("month,team,project,component,use", "day,pool", "job")),
    *(f"jobs/{job}{part}" for job in ("train", "old", "late", "pod-1") for part in ("", "/epochs")),
    *(f"exports/{kind}?{PERIOD}&format=json" for kind in ("chargeback", "assets")),
    *("jobs", "scorecards?workload=resnet", "budgets", "months/2026-01", "months/2026-01/reconciliation"),
    *("contracts", "orders", "quotas", "racks", f"thermal-events?{PERIOD}"),
]
TABLES = {
    "teams": "team,cost_centre\nvision,CC-100\nspeech,CC-200",
    "budgets": "budget,team,amount,period,mode\nVision,vision,9000,year,enforce\nSpeech,speech,5,year,alert",
    "contracts": "contract,vendor,start,end,delivery_days\nServers,Cloud,2026-01-01,2027-01-01,10",
    "orders": "order,contract,model,chips,ordered,delivered,value\nFirst,Servers,h100,8,2026-01-02,2026-01-20,250000",
    "quotas": "team,chips\nvision,16",
    "racks": "site,rack,power_limit_kw\ndc,r1,40",
    "measurements": "workload,model,seconds_per_epoch,average_watts\nresnet,h100,600,500",
}


def fleet_and_jobs():
    b.site(pue=1.3, electricity_per_kwh=0.2, carbon_g_per_kwh=250)
    b.tariff(0.3, "2026-01-05", "2026-01-06")
    b.host(retired="2026-02-09", life_months=2, rack="r1", support_per_year=8760)
    b.exchange_rate("2026-01", "EUR", 1.1)
    b.egress_rate(0.08)
    b.egress(40, job="on-demand")
    b.job("old", "2026-01-03T12:10", hours=2, chips=1, host="gpu-1", devices=[0], team="speech")
    train = b.job("train", hours=5, host="gpu-1", devices=[0], project="ads", workload="resnet", precision="bf16")
    b.epochs(train, [1, 2, 3, 3, 4])
    b.job("fresh", "2026-02-02T12:00", hours=2, host="gpu-1", devices=[0])


def samples_send(day, hours=6, **labels):
    """By remote-write, from 11:00 on a day counted from 1 January."""
    seconds = feeds.every(60, 0, hours * 3600) + day * feeds.DAY + 11 * 3600
    labels |= {"Hostname": "gpu-1", "modelName": "NVIDIA H100 80GB HBM3", "UUID": "GPU-1"}
    power = feeds.series(feeds.POWER, seconds, 300 + seconds % 420, **labels)
    heat = feeds.series("DCGM_FI_DEV_GPU_TEMP", seconds, 60 + seconds % 7200 / 200, **labels)
    response = with_token("ingest").post("/api/v1/write", feeds.write_v1(power, heat), "application/x-protobuf")
    assert response.status_code == 204, response.text


def samples_of_each_age():
    """A day whose samples have expired, and a day in chunks. `populate` adds fresh rows, and a landed batch."""
    samples_send(2)
    sync()
    telemetry.raw_expire(now_ms() + 91 * DAY_MS, instants_to_keep)
    samples_send(4)
    samples_send(7, hours=1, namespace="speech", pod="pod-1")
    sync()
    feeds.compact()


def books():
    bills.bill(bills.commitment_and_credit())
    sync()
    reconciliation_accept(JANUARY)
    month_close(JANUARY)
    b.job("late", "2026-01-28", hours=3, team="speech")  # A correction.


def settings_of_admins():
    channel = Channel(name="Finance", kind="webhook", topics=["budgets"])
    channel_save(channel, f"https://hooks.example.org/{SECRET}")
    collector = Collector(name="rack 1", kind="exporter", address="https://exporter.example.org/metrics", paused=True)
    collector_save(collector, SECRET)
    telemetry.mapping_save(Mapping(metric="pdu_watts", subject="rack", quantity="power_watts", unit="W"))
    Scenario.objects.create(
        name="Rent", way="on_demand", model="h100", chips=8, utilisation_percent=50, on_demand_per_chip_hour=4
    )
    pools = {"pool": b.one(Pool, "cloud"), "baseline": b.one(Pool, "owned")}
    Pilot.objects.create(name="Cloud", workload="resnet", min_success_percent=90, **pools)


def queue(grid):
    """A job that has ended, one that runs and has a hold, and one that waits behind it."""
    pool("sim", 3, chips=8, site="sim-region")
    wanted = {"hardware": ["h100:8"], "sites": ["sim-region"], "workload": "resnet"}
    grid.now -= timedelta(hours=2)
    grid.start(name="done", **wanted)
    grid.turn(hours=2)
    grid.start(name="running", **wanted)
    grid.start(name="waiting", **wanted)
    override_grant(Budget.objects.get(name="Vision"), 10**8, grid.now + timedelta(7), "A deadline", COMMAND_LINE)


def people():
    user = user_create("engineer", "engineer", "vision")
    user.password = PBKDF2PasswordHasher().encode(PASSWORD, "sample-salt-of-enough-bits", iterations=1000)
    user.save()
    tokens = {role: token_create(role, role) for role in ("finops", "procurement")}
    token_revoke("procurement")
    return {"token": tokens["finops"], "revoked_token": tokens["procurement"], "sign_in_link": sign_in_link_create()}


def figures(client):
    responses = {route: client.get(f"/api/v1/{route}") for route in ROUTES}
    assert {route: response.status_code for route, response in responses.items()} == dict.fromkeys(ROUTES, 200)
    return {route: json.loads(response.getvalue()) for route, response in responses.items()}


def populate(grid, path):
    fleet_and_jobs()
    for kind, text in TABLES.items():
        grid.load(kind, text)
    samples_of_each_age()
    books()
    settings_of_admins()
    queue(grid)
    samples_send(32)
    sync()
    samples_send(33)
    known = people() | {"now": NOW, "password": PASSWORD, "secret": SECRET, "secret_key": home.secret_key()}
    known["stored"] = figures(grid.api)
    dump = subprocess.check_output([program("pg_dump"), "--no-owner", "--no-privileges", POSTGRES.url])
    path.with_suffix(".sql.xz").write_bytes(lzma.compress(dump))
    assert verify() == []
    known["synced"] = figures(grid.api)
    path.with_suffix(".json.xz").write_bytes(lzma.compress(json.dumps(known, indent=1).encode()))


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()

    from django.contrib.auth.hashers import PBKDF2PasswordHasher
    from django.core.management import call_command
    from django.test.utils import setup_test_environment

    from gridcost.accounts.roles import COMMAND_LINE
    from gridcost.accounts.services import sign_in_link_create, token_create, token_revoke, user_create
    from gridcost.analytics.models import Pilot, Scenario
    from gridcost.fleet.models import Pool
    from gridcost.ledger.closing import month_close
    from gridcost.ledger.reconciliation.services import reconciliation_accept
    from gridcost.ledger.retention import instants_to_keep
    from gridcost.ledger.verifying import verify
    from gridcost.policy.channels import channel_save
    from gridcost.policy.models import Budget, Channel
    from gridcost.policy.services import override_grant, sync
    from telemetry import services as telemetry
    from telemetry.collectors.models import Collector
    from telemetry.collectors.services import collector_save
    from telemetry.models import Mapping
    from telemetry.times import DAY_MS, now_ms
    from tests import bills
    from tests import builders as b
    from tests.scheduler.driving import Grid, pool
    from tests.telemetry import feeds
    from tests.web.clients import with_token

    with lease(home, SERVERS):
        setup_test_environment()
        call_command("migrate", verbosity=0)
        grid = Grid()
        grid.now = b.at(NOW)
        with patch("django.utils.timezone.now", lambda: grid.now):
            populate(grid, Path(sys.argv[1]))
