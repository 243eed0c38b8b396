import re
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from gridcost.accounts.authentication import token_actor
from gridcost.accounts.models import Token, User
from tests.web.clients import signed_in

pytestmark = pytest.mark.django_db


def secret_in(response):
    return re.search(r'<pre class="secret" data-copy>(.*?)</pre>', response.text)[1]


def test_a_new_person_signs_in_by_their_link_until_they_are_disabled():
    admin, newcomer = signed_in(), Client()
    newcomer.get(secret_in(admin.post("/people", {"username": "trainer", "role": "engineer", "team": "vision"})))
    assert "vision" in newcomer.get("/password").text

    admin.post(f"/people/{User.objects.get(username='trainer').pk}", {"role": "engineer", "team": "vision"})
    assert newcomer.get("/password").status_code == 302


def test_the_last_admin_cannot_step_down():
    admin = signed_in()
    response = admin.post(f"/people/{User.objects.get().pk}", {"role": "finops", "is_active": "on"})
    assert "is the only admin" in response.text
    assert User.objects.get().role == "admin"


def test_a_token_is_shown_once_and_can_be_revoked():
    admin = signed_in()
    secret = secret_in(admin.post("/tokens", {"name": "prometheus", "role": "ingest"}))
    assert token_actor(secret).role == "ingest"
    assert secret not in admin.get("/tokens").text

    admin.post("/tokens/revoke", {"name": "prometheus"})
    assert token_actor(secret) is None


def test_a_token_may_be_given_a_number_of_days_after_which_it_is_refused():
    admin = signed_in()
    secret = secret_in(admin.post("/tokens", {"name": "audit", "role": "procurement", "days": 30}))
    token = Token.objects.get()
    assert (token.expires - token.created, token_actor(secret).role) == (timedelta(days=30), "procurement")

    Token.objects.update(expires=F("expires") - timedelta(days=31))
    assert token_actor(secret) is None
    assert "Expired" in admin.get("/tokens").text


def test_the_command_makes_a_token_that_expires_only_if_told_to(cli):
    cli("token", "create", "lasting", "--role", "ingest")
    cli("token", "create", "brief", "--role", "ingest", "--days", 1)
    assert {token.name: bool(token.expires) for token in Token.objects.all()} == {"lasting": False, "brief": True}
    assert "1 to 3,650 days" in cli("token", "create", "odd", "--role", "ingest", "--days", 0).stderr


def test_a_team_typed_in_another_case_is_the_same_team():
    signed_in("engineer", "vision")
    signed_in().post("/people", {"username": "trainer", "role": "engineer", "team": "Vision"})
    assert User.objects.get(username="trainer").team.name == "vision"
