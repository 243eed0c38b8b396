"""One real installation, with two web processes and two workers on each queue, put through every failure in turn.

Each step waits for the thing that shows that it is done, so a slow machine only takes longer.
"""

import json
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count

import httpx
import psutil
import pytest
import redis
from prometheus_client.parser import text_string_to_metric_families

from gridcost.jobs.models import Job
from gridcost.policy.models import Hold
from gridcost.site.commands.health import PROCESSES
from gridcost.site.embedded.home import Home
from gridcost.site.embedded.lease import lease
from gridcost.site.embedded.servers import SERVERS, Postgres, Valkey
from gridcost.site.supervisor import WORKER
from scheduler.models import SimulatedRun
from telemetry.meters import Quantity, shard_of
from telemetry.models import Subject
from telemetry.services import LabelledSeries
from telemetry.store.reader import Reader
from telemetry.times import now_ms
from tests.formats.opening import django_on
from tests.support.live import Installation, eventually
from tests.support.prometheus import prometheus
from tests.telemetry.feeds import POWER, write_v1

TABLES = {
    "rates": "pool,model,site,vendor,price_per_chip_hour\nsim,h100,region,Cloud,3",
    "pools": "pool,backend,chips\nsim,simulated,8",
    "budgets": "budget,team,amount,period,mode\nVision,vision,1000,year,enforce",
}
SPEC = {"team": "vision", "command": ["train"], "hardware": ["h100:1"], "max_runtime": "3s"}
LONG_S = 240  # Only a failing test waits this long.


class Users:
    """A sender of telemetry and a submitter of jobs. Neither tries again, so each knows just what was acknowledged."""

    def __init__(self, api):
        self.api, self.samples, self.jobs, self.done = api, {}, [], threading.Event()

    def send(self, number):
        time_ms = max(now_ms(), max(self.samples, default=0) + 1)
        series = LabelledSeries(POWER, {"Hostname": "a", "gpu": "0"}, [time_ms], [100 + number % 500])
        headers = {"Content-Type": "application/x-protobuf"}
        if self.api.post("/write", content=write_v1(series), headers=headers).status_code == 204:
            self.samples[time_ms] = series.values[0]

    def submit(self, number):
        if (response := self.api.post("/jobs", json=SPEC | {"name": f"job{number}"})).status_code == 201:
            self.jobs.append(response.json()["job"])

    def repeat(self, act, pause_s):
        for number in count():
            with suppress(httpx.TransportError):
                act(number)
            if self.done.wait(pause_s):
                return

    @contextmanager
    def working(self):
        threads = [threading.Thread(target=self.repeat, args=args) for args in ((self.send, 0.05), (self.submit, 1))]
        try:
            for thread in threads:
                thread.start()
            yield
        finally:
            self.done.set()
            for thread in threads:
                thread.join()


def metrics(site):
    """By name without its prefix, and label. Empty while they cannot be had."""
    with suppress(httpx.HTTPError):
        text = site.client().get(f"{site.url}/metrics").raise_for_status().text
        samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
        return {" ".join([each.name.removeprefix("gridcost_"), *each.labels.values()]): each.value for each in samples}
    return {}


def all_work_again(site, users):
    """Until samples and jobs are taken again, and every process has done some work, since this was called."""
    since, samples, jobs = time.time(), len(users.samples), len(users.jobs)
    eventually(lambda: len(users.samples) > samples and len(users.jobs) > jobs, LONG_S)
    names = [f"process_last_timestamp_seconds {name}" for name in PROCESSES]
    eventually(lambda: all(at and at > since for at in map(metrics(site).get, names)), LONG_S, every_s=0.5)


def killed_and_restarted(site, name):
    pid = site.pid(name)
    psutil.Process(pid).kill()
    eventually(lambda: site.pid(name) not in (0, pid), LONG_S)


def child_killed_and_replaced(site, name):
    parent = psutil.Process(site.pid(name))
    children = parent.children()
    children[0].kill()
    eventually(lambda: {*parent.children()} - {*children}, LONG_S)


@contextmanager
def second_worker(site):
    """As on another machine: nothing restarts it, so it must outlast the servers' failures by itself."""
    home = Home(site.home)
    env = {kind.variable: kind(home).url for kind in SERVERS} | {"GRIDCOST_SECRET_KEY": home.secret_key()}
    command = [sys.executable, "-m", *WORKER, "--queues=default,telemetry", "--concurrency=2", "--hostname=second@%h"]
    with subprocess.Popen(command, env=site.env | env, cwd=home.folder("run")) as worker:
        try:
            yield worker
        finally:
            worker.terminate()


@contextmanager
def database_of(site, blocker):
    home = Home(site.home)
    with lease(home, [postgres := Postgres(home)]), blocker.unblock(), django_on(postgres.url):
        yield


