import json
import logging
import sys

import pytest
from django.core.wsgi import get_wsgi_application
from django.test import RequestFactory

from gridcost.accounts.services import sign_in_link_create, token_create
from gridcost.errors import Refused
from gridcost.site import logs
from gridcost.site.embedded import servers
from gridcost.site.embedded.home import Home
from gridcost.site.request_log import logged
from scheduler.tokens import token_of


@pytest.fixture
def lines(capsys, monkeypatch):
    """Returns what has been logged, as a process that is not on a terminal logs it."""
    handler = logging.StreamHandler()
    handler.setFormatter(logs.Json())
    monkeypatch.setattr(logging.root, "handlers", [handler])
    monkeypatch.setattr(handler, "emit", lambda record: print(handler.format(record), file=sys.stderr))
    ours = logging.getLogger("gridcost")
    level, _ = ours.level, ours.setLevel(logging.INFO)
    yield lambda: [json.loads(line) for line in capsys.readouterr().err.splitlines()]
    ours.setLevel(level)


def request(path, **headers):
    sent = {}
    environ = RequestFactory().get(path, headers=headers).environ
    logged(get_wsgi_application())(environ, lambda status, headers: sent.update(headers))
    return sent


@pytest.fixture
def web(db, monkeypatch):
    monkeypatch.setattr("django.core.handlers.wsgi.signals.request_started.send", lambda **_: None)  # Keeps `db` open.


def test_a_request_is_one_line_with_its_route_and_never_its_path_or_query(web, lines):
    headers = request("/api/v1/jobs/their-job?team=their-team")

    [line] = lines()
    assert (line["method"], line["route"], line["status"]) == ("GET", "/api/v1/jobs/<text:job>", 401)
    assert (line["request_id"], line["level"]) == (headers["X-Request-ID"], "info")
    assert line["duration_ms"] > 0
    assert "their" not in str(line)


@pytest.mark.parametrize(("given", "is_kept"), [("4bf92f35-77b3", True), ('"\x1b[31m and more', False)])
def test_a_proxys_request_id_is_kept_if_it_is_plain(web, given, is_kept):
    assert (request("/healthz", X_Request_ID=given)["X-Request-ID"] == given) == is_kept


def test_health_checks_that_succeed_are_not_logged(web, lines):
    request("/healthz")
    assert lines() == []


def test_a_failure_under_a_sign_in_link_is_traced_without_the_link(web, lines, monkeypatch):
    link = sign_in_link_create()
    monkeypatch.setattr("gridcost.web.middleware.PageMiddleware.process_view", lambda *_: 1 / 0, raising=True)

    request(f"{link}?code=their-code")

    failure, answer = lines()
    assert "ZeroDivisionError" in failure["traceback"]
    assert (failure["request_id"], answer["status"]) == (answer["request_id"], 500)
    assert link.rpartition("/")[2] not in str([failure, answer])
    assert "their-code" not in str([failure, answer])


@pytest.mark.parametrize("form", [logs.Json, logs.Text])
def test_secrets_that_reach_a_message_or_a_traceback_are_hidden(db, settings, monkeypatch, form):
    monkeypatch.setenv("GRIDCOST_SECRET_KEY", settings.SECRET_KEY)
    token, attempt = token_create("reports", "finops"), token_of("gc123456-run-bcdfghjk")
    secrets = {token: token[9:], attempt: attempt[-64:], settings.SECRET_KEY: settings.SECRET_KEY}
    secrets |= {"smtp://me:hunter2@mail.example.org": "hunter2", "GET /callback?code=abc123&state=x": "abc123"}
    for text, secret in secrets.items():
        error = ValueError(text)
        line = form().format(logging.makeLogRecord({"msg": f"Failed: {text}", "exc_info": (ValueError, error, None)}))
        assert secret not in line
        assert line.count("[hidden]") == 2


@pytest.mark.parametrize(("is_terminal", "form", "level"), [(True, logs.Text, "WARNING"), (False, logs.Json, "INFO")])
def test_a_person_gets_text_and_a_machine_gets_json(monkeypatch, is_terminal, form, level):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    made = logs.configuration()
    assert (made["formatters"]["lines"]["()"], made["loggers"]["gridcost"]["level"]) == (form, level)


def test_libraries_stay_quiet_at_any_level_as_they_would_log_addresses_with_credentials(monkeypatch):
    monkeypatch.setenv("GRIDCOST_LOG_LEVEL", "DEBUG")
    assert logs.configuration()["root"]["level"] == "WARNING"


def test_an_unknown_level_is_named(monkeypatch):
    monkeypatch.setenv("GRIDCOST_LOG_LEVEL", "loud")
    with pytest.raises(Refused, match="GRIDCOST_LOG_LEVEL must be one of debug, info"):
        logs.configuration()


def test_a_servers_full_log_keeps_its_end_and_is_still_written(tmp_path, monkeypatch):
    monkeypatch.setattr(servers, "LOG_BYTES", 4)
    server = servers.Valkey(Home(tmp_path))
    with server.log.open("a", buffering=1) as log:
        for line in ("first", "second", "3rd"):
            print(line, file=log)
            server.log_trim()

    kept = {path.name: path.read_text() for path in server.log.parent.iterdir()}
    assert kept == {"valkey.log.1": "ond\n", "valkey.log": "3rd\n"}
