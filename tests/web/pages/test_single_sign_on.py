"""Single sign-on, against a mock OpenID Connect provider on loopback."""

import base64
import hashlib
import socket
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import httpx
import oidc_provider_mock
import pytest
import requests
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone
from playwright.sync_api import expect

from gridcost.accounts.groups import group_mapping_save
from gridcost.accounts.models import AuditEvent, GroupMapping, User
from gridcost.accounts.roles import COMMAND_LINE
from gridcost.accounts.services import sign_in_link_create, user_create
from tests.support.live import Installation
from tests.web.clients import signed_in
from tests.web.reading import text_of
from tests.web.walking import patterns

GROUPS = {"it": ["admin"], "finance": ["finops"], "ml-vision": ["engineer", "vision"], "ml-nlp": ["engineer", "nlp"]}
REFUSED = "Refused by single sign-on"


@pytest.fixture(scope="module")
def issuer():
    with oidc_provider_mock.run_server_in_thread(require_nonce=True) as server:
        yield f"http://localhost:{server.server_port}"


@pytest.fixture
def provider(db, issuer, settings):
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = issuer, "gridcost", "secret"
    settings.PUBLIC_URL = "http://localhost"
    for group, access in GROUPS.items():
        group_mapping_save(group, *access, actor=COMMAND_LINE)
    with httpx.Client(base_url=issuer, trust_env=False) as client:
        yield Provider(client)


class Provider:
    def __init__(self, http):
        self.http = http

    def authorise(self, client, groups, subject="s-1", *, wanted="/", asked=None, form=None, **claims):
        """Go to the provider and sign in there. Returns the address that leads back."""
        claims = {"preferred_username": "trainer"} | ({} if groups is None else {"groups": groups}) | claims
        self.http.put(f"/users/{subject}", json=claims).raise_for_status()
        there = httpx.URL(client.get("/sso/begin", {"next": wanted})["Location"]).copy_merge_params(asked or {})
        return self.http.post(there, data=form or {"sub": subject}).headers["Location"]

    def sign_in(self, client, *args, **options):
        return client.get(self.authorise(client, *args, **options))


def is_signed_in(client):
    return client.get("/jobs").status_code == 200


def access(name="trainer"):
    user = User.objects.get(username=name)
    return user.role, user.team and user.team.name


def trail():
    return list(AuditEvent.objects.exclude(action="group mapped").order_by("id").values_list("actor", "action"))


@pytest.mark.parametrize(
    ("groups", "given"),
    [
        (["ml-vision", "canteen"], ("engineer", "vision")),
        ("finance", ("finops", None)),
        (["ml-vision", "ml-nlp", "finance"], ("finops", None)),
        (["finance", "it"], ("admin", None)),
    ],
)
def test_a_person_gets_the_widest_role_that_their_groups_give(provider, client, groups, given):
    assert provider.sign_in(client, groups, wanted="/jobs?state=failed")["Location"] == "/jobs?state=failed"
    assert (is_signed_in(client), access()) == (True, given)


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        (["canteen", "IT"], "None of your groups has a role"),
        ([], "None of your groups has a role"),
        (None, "named no groups of yours"),
        (["ml-vision", "ml-nlp"], "an engineer in nlp and vision, and an engineer has one team"),
    ],
)
def test_groups_that_give_no_one_role_are_refused(provider, client, groups, cause):
    assert cause in text_of(provider.sign_in(client, groups))
    assert (is_signed_in(client), User.objects.count()) == (False, 0)
    assert trail() == [("single sign-on", "sign-in refused")]
    assert cause in text_of(signed_in().get("/sso"))


def test_role_and_team_follow_the_groups_at_each_sign_in_and_the_trail_says_so(provider, client):
    provider.sign_in(client, ["it"])
    provider.sign_in(client, ["ml-nlp"], preferred_username="renamed")
    assert (access(), User.objects.count()) == (("engineer", "nlp"), 1)
    changes = [("single sign-on", "person added"), ("single sign-on", "person changed")]
    assert trail() == [changes[0], ("trainer", "signed in"), changes[1], ("trainer", "signed in")]


def test_a_refusal_ends_the_sessions_that_a_person_had(provider, client):
    provider.sign_in(client, ["it"])
    provider.sign_in(Client(), ["canteen"])
    assert not is_signed_in(client)


