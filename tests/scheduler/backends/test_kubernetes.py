"""Where real Kubernetes puts what GridCost gives it."""

import gzip

import numpy as np
import pytest
import yaml

from gridcost.clock import to_ms
from gridcost.jobs.models import Attempt, Job
from scheduler.backends.kubernetes.manifests import JOBSETS
from telemetry.services import LabelledSeries
from tests.builders import costs, host, rate, site
from tests.scheduler.backends.rigs.kubernetes import H100
from tests.support.live import eventually
from tests.telemetry.feeds import POWER, feed

pytestmark = pytest.mark.parametrize("bench", ["kubernetes"], indirect=True)

SPOT = {"cloud.google.com/gke-spot": "true"}
CHECKPOINTS = {"preemption": {"notice": "30s", "min_run": "0s"}}
DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
JOBS = "/apis/batch/v1/namespaces/vision/jobs"


def v5e_slice(bench, name, topology="4x4", hosts=4, chips=4):
    rate(1, model="v5e")
    labels = {
        "cloud.google.com/gke-tpu-accelerator": "tpu-v5-lite-podslice",
        "cloud.google.com/gke-tpu-topology": topology,
    }
    for index in range(hosts):
        bench.rig.node(f"{name}{index}", labels, {"google.com/tpu": str(chips)})


def nodes(bench, job):
    return sorted(pod["spec"].get("nodeName", "") for pod in bench.rig.pods(bench.launch(job).name))


@pytest.fixture
def jobsets(bench, shared):
    """JobSet's real schema. Its controller is not here, so the test makes each JobSet's Jobs."""
    cluster = bench.rig.cluster
    definition = yaml.load(
        gzip.decompress((shared / "kubernetes" / "jobset-crd.yaml.gz").read_bytes()), yaml.CSafeLoader
    )
    definition["spec"].pop("conversion", None)
    cluster.ask("POST", DEFINITIONS, definition)
    eventually(lambda: cluster.ask("GET", f"/apis/{JOBSETS}") and cluster.ask("GET", f"/apis/{JOBSETS}/jobsets"))
    yield lambda: cluster.items(f"/apis/{JOBSETS}/jobsets")
    cluster.ask("DELETE", f"{DEFINITIONS}/{definition['metadata']['name']}")
    eventually(lambda: not cluster.ask("GET", f"/apis/{JOBSETS}"))


def test_a_v5e_4x4_job_is_scheduled_as_four_pods_of_four_chips(bench):
    v5e_slice(bench, "right")
    v5e_slice(bench, "wrong", "4x8")
    job = bench.start(hardware="v5litepod-16")

    pods = bench.rig.pods()
    assert nodes(bench, job) == ["right0", "right1", "right2", "right3"]
    assert [pod["spec"]["containers"][0]["resources"]["limits"] for pod in pods] == [{"google.com/tpu": "4"}] * 4
    assert bench.rig.given(bench.launch(job).name).env["GRIDCOST_COORDINATOR"].split(".") == [
        pods[0]["spec"]["hostname"],
        bench.rig.cluster.ask("GET", "/api/v1/namespaces/vision/services/gridcost")["metadata"]["name"],
    ]
    bench.rig.exit(bench.launch(job).name, 0)
    bench.until_it_is("succeeded", job)


def test_two_slices_are_one_jobset_that_its_schema_accepts(bench, jobsets):
    v5e_slice(bench, "a", hosts=8)
    job = bench.commit(hardware="v5litepod-16", slices=2)
    [jobset] = bench.until(jobsets)
    [slices], name = jobset["spec"]["replicatedJobs"], jobset["metadata"]["name"]
    assert jobset["metadata"]["annotations"]["alpha.jobset.sigs.k8s.io/exclusive-topology"].endswith("gke-nodepool")
    for index in range(slices["replicas"]):
        child = {"metadata": {"name": f"{name}-{slices['name']}-{index}"}, "spec": slices["template"]["spec"]}
        bench.rig.cluster.ask("POST", JOBS, child)
    bench.until(lambda: len(bench.rig.running()) == 8)
    bench.until_it_is("running", job)
    assert nodes(bench, job) == [f"a{index}" for index in range(8)]

    bench.rig.exit(name, 0)
    done = {"type": "Completed", "status": "True", "reason": "AllJobsCompleted", "message": ""}
    status = {"status": {"conditions": [done | {"lastTransitionTime": f"{bench.now:%Y-%m-%dT%H:%M:%SZ}"}]}}
    bench.rig.cluster.ask("PATCH", f"/apis/{JOBSETS}/namespaces/vision/jobsets/{name}/status", status)
    bench.until_it_is("succeeded", job)


