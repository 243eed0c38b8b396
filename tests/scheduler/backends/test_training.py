"""The whole loop, through the real `gridcost up`: a training script on this machine and on real Slurm."""

import shutil
from decimal import Decimal
from pathlib import Path

import gridcost_client
from playwright.sync_api import expect

from tests.scheduler.backends.rigs.processes import PYTHON, USERS, users_folder
from tests.support.live import Installation, eventually

POOLS = {"desk": "local", "cloud": "slurm"}
BUDGET = "budget,team,amount,period,mode\nvision,vision,{},year,enforce"


def test_a_budget_stops_training_and_it_resumes_from_its_checkpoint_when_the_budget_is_raised(
    tmp_path, migrated, slurm_cluster, page
):
    env = {"GRIDCOST_LOCAL_USERS": USERS, "GRIDCOST_SLURM_USERS": USERS, "SLURM_CONF": slurm_cluster.env["SLURM_CONF"]}
    with users_folder() as folder, Installation(tmp_path, database=migrated, env=env) as live:
        api = _set_up(live.up(), folder)
        jobs = [_submit(api, folder, pool) for pool in POOLS]

        def everywhere(check):
            eventually(lambda: all(check(api.get(f"/jobs/{job}").json()) for job in jobs))

        everywhere(lambda job: job["epochs_completed"] == 3)
        _budget(live, "0.01")
        everywhere(lambda job: job["state"] == "queued")
        assert api.get("/budgets").json()["rows"][0]["signal"] == "stop"
        eventually(lambda: slurm_cluster.run("squeue", "--noheader") == "")

        _budget(live, 10_000)
        everywhere(lambda job: job["state"] in ("succeeded", "failed"))
        live.run("sync")
        page.goto(live.sign_in_link)
        for job, pool in zip(jobs, POOLS, strict=True):
            _figures_check(api, job, pool)
            _page_check(page, f"{live.url}/jobs/{job}")


def _set_up(live, folder):
    shutil.copytree(Path(gridcost_client.__file__).parent, folder / "gridcost_client")
    shutil.copy(Path(__file__).with_name("train.py"), folder)
    rates = (f"{pool},h100,lab,Lab,3600" for pool in POOLS)
    _import(live, "rates", "pool,model,site,vendor,price_per_chip_hour", *rates)
    pools = (f"{pool},{backend},{pool},{folder}/{{user}},0.5s" for pool, backend in POOLS.items())
    _import(live, "pools", "pool,backend,tags,folder,poll_every", *pools)
    _import(live, "budgets", BUDGET.format(10_000))
    return live.client("engineer", "vision")


def _import(live, kind, *lines):
    live.client().post(f"/imports/{kind}", files={"file": (f"{kind}.csv", "\n".join(lines))}).raise_for_status()


def _budget(live, amount):
    """By a command, whose news must reach the processes of `up`."""
    (live.folder / "budgets.csv").write_text(BUDGET.format(amount))
    live.run("import", "budgets", "budgets.csv")


def _submit(api, folder, pool):
    spec = {"name": "line", "team": "vision", "command": [PYTHON, str(folder / "train.py")], "hardware": ["h100:1"]}
    spec |= {"affinity": [pool], "max_runtime": "10m", "epochs": 6, "env": {"GRIDCOST_HEARTBEAT_SECONDS": "0.5"}}
    response = api.post("/jobs", json=spec | {"preemption": {"notice": "30s", "min_run": "0s"}})
    assert response.status_code == 201, response.text
    return response.json()["job"]


def _figures_check(api, name, pool):
    job, epochs = api.get(f"/jobs/{name}").json(), api.get(f"/jobs/{name}/epochs").json()["rows"]
    assert (job["state"], job["pool"], job["epochs_completed"]) == ("succeeded", pool, 6), job["reason"]
    assert [row["epoch"] for row in epochs] == [1, 2, 3, 4, 4, 5, 6]
    assert [row["attempt"] for row in epochs] == [1, 1, 1, 1, 2, 2, 2]
    # A chip costs 1 a second, and an epoch takes over a fifth of one. The first run of the fourth was lost.
    assert all(Decimal(row["cost"]) > Decimal("0.1") for row in epochs)
    assert Decimal(job["lost_cost"]) == Decimal(epochs[3]["cost"])
    assert abs(Decimal(job["cost_per_epoch"]) * 6 - Decimal(job["cost"])) < Decimal("0.00001")


def _page_check(page, url):
    page.goto(url)
    expect(page.locator(".js-plotly-plot .bars .point").first).to_be_visible()
    expect(page.get_by_role("cell", name="Lost work")).to_be_visible()
    expect(page.get_by_label("Output of attempt 2")).to_contain_text("epoch 6: slope 2.7")
