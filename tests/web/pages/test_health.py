"""Data health, on its page and its route."""

import numpy as np
import pytest
from django.utils import timezone

from gridcost.clock import to_ms
from gridcost.fleet.models import Host
from gridcost.ledger import posting
from gridcost.web.monitoring.health import Problems, problems
from telemetry.collectors.models import Collector
from telemetry.models import Batch
from telemetry.services import LabelledSeries, samples_land
from tests import builders as given
from tests.telemetry.feeds import DAY, HOUR, POWER, every, feed, series
from tests.web.clients import signed_in, with_token
from tests.web.reading import table_of, text_of

pytestmark = pytest.mark.django_db


def just_now(*values, name=POWER):
    times = to_ms(timezone.now()) - 1000 * np.arange(len(values))
    return LabelledSeries(name, {"Hostname": "new", "gpu": "0", "modelName": "NVIDIA H100 80GB HBM3"}, times, values)


def test_with_no_readings_it_offers_a_remote_write_block():
    assert "remote_write: - url: http://testserver/api/v1/write" in text_of(signed_in("finops").get("/data-health"))


def test_a_sources_gaps_and_coverage_and_the_measured_share_of_energy():
    given.host("a", chips=1, base_watts=0, retired="2026-01-02")
    feed(series(POWER, np.concatenate([every(60, 0, 6 * HOUR), every(60, 12 * HOUR, DAY)]), 500), source="prometheus")
    energy = given.costs("2026-01-01", "2026-01-02").total

    page = signed_in("procurement").get("/data-health?first=2026-01-01&last=2026-01-01")
    [source], [gap] = table_of(page, "sources"), table_of(page, "gaps")
    assert [source[name] for name in ("State", "Last sample", "Coverage")] == ["Silent", "2 Jan 2026, 00:00", "75%"]
    assert (gap["From"], gap["To"]) == ("1 Jan 2026, 06:00", "1 Jan 2026, 12:00")
    assert (energy.measured_kwh, energy.estimated_kwh > 0) == (pytest.approx(9), True)
    assert f"Energy measured {9 / energy.kwh:.0%}" in text_of(page)

    answer = with_token().get("/api/v1/data-health?start=2026-01-01&end=2026-01-02").json()
    assert answer["measured_share"] == pytest.approx(9 / energy.kwh)
    assert [gap["seconds"] for gap in answer["rows"][0]["gaps"]] == pytest.approx([6 * HOUR], abs=60)


def test_readings_set_aside_are_counted_by_reason():
    feed(just_now(300, 9e9, -5, np.nan), just_now(1, name="go_threads"))

    page = signed_in().get("/data-health")
    [source] = table_of(page, "sources")
    assert [source[name] for name in ("State", "Kept", "Set aside", "Unknown")] == ["Sending", "1", "3", "1"]
    reasons = {row["Reason"]: row["Readings"] for row in table_of(page, "set-aside")}
    assert reasons == {"Impossibly high or low": "2", "Not a number": "1"}
    [row] = with_token().get("/api/v1/data-health").json()["rows"]
    assert row["set_aside"][0] == {"reason": "out_of_range", "explanation": "impossibly high or low", "samples": 2}


def test_a_discovered_host_waits_as_unpriced_unless_it_is_ignored():
    given.host("priced")
    feed(just_now(300))
    posting.sync()

    [host] = table_of(signed_in().get("/data-health"), "unpriced")
    assert (host["Host"], host["Hardware"]) == ("new", "1 × h100")
    Host.objects.filter(name="new").update(ignored=True)
    assert with_token().get("/api/v1/data-health").json()["unpriced_hosts"] == []


def test_a_host_that_stops_reporting_is_named_though_its_source_goes_on():
    Host.objects.create(name="quiet", last_reading=given.at("2026-01-01"))
    Host.objects.create(name="talking", last_reading=timezone.now())

    assert with_token().get("/api/v1/data-health").json()["silent_hosts"] == ["quiet"]


def test_a_collector_that_never_delivered_is_listed_and_a_file_has_no_gaps():
    Collector.objects.create(name="bmc", kind="redfish", address="https://bmc.invalid", last_error="It is down.")
    feed(series(POWER, [0], 100), source="nvidia-smi")

    page = signed_in("finops").get("/data-health")
    rows = [(row["Source"], row["State"], row["Gaps"]) for row in table_of(page, "sources")]
    assert rows == [("collector bmc", "Failing", "0"), ("nvidia-smi", "Imported", "0")]
    assert "bmc.invalid" not in page.text


def test_samples_that_nothing_folds_are_pointed_out():
    samples_land("prometheus", [just_now(1, 2)])
    Batch.objects.update(arrived_ms=1)

    assert "2 samples are waiting" in text_of(signed_in().get("/data-health"))


@pytest.mark.parametrize("route", ["data-health", "thermal-events"])
def test_a_period_that_ends_before_it_starts_is_refused(route):
    assert with_token().get(f"/api/v1/{route}?start=2026-02-01&end=2026-01-01").status_code == 422


@pytest.mark.parametrize("page", ["data-health", "thermal", "traffic"])
@pytest.mark.parametrize("days", ["first=2190-01-01&last=2190-01-05", "first=1970-01-01&last=2199-12-31"])
def test_any_period_can_be_asked_for(page, days):
    feed(series(POWER, [0, 60], 100), series("node_network_transmit_bytes_total", [0, 60], [0, 5], device="eth0"))

    assert signed_in().get(f"/{page}?{days}").status_code == 200


def test_problems_are_those_that_someone_should_see_to():
    given.host("owned")
    for host in ("owned", "stray"):
        feed(LabelledSeries(POWER, {"host": host, "gpu": "0"}, [to_ms(timezone.now()) - HOUR * 1000], [300]))
    feed(series(POWER, [0], 300, Hostname="gpu-1"))
    given.host("gpu-1")
    Collector.objects.create(name="bmc", kind="redfish", last_error="Refused")
    posting.changes_collect(timezone.now())

    assert problems(timezone.now()) == Problems(
        silent_hosts=1, unpriced_hosts=1, failing_collectors=["bmc"], stalled_samples=0
    )