def test_a_slice_that_lacks_a_host_is_not_running_and_the_job_says_why(bench):
    v5e_slice(bench, "a", hosts=3)
    job = bench.commit(hardware="v5litepod-16")
    bench.until(lambda: len(bench.rig.running()) == 3 and "nodes are available" in bench.reason(job))
    assert bench.states(job) == ["starting"]


def test_a_job_runs_only_on_the_kind_of_node_whose_price_was_held(bench):
    bench.rig.node("spot", H100 | SPOT, {"nvidia.com/gpu": "64"}, taints=SPOT)
    bench.rig.node("l4", {"cloud.google.com/gke-accelerator": "nvidia-l4"}, {"nvidia.com/gpu": "64"})
    rate(1, terms="spot")
    assert nodes(bench, bench.start(hardware="h100:8")) == ["node"]
    assert nodes(bench, bench.start(hardware="h100:16", **CHECKPOINTS)) == ["spot", "spot"]


def test_pods_go_to_the_plans_hosts_and_their_labels_merge_into_its_attempt(bench):
    site(electricity_per_kwh=0.1, pue=1)
    for name in ("gpu-1", "gpu-2"):
        host(name, pool="cloud", chips=2, in_service="2020-01-01", life_months=600)
        bench.rig.node(name, {}, {"nvidia.com/gpu": "8"})
    job = bench.start(hardware="h100:4")
    assert nodes(bench, job) == ["gpu-1", "gpu-2"]

    pods, [attempt] = bench.rig.pods(), bench.attempts(job)
    bench.cancel(job)
    bench.until_it_is("cancelled", job)
    for from_s in (-5, -3600):  # The second stretch does not meet the attempt's time, as with a clock that is wrong.
        times = to_ms(attempt.start) + (from_s + np.arange(7)) * 1000
        for pod in pods:
            labels = {"Hostname": pod["spec"]["nodeName"], "pod": pod["metadata"]["name"], "namespace": "vision"}
            feed(*(LabelledSeries(POWER, labels | {"gpu": gpu}, times, np.full(7, 500.0)) for gpu in "01"))
        costs()
    assert (Job.objects.count(), Attempt.objects.count()) == (1, 1)
    assert bench.hosts(job) == {"gpu-1": [0, 1], "gpu-2": [0, 1]}


def test_a_job_waits_for_kueue_and_is_preempted_when_kueue_takes_it_back(bench):
    bench.configure(kueue_queue="research")
    job = bench.commit(**CHECKPOINTS)
    bench.until(lambda: "Kueue has not admitted it" in bench.reason(job))
    path = f"{JOBS}/{bench.launch(job).name}"
    assert bench.rig.cluster.ask("GET", path)["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] == "research"

    bench.rig.cluster.ask("PATCH", path, {"spec": {"suspend": False}})
    bench.until_it_is("running", job)
    bench.rig.cluster.ask("PATCH", path, {"spec": {"suspend": True}})
    bench.until_it_is("queued", job)
    assert bench.rig.holding() == []


def test_the_node_is_given_the_time_limit_and_its_end_is_no_success(bench):
    job = bench.start(max_runtime="10m", **CHECKPOINTS)
    [pod] = bench.rig.pods()
    assert (pod["spec"]["activeDeadlineSeconds"], pod["spec"]["terminationGracePeriodSeconds"]) == (600, 30)
    bench.rig.end(pod, 0, phase="Failed", reason="DeadlineExceeded")
    bench.until_it_is("failed", job)
    assert "max_runtime" in bench.reason(job)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"image": ""}, "needs an image"), ({"team": "speech"}, "refused it")],
)
def test_a_job_that_the_cluster_cannot_take_fails_with_the_cause(bench, fields, cause):
    job = bench.commit(**fields)
    bench.until_it_is("failed", job)
    assert (cause in bench.reason(job), bench.cost(job)) == (True, 0)


def test_a_running_job_is_still_followed_when_its_pool_is_pointed_at_another_cluster(bench):
    job = bench.start()
    bench.configure(context="another")
    bench.cancel(job)
    bench.until_it_is("cancelled", job)
    assert bench.rig.pods() == []


def test_a_pool_is_closed_until_the_server_names_its_credentials(bench, monkeypatch):
    monkeypatch.delenv("GRIDCOST_KUBECONFIG")
    assert "off until the server's GRIDCOST_KUBECONFIG" in bench.refusal()
