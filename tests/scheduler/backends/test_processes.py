"""What the local and Slurm back ends promise beyond the contract."""

import os
import signal
import stat
from pathlib import Path
from unittest.mock import patch

import pytest

from gridcost.jobs.models import Attempt, Job, Source
from scheduler.tasks import follow
from tests.builders import host, site
from tests.scheduler.driving import pool
from tests.support.live import eventually

both = pytest.mark.parametrize("bench", ["local", "slurm"], indirect=True)
on_local = pytest.mark.parametrize("bench", ["local"], indirect=True)
on_slurm = pytest.mark.parametrize("bench", ["slurm"], indirect=True)


def owned(bench, name="desk"):
    site(electricity_per_kwh=0.1, pue=1)
    host(name, pool="cloud", chips=4, in_service="2020-01-01", life_months=600)


@both
def test_the_time_limit_warns_and_then_kills_while_gridcost_does_nothing(bench):
    job = bench.commit(max_runtime="6s", preemption={"notice": "3s"}, env={"STUBBORN": "yes"})
    bench.reconcile()
    eventually(lambda: bench.rig.given(bench.launch(job).name))
    eventually(lambda: not bench.rig.holding() and not bench.rig.processes())

    bench.until_it_is("failed", job)
    assert "max_runtime" in bench.reason(job)
    assert bench.launch(job).log.text.count("warned") == 1


@both
def test_the_warning_reaches_the_program_first_and_what_it_leaves_behind_next(bench):
    wrapper = "trap 'sleep 0.5; kill -0 $! && echo worker spared; exit' TERM; \"$@\" & wait"
    command = ["sh", "-c", wrapper, "sh", *bench.rig.spec["command"]]
    job = bench.start(command=command, preemption={"notice": "30s"})
    bench.cancel(job)
    bench.until_it_is("cancelled", job)
    assert "1 of 3\nworker spared\nwarned" in bench.launch(job).log.text


@both
def test_a_job_gets_nothing_of_the_servers_environment(bench):
    env = bench.rig.given(bench.launch(bench.start()).name).env
    assert not {"DATABASE_URL", "REDIS_URL", "GRIDCOST_SECRET_KEY", "GRIDCOST_HOME"} & env.keys()


@on_local
@pytest.mark.parametrize(
    ("users", "cause"),
    [("", "off until"), ("root", "as good as root"), ("nobody", "own database"), ("vision=gmaes", "no such user")],
)
def test_a_pool_is_closed_until_the_server_names_a_separate_user(bench, monkeypatch, users, cause):
    monkeypatch.setenv("GRIDCOST_LOCAL_USERS", users)
    bench.rig.settings["users"] = "games"  # No column can turn it on.
    pool("cloud", backend="local", **bench.rig.settings)
    assert cause in bench.refusal()


@on_local
def test_a_server_that_is_not_root_refuses(bench):
    with patch("os.geteuid", return_value=1000):
        assert "must run as root" in bench.refusal()


@on_local
def test_a_job_can_reach_neither_gridcosts_key_nor_its_database(bench):
    data = Path(os.environ["GRIDCOST_HOME"], "data")
    script = 'for path; do test -e "$path" && exit 1; done; grep -q "NoNewPrivs:.1" /proc/self/status'
    paths = [data / "secret_key", data / "postgresql" / ".s.PGSQL.5432"]
    assert all(path.exists() for path in paths)
    bench.until_it_is("succeeded", bench.commit(command=["sh", "-c", script, "sh", *map(str, paths)]))


@on_local
def test_nothing_runs_as_a_user_who_could_enter_gridcosts_home(bench, monkeypatch):
    job, home = bench.commit(), bench.rig.folder / "home"
    (home / "data").mkdir(parents=True)
    monkeypatch.setenv("GRIDCOST_HOME", str(home))
    bench.until_it_is("queued", job)
    assert "games can enter" in bench.pool.outages.get().reason


@on_local
def test_nothing_runs_while_the_database_lets_the_user_in_without_a_password(bench, monkeypatch):
    job, home = bench.commit(), Path(os.environ["GRIDCOST_HOME"])
    monkeypatch.setenv("GRIDCOST_HOME", str(bench.rig.folder / "home"))  # As with a database of the operator's own.
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in (home, home / "data", home / "data" / "postgresql")}
    try:
        for path, mode in modes.items():
            path.chmod(mode | stat.S_IXOTH)
        bench.until_it_is("queued", job)
    finally:
        for path, mode in modes.items():
            path.chmod(mode)
    assert "PostgreSQL lets user games in" in bench.pool.outages.get().reason


@on_local
def test_teams_that_share_a_user_have_no_secrets(bench, monkeypatch):
    monkeypatch.setenv("GRIDCOST_LOCAL_USERS", "games")
    job = bench.commit(secrets={"KEY": bench.rig.secret_put("vision", "wandb", "x")})
    bench.until_it_is("failed", job)
    assert "shares this pool's user" in bench.reason(job)