@pytest.mark.parametrize("groups", [["canteen"], None, ["ml-vision", "ml-nlp"]])
def test_people_marks_whoever_was_refused_until_they_are_let_in_again(provider, client, groups):
    admin = signed_in()
    provider.sign_in(client, ["finance"])
    assert REFUSED not in text_of(admin.get("/people"))
    provider.sign_in(client, groups)
    assert text_of(admin.get("/people")).count(REFUSED) == 1
    assert "Single sign-on refuses them" in text_of(admin.get(f"/people/{User.objects.get(username='trainer').pk}"))
    provider.sign_in(client, ["finance"])
    assert REFUSED not in text_of(admin.get("/people"))


def test_people_marks_whoever_loses_their_only_groups_role_before_they_try_again(provider, client):
    admin = signed_in()
    provider.sign_in(client, ["finance"])
    admin.post(f"/sso/groups/{GroupMapping.objects.get(group='finance').pk}/remove")
    assert REFUSED in text_of(admin.get("/people"))
    admin.post("/sso", {"group": "finance", "role": "procurement"})
    assert REFUSED not in text_of(admin.get("/people"))


def test_changing_a_mapping_signs_out_just_those_whose_access_it_changes(provider):
    engineer, analyst = Client(), Client()
    provider.sign_in(engineer, ["ml-vision"])
    provider.sign_in(analyst, ["ml-vision", "finance"], "s-2", preferred_username="analyst")
    admin = signed_in()
    admin.post("/sso", {"group": " ml-vision ", "role": "engineer", "team": "NLP"})
    assert (is_signed_in(engineer), is_signed_in(analyst)) == (False, True)
    provider.sign_in(engineer, ["ml-vision"])
    assert access() == ("engineer", "nlp")

    admin.post(f"/sso/groups/{GroupMapping.objects.get(group='finance').pk}/remove")
    assert (is_signed_in(engineer), is_signed_in(analyst)) == (True, False)


@pytest.mark.parametrize("claims", [{"preferred_username": "Boss"}, {"preferred_username": "", "email": "boss"}])
def test_a_name_never_leads_into_an_account_that_has_it(provider, client, claims):
    user_create("boss", "admin")
    assert "another account named boss" in text_of(provider.sign_in(client, ["ml-vision"], **claims))
    assert (is_signed_in(client), access("boss"), User.objects.get().is_local) == (False, ("admin", None), True)


def test_a_name_given_to_someone_new_does_not_lead_into_the_old_account(provider, client):
    provider.sign_in(Client(), ["it"])
    assert "another account named trainer" in text_of(provider.sign_in(client, ["ml-vision"], "s-2"))


def test_a_local_account_gives_way_once_an_admin_disables_and_removes_it(provider, client):
    admin, page = signed_in(), f"/people/{user_create('trainer', 'finops').pk}"
    assert "Disable them first" in admin.post(f"{page}/remove").text
    admin.post(page, {"role": "finops"})
    admin.post(f"{page}/remove")
    provider.sign_in(client, ["ml-vision"])
    assert (is_signed_in(client), access()) == (True, ("engineer", "vision"))


def test_a_disabled_person_stays_out(provider, client):
    provider.sign_in(client, ["it"])
    signed_in().post(f"/people/{User.objects.get(username='trainer').pk}", {})
    assert "disabled your account" in text_of(provider.sign_in(client, ["it"]))
    assert not is_signed_in(client)


def test_there_is_no_way_round_the_provider(provider, client):
    client.get(sign_in_link_create())  # Its leave to choose a password must not carry over.
    provider.sign_in(client, ["ml-vision"])
    password = dict.fromkeys(["new_password1", "new_password2"], "correct horse battery")
    assert client.post("/password", password).status_code == 422
    admin, page = signed_in(), f"/people/{User.objects.get(username='trainer').pk}"
    assert "which a link would get round" in admin.post(f"{page}/link").text
    admin.post(page, {"role": "admin", "is_active": "on"})
    assert access() == ("engineer", "vision")


def test_a_local_admin_always_remains(provider, client):
    sign_in_link_create()
    provider.sign_in(client, ["it"])
    assert (
        "is the only admin" in client.post(f"/people/{User.objects.get(username='admin').pk}", {"role": "admin"}).text
    )


def test_a_session_ends_twelve_hours_after_it_began_however_much_it_is_used(provider, client, monkeypatch):
    provider.sign_in(client, ["finance"])
    ends = Session.objects.get().expire_date
    assert abs(ends - timezone.now() - timedelta(hours=12)) < timedelta(minutes=1)
    monkeypatch.setattr(timezone, "now", lambda: ends - timedelta(minutes=1))
    client.get("/sso/begin")  # It writes to the session.
    assert is_signed_in(client)
    monkeypatch.setattr(timezone, "now", lambda: ends)
    assert not is_signed_in(client)


