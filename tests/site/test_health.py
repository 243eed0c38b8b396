import pytest
from django.db import OperationalError, connection
from django.test import Client


def test_healthz_answers_without_signing_in(client, db):
    response = client.get("/healthz")
    assert (response.status_code, response.json()) == (200, {"status": "ok"})


def test_healthz_fails_on_a_database_that_is_not_migrated(client, db):
    with connection.cursor() as cursor:
        cursor.execute("DROP TABLE django_migrations")
    assert client.get("/healthz").status_code == 503


def test_a_request_for_another_host_is_refused(client, db):
    assert client.get("/healthz", headers={"Host": "elsewhere.example.org"}).status_code == 400


@pytest.mark.parametrize(("error", "status"), [(OperationalError, 503), (ZeroDivisionError, 500)])
def test_a_failure_says_whether_to_try_again_and_nothing_of_its_cause(db, monkeypatch, error, status):
    def fail(*args):
        raise error("their-secret")

    monkeypatch.setattr("gridcost.web.middleware.PageMiddleware.process_view", fail)
    page, route = (Client(raise_request_exception=False).get(path) for path in ("/sign-in", "/api/v1/budgets"))

    assert (page.status_code, route.status_code, "Retry-After" in route) == (status, status, status == 503)
    assert route.json() == {"detail": page.text}
    assert "their-secret" not in page.text