@on_local
def test_a_job_sees_only_its_own_gpus_and_leaves_no_process_behind(bench):
    owned(bench)
    first = bench.start(hardware="h100:2")
    second = bench.start(command=["sh", "-c", 'setsid sleep 600 & exec "$@"', "sh", *bench.rig.spec["command"]])
    names = [bench.launch(job).name for job in (first, second)]
    assert [bench.rig.given(name).env["CUDA_VISIBLE_DEVICES"] for name in names] == ["0,1", "2"]

    for name in names:
        bench.rig.exit(name, 0)
    bench.until(lambda: bench.states(first, second) == ["succeeded"] * 2)
    assert bench.rig.processes() == []


@on_local
def test_a_job_whose_keeper_is_killed_does_not_run_on_unwatched(bench):
    job = bench.start(preemption={"notice": "1s"})
    bench.rig.keeper_signal(bench.launch(job).name, signal.SIGKILL)
    bench.until_it_is("queued", job)
    assert bench.rig.processes() == []


@on_local
def test_a_job_can_still_be_cancelled_after_the_back_end_is_turned_off(bench, monkeypatch):
    job = bench.start()
    monkeypatch.delenv("GRIDCOST_LOCAL_USERS")
    bench.cancel(job)
    bench.until_it_is("cancelled", job)
    assert bench.rig.processes() == []


@on_slurm
def test_slurm_is_given_the_plans_host_the_gpus_and_a_time_limit(bench):
    cluster = bench.rig.cluster
    owned(bench, node := cluster.run("sinfo", "--noheader", "--partition=cloud", "--format=%N"))
    bench.configure(gres="gpu:{model}", cores_per_chip=2, account="{team}")
    job = bench.start(hardware="h100:2", max_runtime="10m", preemption={"notice": "2m"})

    [attempt] = bench.attempts(job)
    asked = [cluster.field(attempt.engine_id, name) for name in ("ReqNodes", "tres-per-node", "NumCPUs", "TimeLimit")]
    assert asked == [node, "gres:gpu:h100:2", "4", "13:00"]
    assert bench.rig.given(bench.launch(job).name).env["CUDA_VISIBLE_DEVICES"] == "0,1"
    assert (attempt.cluster, bench.hosts(job)) == ("test", {node: []})


@on_slurm
def test_a_request_that_slurm_refuses_falls_through_with_its_words(bench):
    job = bench.commit(hardware="h100:8")
    bench.until_it_is("queued", job)
    assert "node configuration is not available" in bench.pool.outages.get().reason


@on_slurm
def test_an_end_that_the_controller_has_forgotten_is_found_in_the_accounts(bench, monkeypatch):
    job = bench.start()
    bench.rig.exit(bench.launch(job).name, 3)
    number = bench.attempts(job)[0].engine_id
    eventually(lambda: bench.rig.cluster.run("sacct", "-nXP", "-j", number, "-o", "State") == "FAILED")
    monkeypatch.setattr("scheduler.backends.slurm.engine.queued", lambda names: [])
    bench.until_it_is("failed", job)
    assert bench.reason(job) == "Its program exited with status 3."


@on_slurm
def test_jobs_that_gridcost_did_not_start_are_followed_and_its_own_are_not_counted_twice(bench):
    cluster, ours = bench.rig.cluster, bench.start()
    owned(bench, cluster.run("sinfo", "--noheader", "--partition=cloud", "--format=%N"))
    options = "--parsable", "--account=speech", "--gres=gpu:2", "--job-name=a|b\nc", "--output=/dev/null"
    theirs = cluster.run("sbatch", *options, "--wrap=sleep 600")

    pool("quiet", backend="slurm", partition="unused")

    def followed(state):
        follow()
        return Job.objects.filter(name=theirs, state=state).exists()

    eventually(lambda: followed("running"))
    cluster.run("scancel", theirs)
    eventually(lambda: followed("cancelled"))
    [attempt] = bench.attempts(theirs)
    assert (attempt.source, attempt.holdings.get().chips, attempt.job.user) == (Source.ENGINE, 2, "root")
    assert bench.cost(theirs) > 0
    assert Attempt.objects.get(engine_id=bench.attempts(ours)[0].engine_id).source == Source.DISPATCHER


@on_local
def test_python_does_not_hold_back_its_output_unless_the_spec_says_so(bench):
    names = [bench.launch(bench.start(env=env)).name for env in ({}, {"PYTHONUNBUFFERED": ""})]
    assert [bench.rig.given(name).env["PYTHONUNBUFFERED"] for name in names] == ["1", ""]


@on_local
def test_a_command_that_is_not_there_is_said_to_be_the_cause(bench):
    job = bench.commit(command=["no-such-program"])
    bench.until_it_is("failed", job)
    assert bench.reason(job) == "Its program exited with status 127, which usually means that a command was not found."
