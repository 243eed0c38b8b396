import json
from datetime import timedelta

import pytest

from gridcost.accounts.models import Team
from gridcost.analytics.results import Runs
from gridcost.analytics.scorecards import Scorecard
from gridcost.exchange.files import File, Options
from gridcost.exchange.services import import_run
from gridcost.jobs.models import Epoch, State
from gridcost.jobs.services import epochs_save
from tests.builders import costs, epochs, job, rate, readings, site

pytestmark = pytest.mark.django_db


def scorecards(workload=None, team=None):
    return Scorecard(Runs(workload, team)).scores()


def values(name, workload=None):
    costs()
    return [score.evidence[name].value for score in scorecards(workload)]


def test_failures_count_against_a_vendor_and_other_workloads_and_live_runs_do_not():
    rate(1, "a", vendor="A")
    rate(3, "b", "v5p", vendor="B")
    same = {"workload": "resnet", "chips": 4}
    epochs(job("a1", hours=4, pool="a", **same), [1, 2, 3, 4])
    epochs(job("a2", hours=2, pool="a", state=State.FAILED, **same), [1])
    epochs(job("b1", hours=1, pool="b", team="speech", **same), [1, 2, 3, 4], hours=0.25)
    job("live", pool="a", state=State.RUNNING, **same)
    job("other", pool="a", chips=4, workload="bert")
    costs()
    rows = [(*s.setup[1:5], s.runs, s.cost_per_epoch, s.cost_to_target) for s in scorecards("resnet")]
    assert rows == [("B", "v5p", "b", 4, 1, 3e6, 12e6), ("A", "h100", "a", 4, 2, 4.8e6, 24e6)]
    assert values("wall_seconds", "resnet") == [3600, 14400]
    assert [(score.setup.pool, score.runs) for score in scorecards(team=Team.objects.get(name="speech"))] == [("b", 1)]


def test_unpriced_runs_have_no_cost_rather_than_the_lowest():
    epochs(job(workload="resnet"), [1])
    costs()
    assert [(score.cost_per_epoch, score.cost_to_target) for score in scorecards()] == [(None, None)]
    assert values("throughput_per_dollar") == [None]


def test_goodput_leaves_out_repeated_epochs_and_runs_that_reported_nothing():
    rate(10)
    epochs(job(hours=5, workload="resnet"), [1, 2, 2, 3])
    job("crashed", workload="resnet", state=State.FAILED)
    job("silent", hours=9, workload="resnet")
    assert values("goodput") == [3 / 6]


def test_throughput_is_in_the_finest_unit_that_every_run_of_the_workload_reports():
    rate(2)
    for name, chips, counts in [("a", 1, {"samples": 100, "tokens": 9000}), ("b", 2, {"samples": 100})]:
        run = job(name, chips=chips, workload="bert")
        epochs_save([Epoch(job=run, number=1, start=run.start, end=run.start + timedelta(hours=1), **counts)])
    assert values("throughput_per_dollar") == [50, 25]
    assert {score.unit for score in scorecards()} == {"samples"}


def test_a_run_without_epochs_is_scored_on_the_steps_that_it_kept():
    rate(2)
    run, hour = job(hours=4, workload="gpt"), timedelta(hours=1)
    spans = [(step, run.start + n * hour) for n, step in enumerate([0, 100, 200, 100])]
    epochs_save([Epoch(job=run, number=n, start=at, end=at + hour, steps=100, interval=True) for n, at in spans])
    assert (values("throughput_per_dollar"), values("goodput"), values("cost_per_epoch")) == ([25], [0.5], [None])


def test_carbon_and_energy_are_missing_where_any_of_them_is_unknown():
    site("green", carbon_g_per_kwh=100)
    rate(1, "a", site="green")
    rate(2, "b")
    rate(3, "c", "mystery", site="green")
    for pool in "abc":
        epochs(job(pool, pool=pool, workload="resnet"), [1])
    kwh = values("kwh_per_epoch")[0]
    assert values("kwh_per_epoch") == [kwh, kwh, None]
    assert values("carbon_kg_per_epoch") == [pytest.approx(kwh / 10), None, None]


def test_thermal_events_are_counted_over_the_hours_of_the_devices_that_report_heat():
    rate(1)
    epochs(job(hours=2, chips=2, host="gpu-1", devices=[0, 1], pool="cloud", workload="resnet"), [1, 2])
    epochs(job("unwatched", chips=8, workload="resnet"), [1])
    for device in (0, 5):
        readings([0, 0x40, 0, 0, 0x40] + [0] * 130, every_minutes=1, device=device, metric="throttle_reasons")
    assert values("thermal_events_per_10k_hours") == [10_000, None]


# The prices are this test's own, for a chip and an hour. The costs are not MLPerf results.
RESNET = {
    "tpu-v4-128": ("Google/results/tpu-v4-128-TF", "v4", 64, "3.22"),
    "dgxa100_n8_ngc21.05_mxnet": ("NVIDIA/results/dgxa100_n8_ngc21.05_mxnet", "a100", 64, "2.80"),
    "dgxa100_ngc21.05_mxnet": ("NVIDIA/results/dgxa100_ngc21.05_mxnet", "a100", 8, "2.80"),
    "GAUDI-8": ("Habana/results/SYS-420GH-TNGR", "gaudi", 8, "1.64"),
    "1-node-8s-8380H-tensorflow": ("Intel/results/1-node-8s-8380H-tensorflow", "cpu", 224, "0.04"),
}


def test_mlperfs_resnet_logs_make_one_scorecard_with_the_published_times(shared):
    for system, (folder, model, chips, price) in RESNET.items():
        rate(price, system, model, vendor=folder.split("/")[0])
        given = {"job": system, "team": "vision", "pool": system, "chips": str(chips), "workload": "resnet"}
        logs = (shared / "mlperf/v1.0" / folder / "resnet").glob("result_*")
        import_run("mllog", [File.open(log) for log in logs], Options(values=given))
    scores = {score.setup.pool: score for score in scorecards("resnet")}
    table = json.loads((shared / "mlperf/published/v1.0_resnet_results.json").read_text())
    published = {row["_System"]: row["Result"] for row in table if row["_System"] in RESNET}
    assert {system: score.benchmark_seconds / 60 for system, score in scores.items()} == pytest.approx(published)
    assert [(s.setup.vendor, s.runs, s.succeeded, s.epochs) for s in scores.values()] == [
        ("NVIDIA", 5, 4, 5 * 35),
        ("NVIDIA", 5, 5, 5 * 45),
        ("Google", 5, 5, 5 * 42),
        ("Habana", 5, 5, 5 * 38),
        ("Intel", 5, 4, 5 * 35),
    ]
    assert scores["tpu-v4-128"].cost_to_target / 1e6 == pytest.approx(64 * 3.22 * 258.0612 / 3600)
    by_target = sorted(scores.values(), key=lambda score: score.cost_to_target)
    assert [score.setup.vendor for score in by_target] == ["NVIDIA", "Habana", "NVIDIA", "Google", "Intel"]
    assert all(score.evidence["cost_per_epoch"].enough for score in scores.values())
