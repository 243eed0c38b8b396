"""A database of each released format, migrated by today's code, gives the figures that its own release gave."""

import json
from datetime import date, datetime, timedelta
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from django.db import transaction
from django.test import Client, override_settings
from django.urls import get_resolver, reverse

from gridcost.accounts.services import user_create
from gridcost.fleet.models import Change, Pool
from gridcost.jobs.models import Job
from gridcost.ledger.dearest import dearest_jobs
from gridcost.ledger.extremes import ByAmount
from gridcost.ledger.models import Entry
from gridcost.ledger.selectors import costs
from gridcost.ledger.verifying import verify
from gridcost.plant.survey import survey
from gridcost.policy.models import Channel
from gridcost.policy.sealing import unseal
from gridcost.policy.services import sync
from gridcost.site.retention import expire
from scheduler.loading.conditions import conditions_load
from scheduler.models import Log
from scheduler.reconciler import pool_reconcile
from scheduler.rounds import dispatch
from telemetry.collectors.credentials import secret_of
from telemetry.collectors.models import Collector
from tests.formats.opening import FORMATS, database_new, django_on, known_of
from tests.web.doors import PAGES

# Sentences and projections may improve from one release to the next. What was spent may not change.
FREE_TO_CHANGE = {"reason", "forecast", "forecast_low", "forecast_high", "priced_until", "next"}


@pytest.fixture(scope="module", params=FORMATS)
def migrated(request, servers, django_db_blocker):
    known = known_of(request.param)
    hashers = ["django.contrib.auth.hashers.PBKDF2PasswordHasher"]
    with (
        django_db_blocker.unblock(),
        django_on(database_new(request.param)),
        override_settings(SECRET_KEY=known["secret_key"], PASSWORD_HASHERS=hashers),
        pytest.MonkeyPatch.context() as patch,
    ):
        old = SimpleNamespace(**known, clock=datetime.fromisoformat(known["now"]))
        patch.setattr("django.utils.timezone.now", lambda: old.clock)
        call_command("migrate", verbosity=0)
        yield old


@pytest.fixture
def old(migrated):
    """Each test finds the database as the migration left it."""
    migrated.clock = datetime.fromisoformat(migrated.now)
    with transaction.atomic():
        yield migrated
        transaction.set_rollback(True)


def ask(token, route):
    return Client(headers={"Authorization": f"Bearer {token}"}).get(f"/api/v1/{route}")


def differences(then, now, where=""):
    """A later release may add fields, and must keep the rest."""
    if isinstance(then, dict) and isinstance(now, dict):
        for name in then.keys() - FREE_TO_CHANGE:
            yield from differences(then[name], now.get(name, "missing"), f"{where}.{name}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{where}[{index}]")
    elif now != (pytest.approx(then) if isinstance(then, float) else then):
        yield f"{where} was {then!r}, and is {now!r}"


def changed(old, figures):
    survey()  # As the worker does, unasked, for thermal events.
    return list(differences(figures, {route: json.loads(ask(old.token, route).getvalue()) for route in figures}))


def test_every_figure_is_as_it_was_before_anything_is_priced(old):
    assert changed(old, old.stored) == []


def test_the_dearest_jobs_and_entries_are_found_before_anything_is_priced(old):
    ever = date.min, date.max
    amounts = sorted(Entry.objects.values_list("amount", flat=True))
    assert [each.amount for each in ByAmount(*ever, {}, descending=False)[0:2]] == amounts[:2]
    assert [each.amount for each in ByAmount(*ever, {}, descending=True)[0:2]] == amounts[::-1][:2]
    by_job = sorted((row.figures.amount for row in costs(*ever, ["job"]).rows if row.keys["job"]), reverse=True)
    assert len(by_job) > 2
    assert [row.figures.amount for row in dearest_jobs(*ever, {}, 2)] == by_job[:2]


def test_samples_that_had_only_landed_are_priced_as_that_release_priced_them(old):
    assert verify() == []
    assert old.synced != old.stored
    assert changed(old, old.synced) == []


def test_pricing_every_day_again_changes_no_figure(old):
    Change.objects.create()
    sync()
    assert changed(old, old.synced) == []
    assert verify() == []


def test_tokens_passwords_and_links_open_what_they_opened(old):
    assert (ask(old.token, "budgets").status_code, ask(old.revoked_token, "budgets").status_code) == (200, 401)
    engineer, admin = Client(), Client()
    engineer.post("/sign-in", {"username": "engineer", "password": old.password})
    admin.get(old.sign_in_link)

    assert [engineer.get(path).status_code for path in ("/jobs/train", "/jobs/old")] == [200, 404]
    assert admin.get(reverse("people")).status_code == 200


def test_retention_deletes_no_job_log_that_was_kept_for_good(old):
    kept = Log.objects.count()
    expire(old.clock + timedelta(days=3650))
    assert Log.objects.count() == kept > 0


def test_sealed_credentials_can_be_read(old):
    assert unseal(Channel.objects.get().sealed_url).endswith(old.secret)
    assert secret_of(Collector.objects.get()) == old.secret


def test_every_page_opens(old):
    admin, patterns = Client(), get_resolver().reverse_dict
    admin.force_login(user_create("another-admin", "admin"))
    plain = [reverse(name) for name in PAGES if name in patterns and not patterns[name][0][0][1]]
    jobs = [reverse("job", args=[name]) for name in Job.objects.values_list("name", flat=True)]
    months = [reverse(name, args=["2026-01"]) for name in ("month", "reconciliation")]

    assert len(plain) > 30
    assert [path for path in plain if admin.get(path).status_code >= 500] == []
    assert [path for path in [*jobs, *months] if admin.get(path).status_code != 200] == []


def test_the_dispatcher_finishes_the_job_that_was_running_and_starts_the_one_that_waited(old):
    old.clock += timedelta(hours=1, minutes=1)
    pool = Pool.objects.get(name="sim")
    pool_reconcile(pool)
    dispatch(conditions_load(old.clock))
    pool_reconcile(pool)

    jobs = Job.objects.exclude(submission=None)
    states = {job.name.partition("-")[0]: (job.state, job.attempts.count()) for job in jobs}
    assert states == {"done": ("succeeded", 1), "running": ("succeeded", 1), "waiting": ("running", 1)}
    assert verify() == []
