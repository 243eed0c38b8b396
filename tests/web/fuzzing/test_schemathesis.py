"""schemathesis finds no 500 in the API, and no answer that its OpenAPI document does not describe.

GRIDCOST_FUZZ_EXAMPLES=100 makes a longer run.
"""

import os

import hypothesis
import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.db import close_old_connections
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from gridcost.accounts.services import token_create
from tests.scheduler.driving import SPEC
from tests.web.walking import undone
from tests.web.world import KNOWN

EXAMPLES = int(os.environ.get("GRIDCOST_FUZZ_EXAMPLES", 5))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture
def document(sealed):
    from gridcost.site.wsgi import application

    config = schemathesis.Config.from_dict({"generation": {"with-security-parameters": False}})
    signals = request_started, request_finished
    for signal in signals:  # As Django's test client does, to keep the test's transaction.
        signal.disconnect(close_old_connections)
    yield schemathesis.openapi.from_wsgi("/api/v1/openapi.json", application, config=config)
    for signal in signals:
        signal.connect(close_old_connections)


@pytest.fixture
def tokens(db):
    return token_create("fuzzing-admin", "admin"), token_create("fuzzing-engineer", "engineer", "vision")


def with_known_names(part):
    if isinstance(part, list):
        return [with_known_names(each) for each in part]
    return {name: KNOWN.get(name, value) for name, value in part.items()} if isinstance(part, dict) else part


def faults_in(case, tokens):
    """Random names find nothing, so each case is also sent with known ones in their place."""
    admin, engineer = tokens
    yield from faults_of(case, admin)
    case.path_parameters, case.query, case.body = map(with_known_names, (case.path_parameters, case.query, case.body))
    if isinstance(case.body, dict) and "max_runtime" in str(case.operation.definition.raw):
        case.body = SPEC | case.body
    yield from faults_of(case, admin)
    yield from faults_of(case, engineer)


def faults_of(case, token):
    try:
        with undone():
            response = case.call(headers={"Authorization": f"Bearer {token}", "Accept-Encoding": "identity"})
        case.validate_response(response, checks=CHECKS)
    except FailureGroup as group:
        sent = ascii([case.path_parameters, case.query, case.body])[:600]
        yield from ((f"{case.operation.label}: {each.title} {each.message[:100]}", sent) for each in group.exceptions)


def test_each_route_answers_as_documented_whatever_it_is_sent(document, tokens):
    faults = {}
    for operation in (each.ok() for each in document.get_all_operations()):

        @hypothesis.settings(max_examples=EXAMPLES, suppress_health_check=list(hypothesis.HealthCheck))
        @hypothesis.given(st.one_of(operation.as_strategy(mode) for mode in schemathesis.GenerationMode))
        def fuzz(case):
            faults.update(faults_in(case, tokens))

        fuzz()
    assert not faults, "\n".join(f"{fault}, from {sent}" for fault, sent in faults.items())
