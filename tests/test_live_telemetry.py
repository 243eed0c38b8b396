"""From real senders and targets to the ledger, through the real `gridcost up`."""

import re
import threading
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.live import eventually
from tests.support.prometheus import prometheus
from tests.support.targets import Served

POD, NAMESPACE = "vllm-agg-0-vllmdecodeworker-s65j5", "dynamo-workload"


def costs(live, **where):
    today = datetime.now(UTC).date()
    return (
        live.client().get("/costs", params={"start": today - timedelta(1), "end": today + timedelta(2), **where}).json()
    )


def test_a_real_prometheus_remote_writes_energy_a_job_and_a_team_into_the_ledger(live, shared, tmp_path):
    with Served({"/metrics": (shared / "exporters/dcgm/h100x8_pod_labels.prom").read_bytes()}) as exporter:
        write = {"url": f"{live.url}/api/v1/write", "authorization": {"credentials": live.token("ingest")}}
        config = {
            "global": {"scrape_interval": "500ms"},
            "scrape_configs": [{"job_name": "dcgm", "static_configs": [{"targets": [exporter.address]}]}],
            "remote_write": [write | {"queue_config": {"batch_send_deadline": "200ms"}}],
        }
        with prometheus(tmp_path, config):
            eventually(lambda: costs(live, team=NAMESPACE)["measured_kwh"])
    live.run("sync")

    job, grid = live.client().get(f"/jobs/{POD}").json(), costs(live, model="h100")
    assert (job["team"], job["state"]) == (NAMESPACE, "running")
    # The pod holds one of the eight cards, so its chip-hours are the time for which all were read.
    assert grid["measured_kwh"] == pytest.approx(0.583767 * job["chip_hours"], rel=0.005)
    assert (grid["total"], grid["unpriced_kwh"] >= grid["measured_kwh"]) == ("0.000000", True)
    assert "gpu-node-1" in live.client().get("/data-health").json()["unpriced_hosts"]


def test_a_collector_added_in_the_browser_puts_energy_in_the_ledger_while_another_hangs(live, page):
    def add(name, address):
        page.goto(f"{live.url}/collectors")
        page.get_by_role("link", name="Add a collector: Exporter").click()
        page.get_by_label("Name", exact=True).fill(name)
        page.get_by_label("Address").fill(address)
        page.get_by_label("Password or token").fill("correct-horse-battery")
        page.get_by_role("button", name="Save and try it").click()

    def scrapes():
        return [request for request in served.requests if request.path == "/metrics"]

    released = threading.Event()
    metrics = b'DCGM_FI_DEV_POWER_USAGE{gpu="0",modelName="Tesla T4",Hostname="t4-1"} 70\n'
    with Served({"/metrics": metrics, "/hangs": lambda request: (released.wait(120), b"")[1]}) as served:
        page.goto(live.sign_in_link)
        add("hangs", f"{served.url}/hangs")
        eventually(lambda: served.requests)
        add("t4", f"{served.url}/metrics")
        expect(page.locator("#status")).to_contain_text(re.compile(r"Samples kept in that run\s*1"))
        page.get_by_role("button", name="Try now").click()
        eventually(lambda: len(scrapes()) > 1)
        released.set()
        eventually(lambda: costs(live, model="t4")["measured_kwh"])

    page.get_by_role("link", name="Data health").click()
    expect(page.locator("#sources-table tr", has_text="collector t4")).to_contain_text("Sending")
    expect(page.locator("#unpriced-table")).to_contain_text("t4-1")
    assert scrapes()[0].headers["Authorization"] == "Bearer correct-horse-battery"
    assert "correct-horse-battery" not in live.output
