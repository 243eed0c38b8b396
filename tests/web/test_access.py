"""Walks everything that the URL resolver knows, as each role and as no one."""

import io
import re
from copy import deepcopy

import pytest
from django.http import HttpResponse
from django.test import Client
from django.urls import get_resolver, path

from gridcost.accounts.models import Role
from gridcost.accounts.services import token_create, token_revoke
from gridcost.web.api import api
from tests.web.clients import signed_in, with_token
from tests.web.doors import ARGUMENTS, PAGES, ROUTES
from tests.web.walking import API, filled, patterns, undone

pytestmark = pytest.mark.django_db


def pages():
    found = (each for each in patterns() if each[0] in PAGES or not each[1].startswith(API))
    return {name: filled(pattern, ARGUMENTS) for name, pattern in found}


def routes():
    stranger = Client()
    return {
        f"{method} {pattern.removeprefix(API)}": (method, filled(pattern, ARGUMENTS))
        for name, pattern in patterns()
        if pattern.startswith(API) and name not in PAGES
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE")
        if stranger.generic(method, filled(pattern, ARGUMENTS)).status_code != 405
    }


def is_let_in(response):
    assert response.status_code < 500
    return response.status_code not in (401, 403) and not response.get("Location", "").startswith("/sign-in?next=")


def opens(client, url):
    """It leaves the client as it was, even if the page signs it out."""
    cookies = deepcopy(client.cookies)
    with undone():
        response = client.get(url)
        response = client.post(url) if response.status_code == 405 else response
    client.cookies = cookies
    return is_let_in(response)


def test_each_page_opens_to_the_expected_roles_alone(valkey):
    clients = {role: signed_in(role) for role in Role.values} | {"anonymous": Client()}
    let_in = {
        name: {visitor for visitor, client in clients.items() if opens(client, url)} for name, url in pages().items()
    }
    assert let_in == PAGES


def test_each_route_opens_to_the_expected_roles_alone(valkey):
    clients = {role: with_token(role) for role in Role.values} | {"anonymous": Client()}
    let_in = {
        route: {visitor for visitor, client in clients.items() if is_let_in(client.generic(method, url))}
        for route, (method, url) in routes().items()
    }
    assert let_in == ROUTES


def test_a_session_opens_no_route():
    client = signed_in("admin")
    assert [route for route, (method, url) in routes().items() if is_let_in(client.generic(method, url))] == []


def test_a_revoked_token_is_refused_at_once():
    client = Client(headers={"Authorization": f"Bearer {token_create('ci', 'admin')}"})
    token_revoke("ci")
    assert [route for route, (method, url) in routes().items() if is_let_in(client.generic(method, url))] == []


def test_a_page_that_declares_nothing_is_closed_even_to_an_admin(settings):
    class Urls:
        urlpatterns = [path("forgotten", lambda request: HttpResponse("figures")), *get_resolver().url_patterns]

    settings.ROOT_URLCONF = Urls
    assert signed_in("admin").get("/forgotten").status_code == 403


def test_a_route_that_declares_nothing_is_closed(rf):
    (inherited,) = api.auth
    with pytest.raises(Exception, match="does not say who may use it"):
        inherited(rf.get("/"))


def test_pages_allow_no_inline_script_and_no_other_host(client):
    assert client.get("/sign-in")["Content-Security-Policy"].startswith("default-src 'self'; ")
    assert not re.search(r'(src|href)="(https?:)?//', client.get("/api/v1/docs").text)


def test_text_that_cannot_be_stored_is_refused_wherever_it_is_sent():
    page, route = signed_in(), with_token()
    in_utf_7 = route.get(f"{API}jobs?name=%2B2AA-", headers={"Content-Type": "text/plain; charset=utf-7"})
    answers = [page.get("/jobs/a%00"), page.get("/jobs?q=%00"), page.post("/tokens/revoke", {"name": "\0"}), in_utf_7]
    assert {(each.status_code, "can contain a NUL" in each.text) for each in answers} == {(400, True)}


def test_a_route_names_what_is_wrong_with_a_body_that_is_not_json():
    assert "line 1 column 2" in with_token().put(f"{API}quotas", "[", "application/json").json()["detail"]


def test_a_route_answers_in_json_where_django_would_not():
    assert "too many parts" in with_token().get(f"{API}jobs?" + "a&" * 2000).json()["detail"]


def test_an_unknown_address_gets_the_products_own_page():
    response = signed_in().get("/nowhere")
    assert (response.status_code, "There is no page at this address." in response.text) == (404, True)


def test_a_large_upload_from_no_one_is_refused_unread(client):
    assert client.post("/sign-in", {"file": io.BytesIO(bytes(2**20))}).status_code == 413


@pytest.mark.parametrize(
    ("method", "address", "status", "detail"),
    [
        ("GET", "cost", 404, "There is no route at this address. See /api/v1/docs."),
        ("PUT", "costs", 405, "This route takes GET, not PUT."),
    ],
)
def test_a_mistaken_address_or_method_of_the_api_is_answered_in_json(method, address, status, detail):
    response = with_token("admin").generic(method, API + address)
    assert (response.status_code, response.json()) == (status, {"detail": detail})


def test_an_unknown_host_name_is_told_which_variable_to_set():
    response = Client().get("/sign-in", headers={"Host": "costs.example.org"})
    assert (response.status_code, "set GRIDCOST_URL" in response.text) == (400, True)