def samples_stored():
    subject = Subject.objects.get(name="a").pk
    [series] = Reader(shard_of(subject)).series(subject, Quantity.POWER_WATTS, 0, now_ms()).values()
    return dict(zip(series.times.tolist(), series.values.tolist(), strict=True))


@pytest.fixture(scope="module")
def site(tmp_path_factory, migrated):
    with Installation(tmp_path_factory.mktemp("faults"), database=migrated, env={"WEB_CONCURRENCY": "2"}) as site:
        site.up()
        for kind, text in TABLES.items():
            site.client().post(f"/imports/{kind}", files={"file": (f"{kind}.csv", text)}).raise_for_status()
        yield site


@pytest.fixture(scope="module")
def survived(site):
    """The users, once every failure is over and GridCost has caught up by itself."""
    users = Users(site.client())
    with ExitStack() as stack:
        second = stack.enter_context(second_worker(site))
        with users.working():
            all_work_again(site, users)
            for name in ("web-server", "worker", "telemetry-worker"):
                child_killed_and_replaced(site, name)
            for name in ("web-server", "telemetry-worker", "worker", "collectors-worker", "beat", "dispatcher"):
                killed_and_restarted(site, name)
                jobs = len(users.jobs)
                eventually(lambda jobs=jobs: len(users.jobs) > jobs + 1, LONG_S)
            all_work_again(site, users)
            killed_and_restarted(site, "postgresql")
            all_work_again(site, users)
            redis.Redis.from_url(Valkey(Home(site.home)).url).flushall()
            all_work_again(site, users)
            users.backed_up = dict(users.samples), list(users.jobs)
            site.run("backup", "during")
            killed_and_restarted(site, "valkey")
            all_work_again(site, users)
        assert second.poll() is None
    waiting = ["ingest_waiting_batches", *(f"jobs {state}" for state in ("queued", "starting", "running", "stopping"))]
    eventually(lambda: set(map(metrics(site).get, waiting)) == {0}, LONG_S, every_s=0.5)
    return users


def test_no_acknowledged_sample_is_missing(site, survived, django_db_blocker):
    with database_of(site, django_db_blocker):
        assert len(survived.samples) > 50
        assert survived.samples.items() - samples_stored().items() == set()


def test_every_job_that_was_accepted_ran_once_and_its_hold_is_released(site, survived, django_db_blocker):
    with database_of(site, django_db_blocker):
        runs = Counter(json.loads(order)["job"] for order in SimulatedRun.objects.values_list("ordered", flat=True))
        outcomes = {job.name: (job.state, job.attempts.count(), runs[job.name]) for job in Job.objects.all()}

        assert outcomes.keys() >= set(survived.jobs)  # A job may also be taken, and its answer lost.
        assert set(outcomes.values()) == {("succeeded", 1, 1)}
        eventually(lambda: not Hold.objects.exists(), LONG_S)


def test_the_ledger_is_whole(site, survived):
    assert site.run("verify").stdout == "The ledger agrees with itself and with its inputs.\n"


def test_every_process_logs_json_and_no_secret(site, survived):
    _, after = site.output.split(site.sign_in_link)
    lines = [json.loads(line) for line in after.splitlines() if line.strip()]

    assert {line["process"] for line in lines} >= {"up", "web", "dispatcher", "worker"}
    assert any(line["logger"] == "gunicorn.error" for line in lines)
    assert any(line.get("route") == "/api/v1/jobs" and line["status"] == 201 for line in lines)
    assert site.token("admin") not in after


def test_a_real_prometheus_scrapes_it(site, survived, tmp_path):
    target = {"static_configs": [{"targets": [site.url.removeprefix("http://")]}]}
    scrape = {"job_name": "gridcost", "authorization": {"credentials": site.token("admin")}, **target}
    with prometheus(tmp_path, {"global": {"scrape_interval": "3s"}, "scrape_configs": [scrape]}) as url:
        query = {"query": "gridcost_process_last_timestamp_seconds"}
        ask = partial(httpx.get, f"{url}/api/v1/query", params=query, trust_env=False, timeout=60)
        series = eventually(lambda: ask().json()["data"]["result"], LONG_S)
    assert {each["metric"]["process"] for each in series} == {*PROCESSES, "backup"}


def test_a_backup_taken_meanwhile_is_whole_in_a_new_home(site, survived, installation, django_db_blocker):
    backup, (samples, jobs) = site.folder / "during", survived.backed_up
    assert "already running" in site.run("restore", backup, "--replace", check=False).stderr

    installation.run("restore", backup)

    assert Home(installation.home).secret_key() == Home(site.home).secret_key()
    with database_of(installation, django_db_blocker):
        installation.run("verify")
        assert samples.items() <= samples_stored().items()
        assert set(jobs) <= set(Job.objects.values_list("name", flat=True))
