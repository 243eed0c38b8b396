"""OpenID Connect's authorisation code flow, spoken by django-allauth. Import it only where an issuer is set.

GridCost keeps its own people, so none of allauth's pages is mounted and nothing is stored in its tables.
"""

import logging
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.text import slugify
from requests import RequestException

from gridcost.accounts.identities import Identity
from gridcost.errors import Refused
from gridcost.web.addresses import origin_of
from gridcost.web.failures import Unavailable

logger = logging.getLogger(__name__)


class _Adapter(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def get_provider(self) -> "_Provider":
        return _Provider(self.request)

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return origin_of(request) + reverse("sso-callback")


class _Provider(OpenIDConnectProvider):  # type: ignore[misc]
    oauth2_adapter_class = _Adapter

    def __init__(self, request: HttpRequest) -> None:
        options = {"server_url": _issuer(), "scope": {"openid", *settings.OIDC_SCOPES}, "oauth_pkce_enabled": True}
        client = {"client_id": settings.OIDC_CLIENT_ID, "secret": settings.OIDC_CLIENT_SECRET}
        super().__init__(request, SocialApp(provider=self.id, provider_id="sso", settings=options, **client))


def redirect_to_provider(request: HttpRequest, wanted: str) -> HttpResponse:
    """The session keeps the state, the PKCE verifier and the nonce, for ten minutes and for one use."""
    nonce = secrets.token_urlsafe()  # allauth sends none of its own.
    with _failures_explained():
        response: HttpResponse = _Provider(request).redirect(
            request, "login", wanted, data={"nonce": nonce}, auth_params={"nonce": nonce}
        )
    return response


def identity_returned(request: HttpRequest) -> tuple[Identity, str]:
    """Who has come back from the provider, and the page that they wanted."""
    if "code" not in request.GET:
        # Anyone can write this address, so the page shows no sentence from it.
        error = slugify(request.GET.get("error", ""))[:40]
        logger.warning("The identity provider answered %s: %.300r", error, request.GET.get("error_description"))
        raise Refused(f"The identity provider did not sign you in ({error or 'no reason given'}).")
    provider = _Provider(request)
    try:
        state = provider.unstash_redirect_state(request, request.GET.get("state", ""))
    except PermissionDenied:
        raise Refused("This sign-in has expired, or was begun in another browser. Sign in again.") from None
    with _failures_explained():
        return _identity(_claims(request, provider, state)), state["next"]


def _claims(request: HttpRequest, provider: _Provider, state: Mapping[str, Any]) -> dict[str, Any]:
    """allauth checks the ID token's audience and expiry, and its issuer against the one that the provider claims."""
    adapter, app = provider.get_oauth2_adapter(request), provider.app
    answer = adapter.get_access_token_data(request, app, adapter.get_client(request, app), state["pkce_code_verifier"])
    found = adapter.complete_login(request, app, adapter.parse_token(answer), response=answer).account.extra_data
    token, userinfo = found["id_token"], found["userinfo"]
    if token.get("nonce") != state["data"]["nonce"] or token["sub"] != userinfo["sub"]:
        raise OAuth2Error("The ID token is of another sign-in.")
    if token["iss"].rstrip("/") != _issuer():
        raise OAuth2Error(f"The ID token's issuer is {token['iss']}, which is not GRIDCOST_OIDC_ISSUER.")
    return {**userinfo, **token}


def _identity(claims: Mapping[str, Any]) -> Identity:
    name = claims.get("preferred_username") or claims.get("email") or claims["sub"]
    groups = claims.get(settings.OIDC_GROUPS_CLAIM)
    if groups is not None:  # Some providers send a lone group as it is.
        groups = sorted({str(each) for each in (groups if isinstance(groups, list) else [groups])})
    return Identity(_issuer(), str(claims["sub"]), str(name), groups)


def _issuer() -> str:
    """TLS is what vouches for an ID token that comes straight from the provider (OpenID Connect Core, 3.1.3.7)."""
    parts = urlsplit(settings.OIDC_ISSUER)
    if parts.scheme != "https" and parts.hostname not in ("127.0.0.1", "localhost", "::1"):
        raise Unavailable("GRIDCOST_OIDC_ISSUER must begin with https://. Ask an admin to correct it.")
    if not settings.OIDC_CLIENT_ID:
        raise Unavailable("GRIDCOST_OIDC_CLIENT_ID is not set. Ask an admin to set it.")
    return settings.OIDC_ISSUER


@contextmanager
def _failures_explained() -> Iterator[None]:
    try:
        yield
    except (RequestException, OAuth2Error, KeyError) as error:  # allauth takes each field of a reply for granted.
        logger.error("Single sign-on failed: %r", error)
        is_down = isinstance(error, RequestException)
        cause = "cannot be reached" if is_down else "gave an answer that GridCost cannot accept"
        raise Unavailable(
            f"The identity provider {cause}. Try again shortly. An admin will find the cause in GridCost's log, and "
            "can get in with the link that `gridcost sign-in-link` prints."
        ) from error