def test_the_code_is_redeemed_with_the_verifier_of_the_challenge_that_was_sent(provider, client, monkeypatch):
    sent, send = [], requests.Session.send
    monkeypatch.setattr(requests.Session, "send", lambda own, one, **rest: sent.append(one) or send(own, one, **rest))
    there = client.get("/sso/begin?auth_params=code_challenge_method%3Dplain")["Location"]
    client.get(provider.http.post(there, data={"sub": "s-1"}).headers["Location"])
    asked = dict(parse_qsl(urlsplit(there).query))
    (verifier,) = [dict(parse_qsl(each.body))["code_verifier"] for each in sent if each.body]
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
    assert (asked["code_challenge"], asked["code_challenge_method"]) == (challenge, "S256")


def test_the_way_back_works_once_and_only_in_the_browser_that_left(provider, client):
    back, stranger = provider.authorise(client, ["it"]), Client()
    assert "begun in another browser" in stranger.get(back).text
    assert (client.get(back).status_code, client.get(back).status_code) == (302, 422)


def test_a_token_with_another_nonce_is_refused(provider, client):
    assert provider.sign_in(client, ["it"], asked={"nonce": "another"}).status_code == 502
    assert not is_signed_in(client)


def test_signing_in_leads_only_to_our_own_pages(provider, client):
    assert provider.sign_in(client, ["it"], wanted="//example.org")["Location"] == "/"


def test_the_providers_own_refusal_is_passed_on(provider, client):
    assert "did not sign you in (access_denied)" in provider.sign_in(client, ["it"], form={"action": "deny"}).text


def test_the_claim_that_holds_the_groups_can_be_named(provider, client, settings):
    settings.OIDC_GROUPS_CLAIM = "roles"
    provider.sign_in(client, ["it"], roles=["finance"])
    assert access() == ("finops", None)


def test_a_provider_that_is_down_is_explained_and_a_link_still_works(provider, client, settings):
    back = provider.authorise(client, ["it"])
    with socket.socket() as deaf:  # Bound, so that the port is no one else's, but not listening.
        deaf.bind(("127.0.0.1", 0))
        settings.OIDC_ISSUER = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        for response in client.get(back), client.get("/sso/begin"):
            assert (response.status_code, "provider cannot be reached" in response.text) == (502, True)
    client.get(sign_in_link_create())
    assert is_signed_in(client)


def test_an_issuer_without_tls_is_never_contacted(provider, client, settings, monkeypatch):
    monkeypatch.delattr(requests.Session, "send")
    settings.OIDC_ISSUER = "http://id.invalid"
    assert "must begin with https://" in client.get("/sso/begin").text


def test_without_an_issuer_nothing_is_offered(db, client):
    assert "single sign-on" not in client.get("/sign-in").text
    assert client.get("/sso/begin").status_code == 404
    assert [name for name, _ in patterns() if "account" in name or "openid" in name] == []


def test_an_admin_maps_a_group_and_its_member_signs_in_from_a_real_browser(
    issuer, page, console_errors, migrated, tmp_path
):
    def keep_to_loopback(route):
        is_local = urlsplit(route.request.url).hostname in ("127.0.0.1", "localhost")
        return route.continue_() if is_local else route.abort()

    page.context.route("**", keep_to_loopback)
    claims = {"email": "trainer@example.org", "groups": ["ml-vision"]}
    httpx.put(f"{issuer}/users/s-9", json=claims, trust_env=False).raise_for_status()
    env = {"GRIDCOST_OIDC_ISSUER": f"{issuer}/", "GRIDCOST_OIDC_CLIENT_ID": "gc", "GRIDCOST_OIDC_CLIENT_SECRET": "s"}
    with Installation(tmp_path, database=migrated, env=env) as installation:
        page.goto(installation.up().sign_in_link)
        page.goto(f"{installation.url}/sso")
        page.get_by_label("Group", exact=True).fill("ml-vision")
        page.get_by_label("Team", exact=True).fill("vision")
        page.get_by_role("button", name="Save").click()
        page.get_by_role("button", name="Sign out").click()
        page.goto(f"{installation.url}/jobs")
        page.get_by_role("link", name="Continue with single sign-on").click()
        page.get_by_placeholder("sub").fill("s-9")
        page.get_by_role("button", name="Authorize").click()
        page.wait_for_url(f"{installation.url}/jobs")
        expect(page.get_by_role("navigation", name="Main")).to_contain_text("trainer@example.org")
    # The mock's own page asks for a style sheet from another host, and for an icon that it lacks.
    console_errors[:] = [each for each in console_errors if not each.startswith("Failed to load resource")]
