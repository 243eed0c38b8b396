from datetime import date, timedelta

import pytest
from django.utils import timezone

from gridcost.analytics import tasks
from gridcost.analytics.models import SavingsReport
from gridcost.analytics.savings import reports
from gridcost.clock import UTC_ZONE
from gridcost.ledger import posting
from tests import builders as given
from tests.web.clients import signed_in, with_token

pytestmark = pytest.mark.django_db
ROUTE, PAGE = "/api/v1/savings?start=2026-01-01&end=2026-02-01", "/savings?first=2026-01-01&last=2026-01-31"


@pytest.fixture(autouse=True)
def habit():
    """Three runs in fp32 cost $10, $20 and $30 more than one in bf16, and $20 on average."""
    given.rate(10)
    for name, hours in {"mixed": 1, "full-a": 2, "full-b": 3, "full-c": 4}.items():
        run = given.job(name, hours=hours, workload="w", precision="bf16" if name == "mixed" else "fp32")
        given.epochs(run, [1])
    posting.sync()


def report(later=timedelta()):
    return reports.savings_report(date(2026, 1, 1), date(2026, 2, 1), None, timezone.now() + later, UTC_ZONE)


def test_a_report_stands_until_it_is_old_or_a_sync_overtakes_it():
    first = report()
    assert (first.total, report(timedelta(minutes=59))) == (50e6, first)
    assert report(timedelta(minutes=61)) != first
    given.rate(20)
    posting.sync()
    assert report().total == 100e6


def test_a_report_that_an_import_overtook_while_it_was_being_worked_out_does_not_stand(monkeypatch):
    def overtaken(*args):
        found = work_out(*args)
        given.rate(20)
        posting.sync()
        return found

    work_out = reports.savings
    with monkeypatch.context() as patch:
        patch.setattr(reports, "savings", overtaken)
        assert report().total == 50e6
    assert report().total == 100e6


def test_a_large_period_is_said_to_be_under_way_until_the_worker_has_done_it(monkeypatch):
    monkeypatch.setattr(reports, "AT_ONCE", 3)
    routes, pages = with_token(), signed_in()
    waiting = routes.get(ROUTE)
    assert (waiting.status_code, waiting.json()["total"]) == (202, None)
    assert "Still being worked out" in pages.get(PAGE).text
    tasks.look_for_savings()
    done = routes.get(ROUTE).json()
    assert (done["total"], done["currency"], done["found"]) == ("50.000000", "USD", 3)
    assert SavingsReport.objects.count() == 3  # That one, and the last 30 days' for everyone and for the team.
    posting.sync()
    assert "newer figures have been asked for" in pages.get(PAGE).text


def test_too_many_jobs_are_refused_unless_they_are_one_months(monkeypatch):
    for limit in ("AT_ONCE", "MOST_JUDGED"):
        monkeypatch.setattr(reports, limit, 3)
    routes = with_token()
    assert routes.get(ROUTE).status_code == 202
    assert "Choose a shorter period" in routes.get(ROUTE.replace("02-01", "03-01")).text
    sheet = signed_in().get("/summary?first=2026-01-01&last=2026-03-31")
    assert (sheet.status_code, "Choose a shorter period" in sheet.text) == (200, True)


def test_totals_count_the_findings_that_are_too_many_to_list(monkeypatch):
    monkeypatch.setattr(reports, "LISTED", 1)
    reply = with_token().get(ROUTE).json()
    assert (len(reply["rows"]), reply["found"], reply["total"]) == (1, 3, "50.000000")


def test_a_habit_is_one_headline_that_opens_onto_its_jobs():
    [headline] = report().largest(5)
    assert (headline.subject, headline.amount) == ("3 runs of w in cloud", 50e6)
    pages = signed_in()
    assert "/jobs/full-a" not in pages.get(PAGE).text
    assert "/jobs/full-a" in pages.get(PAGE + "&kind=full+precision&of=vision&on=runs+of+w+in+cloud").text
