import re
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
import yaml
from django.db.models import F
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from gridcost.ledger.models import Books, StaleDay
from gridcost.policy.models import Channel, Topic
from gridcost.policy.outbox import notify
from gridcost.site.models import Heartbeat
from telemetry.models import Batch
from tests import builders as given
from tests.scheduler.driving import Grid, pool
from tests.support.prometheus import program
from tests.web.clients import signed_in, with_token

pytestmark = pytest.mark.django_db
ROOT = Path(__file__).parents[2]
ALERTS = ROOT / "examples" / "prometheus" / "alerts.yml"


def text():
    return with_token("ingest").get("/metrics").text


def scraped():
    """By name without its prefix, and label."""
    samples = (sample for family in text_string_to_metric_families(text()) for sample in family.samples)
    return {" ".join([each.name.removeprefix("gridcost_"), *each.labels.values()]): each.value for each in samples}


def test_only_ingest_and_admin_tokens_may_scrape(client):
    clients = [client, signed_in("admin"), *map(with_token, ("engineer", "finops", "ingest", "admin"))]
    assert [each.get("/metrics").status_code for each in clients] == [401, 401, 403, 403, 200, 200]


def test_what_has_never_happened_has_no_sample(valkey):
    found = scraped()
    assert [name for name in found if "timestamp" in name or name == "pricing_lag_seconds"] == []
    assert (found["ingest_lag_seconds"], found["jobs queued"], found["redis_up"]) == (0, 0, 1)
    assert found["database_size_bytes"] > found["table_size_bytes jobs_job"] > 0


def test_lags_and_queues_say_what_waits_and_for_how_long(valkey):
    grid, minutes_ago = Grid(), timezone.now() - timedelta(minutes=5)
    pool(price=3)
    grid.submit()
    given.costs()
    Books.objects.update(priced_until=minutes_ago)
    StaleDay.objects.create(day="2026-01-05")
    given.readings([100, 200, 300])
    Batch.objects.update(arrived_ms=F("arrived_ms") - 60_000)
    Channel.objects.create(name="hook", kind="webhook", topics=["jobs"])
    notify(Topic.JOBS, key="1", title="A job", text="It waits.")
    for machine, at in (("a", minutes_ago - timedelta(hours=1)), ("b", minutes_ago)):
        Heartbeat.objects.create(process="telemetry-worker", timer="telemetry.tasks.fold", machine=machine, at=at)

    found = scraped()

    assert (found["ingest_waiting_samples"], found["ingest_waiting_batches"]) == (3, 1)
    assert 60 <= found["ingest_lag_seconds"] < 300 <= found["pricing_lag_seconds"]
    assert (found["pricing_stale_dates"], found["jobs queued"], found["notifications_waiting"]) == (1, 1, 1)
    assert found["timer_last_timestamp_seconds telemetry.tasks.fold"] == minutes_ago.timestamp()
    assert found["process_last_timestamp_seconds telemetry-worker"] == minutes_ago.timestamp()
    assert "vision" not in text()


def test_they_are_served_without_redis(settings, tmp_path):
    settings.REDIS_URL = f"unix://{tmp_path}/absent"
    assert scraped()["redis_up"] == 0


def test_promtool_finds_no_fault_in_them():
    subprocess.run([program("promtool"), "check", "metrics"], input=text(), text=True, check=True)


def test_the_manual_lists_every_metric_and_the_alerts_use_no_other():
    names = {family.name for family in text_string_to_metric_families(text())}
    manual = (ROOT / "docs" / "operations.md").read_text()
    assert [name for name in names if f"`{name.removeprefix('gridcost_')}" not in manual] == []
    assert set(re.findall(r"gridcost_\w+", ALERTS.read_text())) <= names


def test_the_example_alerts_fire_on_silence_and_on_a_timer_that_never_ran(tmp_path):
    series = {
        'up{job="gridcost"}': "1x30",
        'gridcost_process_last_timestamp_seconds{process="beat"}': "0x30",
        'gridcost_process_last_timestamp_seconds{process="dispatcher"}': "0+60x30",
        'gridcost_timer_interval_seconds{timer="fold"}': "5x30",
        'gridcost_timer_last_timestamp_seconds{timer="fold"}': "0+60x30",
        'gridcost_timer_interval_seconds{timer="post"}': "10x30",
    }
    firing = ['{alertname="GridCostProcessSilent",process="beat"}', '{alertname="GridCostTimerLate",timer="post"}']
    check = {
        "expr": 'count by (alertname, process, timer) (ALERTS{alertstate="firing"})',
        "eval_time": "20m",
        "exp_samples": [{"labels": labels, "value": 1} for labels in firing],
    }
    inputs = [{"series": name, "values": values} for name, values in series.items()]
    test = {"interval": "1m", "input_series": inputs, "promql_expr_test": [check]}
    (tmp_path / "test.yml").write_text(yaml.safe_dump({"rule_files": [str(ALERTS)], "tests": [test]}))

    subprocess.run([program("promtool"), "test", "rules", tmp_path / "test.yml"], check=True)
