import re
from datetime import timedelta
from fnmatch import fnmatch
from pathlib import Path

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from gridcost.accounts.models import AuditEvent, SignInAttempt, SignInLink
from gridcost.accounts.services import sign_in_link_create
from gridcost.fleet.models import Change
from gridcost.ledger.verifying import verify
from gridcost.policy.models import Channel, Delivery, Message, Topic
from gridcost.policy.outbox import notify
from gridcost.site import retention
from gridcost.site.models import Heartbeat
from scheduler.models import Launch, Log, SimulatedRun
from telemetry.models import Day
from tests import builders as given
from tests.scheduler.driving import Grid, pool
from tests.web.clients import signed_in

pytestmark = pytest.mark.django_db


def expire(days):
    retention.expire(timezone.now() + timedelta(days))


def counts(*models):
    return [model.objects.count() for model in models]


def test_the_manual_gives_every_table_a_rule():
    manual = (Path(__file__).parents[2] / "docs" / "operations.md").read_text()
    listed = re.findall(r"`([a-z]+_[a-z_*]+)`", manual.partition("## Retention")[2].partition("\n## ")[0])
    tables = [model._meta.db_table for model in apps.get_models()]
    assert [table for table in tables if not any(fnmatch(table, pattern) for pattern in listed)] == []


def test_sessions_links_and_tries_go_once_they_open_nothing_and_the_audit_trail_stays():
    signed_in()
    sign_in_link_create()
    SignInAttempt.objects.create(username="someone")
    events = AuditEvent.objects.count()

    expire(0)
    assert counts(Session, SignInLink, SignInAttempt) == [1, 1, 1]
    expire(5000)
    assert counts(Session, SignInLink, SignInAttempt, AuditEvent) == [0, 0, 0, events]


def test_old_notifications_go_with_their_deliveries_a_batch_at_a_time(monkeypatch):
    monkeypatch.setattr(retention, "BATCH_ROWS", 2)
    Channel.objects.create(name="hook", kind="webhook", topics=["jobs"])
    for key in "abcde":
        notify(Topic.JOBS, key=key, title="A job", text="It waits.")

    expire(89)
    assert counts(Message, Delivery) == [5, 5]
    with CaptureQueriesContext(connection) as queries:
        expire(91)
    assert counts(Message, Delivery) == [0, 0]
    assert sum(query["sql"].startswith('DELETE FROM "policy_message"') for query in queries) == 3


def test_the_logs_and_simulated_runs_of_attempts_that_are_still_live_stay(monkeypatch):
    grid = Grid()
    monkeypatch.setattr(timezone, "now", lambda: grid.now)
    pool(price=3)
    grid.start(max_runtime="1m")
    running = grid.start(max_runtime="1h")
    grid.turn(minutes=2)
    assert counts(Log, SimulatedRun) == [2, 2]

    expire(91)

    assert Log.objects.get().launch.submission.job.name == running
    assert counts(Launch, SimulatedRun) == [2, 1]


def test_a_machine_that_is_gone_is_forgotten_but_the_last_heartbeat_never_is():
    for machine, days in (("old", 2), ("last", 1)):
        Heartbeat.objects.create(process="beat", machine=machine, at=timezone.now() - timedelta(days))
    expire(400)
    assert Heartbeat.objects.get().machine == "last"


def test_samples_are_kept_for_as_long_as_was_chosen_and_no_figure_goes_with_them(cli):
    given.site(electricity_per_kwh=1, pue=1)
    given.host(retired="2026-01-07")
    given.job(start="2026-01-05T12:07", hours=0.6, host="gpu-1", devices=[0])
    given.readings([100, 700, 300] * 20, every_minutes=1, device=0)
    before = given.amounts("job")

    assert "samples        365 days" in cli("retention", "set", "samples", 365).stdout
    expire(364)
    assert not Day.objects.get().frozen
    expire(366)
    assert Day.objects.get().frozen

    Change.objects.create()
    assert (given.amounts("job"), verify()) == (before, [])
    assert AuditEvent.objects.filter(action="retention changed", before={"days": 90}).exists()


@pytest.mark.parametrize(
    ("kind", "days", "cause"), [("samples", 0, "for 7 to 36,500 days"), ("ledger", 30, "The kinds are samples")]
)
def test_a_setting_that_would_lose_too_much_is_refused(cli, kind, days, cause):
    assert cause in cli("retention", "set", kind, days).stderr
    assert cli("retention", "show").stdout.count("90 days") == 3
