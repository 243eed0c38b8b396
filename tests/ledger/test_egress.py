from decimal import Decimal
from importlib import import_module

import pytest
from django.db import connection

from gridcost.fleet.models import Change
from gridcost.jobs.models import Source
from telemetry.models import Mapping
from telemetry.services import mapping_save
from tests.builders import amounts, at, costs, egress, egress_rate, host, job, rate, total
from tests.telemetry.feeds import DAY, HOUR, every, feed, series

pytestmark = pytest.mark.django_db


def test_each_destination_has_its_own_price():
    for gib, destination, price in [(1000, "zone", 0), (100, "cross-zone", "0.01"), (50, "internet", "0.12")]:
        egress_rate(price, destination)
        egress(gib, destination)
    assert amounts("use") == {"unattributed": 7}


def test_jobs_share_a_days_tiers_by_their_bytes():
    egress_rate("0.12")
    egress_rate("0.08", from_gib=100)
    egress(75, time="2026-01-05T01:00", job="early")
    egress(75, time="2026-01-05T23:00", job="late")
    assert amounts("job") == {"early": 8, "late": 8}


def test_tiers_fill_through_the_month_and_then_start_again():
    egress_rate("0.12")
    egress_rate("0.08", from_gib=100)
    egress(50, time="2026-01-20")
    egress(50, time="2026-02-01")
    assert total("2026-01-20", "2026-01-21") == 6
    egress(100, time="2026-01-02")
    assert total("2026-01-20", "2026-01-21") == 4
    assert total("2026-02-01", "2026-03-01") == 6


def test_googles_premium_tiers_come_to_its_own_figure():
    for from_gib, price in [(0, 0), (1, "0.12"), (1024, "0.11"), (10_240, "0.08")]:
        egress_rate(price, from_gib=from_gib)
    egress(20_480)
    assert total() == Decimal("1955.72")


def test_bytes_with_no_rate_are_unpriced():
    egress_rate(1, from_gib=10)
    egress(30)
    egress(5, "moon")
    assert (total(), costs().total.unpriced_gib) == (20, 15)


def test_egress_finds_the_team_of_a_job_that_is_imported_later():
    egress_rate(1)
    egress(3, time="2026-01-20", job="train")
    assert amounts("team") == {"": 3}
    rate(2)
    job("train")
    assert amounts("team") == {"vision": 5}
    assert amounts("vendor") == {"Cloud": 5}


@pytest.fixture
def gib_an_hour():
    """Feeds host "a" a counter of bytes to the internet, an hour apart from a day of January 2026."""
    mapping_save(Mapping(metric="out", subject="host", quantity="egress_bytes", unit="By", destination="internet"))
    host("a", per_hour=0, site="region")

    def send(day, hours, **labels):
        seconds = every(HOUR, (day - 1) * DAY, (day - 1) * DAY + hours * HOUR)
        feed(series("out", seconds, (seconds - seconds[0]) / HOUR * 2**30, gpu=None, **labels))

    return send


def test_a_hosts_metered_egress_goes_to_the_jobs_that_were_on_it(gib_an_hour):
    egress_rate(1)
    gib_an_hour(day=5, hours=10)
    job("big", "2026-01-05T01:00", 4, host="a", chips=3)
    job("small", "2026-01-05T01:00", 4, host="a", chips=1)
    assert amounts("job", component="egress") == {"big": 3, "small": 1, "": 6}


def test_a_pods_metered_egress_is_its_own_and_late_bytes_move_later_days_through_the_tiers(gib_an_hour):
    egress_rate(2)
    egress_rate(1, from_gib=10)
    job("sender", "2026-01-20", 10, host="a")
    job("bystander", "2026-01-20", 10, host="a")
    gib_an_hour(day=20, hours=10, pod="sender", namespace="vision")
    assert amounts("job", component="egress") == {"sender": 20}
    gib_an_hour(day=2, hours=10)
    assert amounts("job", component="egress") == {"sender": 10, "": 20}


@pytest.mark.parametrize(
    ("source", "pod", "namespace", "payer"),
    [
        (Source.DISPATCHER, "gc-train-0-x7k2p", "vision", "train"),
        (Source.DISPATCHER, "gc-train-0-x7k2p", "speech", ""),
        (Source.FILE, "gc-train", "vision", "train"),
        (Source.FILE, "gc-train-2", "vision", ""),
    ],
)
def test_a_pods_metered_egress_finds_a_job_of_another_name(gib_an_hour, source, pod, namespace, payer):
    egress_rate(1)
    job("train", "2026-01-20", 10, host="a", source=source, engine_id="gc-train", cluster="vision")
    gib_an_hour(day=20, hours=10, pod=pod, namespace=namespace)
    assert amounts("job", component="egress") == {payer: 10}


def test_a_runs_egress_follows_it_when_a_file_renames_its_job():
    egress_rate(1)
    rate(0)
    job("7", source=Source.CLIENT, held=())
    egress(3, job="7")
    egress(2, time="2026-01-20", job="7")  # Engines reuse their ids.
    assert amounts("job", component="egress") == {"7": 5}
    job("train", engine_id="7")
    assert amounts("job", component="egress") == {"train": 3, "7": 2}


def test_an_upgrade_prices_again_the_days_of_egress_that_named_an_engines_id(gib_an_hour):
    job("metered", "2026-01-20", 10, host="a", engine_id="pod")
    gib_an_hour(day=20, hours=10, pod="pod")
    job("reported", "2026-01-10", engine_id="7")
    egress(3, time="2026-01-10", job="7")
    job("neither", "2026-01-15", engine_id="8")
    Change.objects.all().delete()
    connection.cursor().execute(import_module("gridcost.fleet.migrations.0004_reprice_egress").REPRICE)
    assert sorted(Change.objects.values_list("start", flat=True)) == [at("2026-01-10"), at("2026-01-20")]
