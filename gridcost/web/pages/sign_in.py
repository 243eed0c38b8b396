"""Signing in and out, and choosing a password."""

from typing import cast

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, logout, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET, require_POST

from gridcost.accounts.audit import audit_record
from gridcost.accounts.authentication import password_check, sign_in_link_redeem, user_actor
from gridcost.accounts.models import User
from gridcost.accounts.models.credentials import MAX_NAME_LENGTH
from gridcost.accounts.roles import Permission
from gridcost.errors import Refused
from gridcost.web.access import actor_of, public, requires
from gridcost.web.forms import posted, refusals_shown_on

# Whoever came by a link may choose a password without knowing the old one: that is how a lost one is replaced.
CAME_BY_LINK = "came_by_link"


class SignInForm(forms.Form):
    username = forms.CharField(
        label="Name",
        max_length=MAX_NAME_LENGTH,
        widget=forms.TextInput({"autofocus": True, "autocomplete": "username", "autocapitalize": "none"}),
    )
    password = forms.CharField(strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"}))


@public
def sign_in(request: HttpRequest) -> HttpResponse:
    form = SignInForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            session_begin(request, password_check(**form.cleaned_data), "password")
            return HttpResponseRedirect(page_wanted(request))
    return render(request, "accounts/sign_in.html", {"form": form, "has_single_sign_on": bool(settings.OIDC_ISSUER)})


@public
@require_GET
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    session_begin(request, sign_in_link_redeem(secret), "link")
    request.session[CAME_BY_LINK] = True
    return redirect("/")


@public
@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    logout(request)
    return redirect("sign-in")


@requires(Permission.READ)
def password(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if not user.is_local:
        raise Refused("You have single sign-on, so your password is kept by your identity provider.")
    form_class = SetPasswordForm if request.session.get(CAME_BY_LINK) else PasswordChangeForm
    form = form_class(user, posted(request))
    if not form.is_valid():
        return render(request, "accounts/password.html", {"form": form})
    form.save()
    update_session_auth_hash(request, user)
    request.session.pop(CAME_BY_LINK, None)
    audit_record(actor_of(request), "password set", user.get_username())
    messages.success(request, "Your password is set.")
    return redirect("/")


def session_begin(request: HttpRequest, user: User, means: str) -> None:
    """Nothing of an earlier session carries over: not its expiry, nor its leave to choose a password."""
    logout(request)
    login(request, user)
    request.session.clear_expired()
    audit_record(user_actor(user), "signed in", user.username, after={"by": means})


def page_wanted(request: HttpRequest) -> str:
    """Where to go once signed in, which is never another site."""
    wanted = request.GET.get("next", "")
    return wanted if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None) else "/"


urlpatterns = [
    path("sign-in", sign_in, name="sign-in"),
    path("sign-in/<secret>", sign_in_by_link, name="sign-in-link"),
    path("sign-out", sign_out, name="sign-out"),
    path("password", password, name="password"),
]
