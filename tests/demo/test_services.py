"""Loading, stopping and starting again, on a history of a few days."""

from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.db.models import Count
from django.utils import timezone

from gridcost.accounts.models import Organisation
from gridcost.clock import DAY
from gridcost.demo import history
from gridcost.demo.calendar import Calendar
from gridcost.demo.claim import holds_real_data
from gridcost.demo.importing import tables_import
from gridcost.demo.live.submissions import jobs_submit
from gridcost.demo.services import demo_load
from gridcost.demo.tables.fleet import fleet_tables
from gridcost.fleet.models import Host, Pool
from gridcost.jobs.models import Attempt, Epoch, Job
from gridcost.ledger.selectors import costs
from gridcost.policy.channels import channel_save, channel_test
from gridcost.policy.models import Channel, Delivery
from gridcost.policy.outbox import deliver
from scheduler.models import Submission
from tests.policy.receivers import http_receiver

pytestmark = pytest.mark.django_db


@pytest.fixture
def now(monkeypatch):
    monkeypatch.setattr(Calendar, "first_day", property(lambda calendar: calendar.day(-4)))
    now = datetime(2026, 1, 14, 12, tzinfo=UTC)  # No epoch ends in the second after it.
    monkeypatch.setattr(timezone, "now", lambda: now)
    return now


@pytest.fixture
def marked():
    return Organisation.objects.create(id=1, sample_since=timezone.now().date())


def test_a_start_days_later_fills_the_gap_and_loads_nothing_twice(now):
    calendar = history.history_load(now - 4 * DAY)
    earlier = set(Attempt.objects.values_list("pk", "job__name", "start"))

    demo_load(now)
    counts = Attempt.objects.count(), Epoch.objects.count()
    demo_load(now + timedelta(seconds=1))

    assert earlier < set(Attempt.objects.values_list("pk", "job__name", "start"))
    assert (Attempt.objects.count(), Epoch.objects.count()) == counts
    assert not Epoch.objects.values("job", "number").annotate(runs=Count("id")).filter(runs__gt=1).exists()
    gap = calendar.made, now.date()
    assert {row.figures.estimated_kwh for row in costs(*gap, ["day"], {"site": "dallas"}).rows} == {0}
    assert len(costs(*gap, ["day", "team"], {"use": "job"}).rows) == 4 * 6


def test_a_first_load_that_is_cut_off_leaves_nothing_behind(now, monkeypatch):
    def interrupt(*details):
        raise SystemExit

    monkeypatch.setattr(history, "readings_tables", interrupt)
    with pytest.raises(SystemExit):
        demo_load(now)
    assert (Organisation.current().sample_since, Host.objects.count(), Job.objects.count()) == (None, 0, 0)
    assert not holds_real_data()


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("sites", "site,timezone\nours,UTC"),
        ("budgets", "budget,amount,period,mode\nours,1,month,alert"),
        ("readings", "time,host,metric,value\n2026-01-01T00:00Z,ours,power_watts,1"),
    ],
)
def test_any_import_is_real_data_and_a_token_is_not(cli, kind, text):
    cli("token", "create", "first", "--role", "engineer", "--team", "vision")
    assert not holds_real_data()
    tables_import({kind: text})
    assert holds_real_data()


def test_real_data_is_seen_in_a_database_that_is_yet_to_be_migrated():
    tables_import({"sites": "site,timezone\nours,UTC"})
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE accounts_organisation DROP COLUMN sample_since")
    assert holds_real_data()


def test_a_demo_stays_one_whatever_is_imported_and_commands_say_so(marked, cli, tmp_path):
    (tmp_path / "sites.csv").write_text("site,timezone\nours,UTC")
    assert "This is the demo" in cli("import", "sites", tmp_path / "sites.csv").stdout
    assert "sample" in cli("export", "chargeback", "--start", "2026-01-01", "--end", "2026-02-01").stderr
    assert not holds_real_data()


def test_a_demo_tells_no_channel(marked):
    with http_receiver() as receiver:
        channel_save(Channel(name="ops", kind="webhook", topics=["jobs"]), receiver.url)
        channel_test(Channel.objects.get())
        deliver()
    assert receiver.requests == []
    assert "The demo sends nothing" in Delivery.objects.get().error


def test_the_queue_does_not_grow_and_no_sample_job_is_offered_to_a_real_engine(now):
    calendar = history.history_load(now)
    Pool.objects.filter(name="cloud-h100").update(backend="slurm")
    jobs_submit(calendar, now)
    assert Submission.objects.count() == 0

    tables_import({"pools": fleet_tables(calendar)["pools"]})
    jobs_submit(calendar, now)
    submitted = Submission.objects.count()
    jobs_submit(calendar, now + DAY)
    assert Submission.objects.count() == submitted > 10
