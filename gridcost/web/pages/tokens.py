"""The admin's page for tokens."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from gridcost.accounts import services
from gridcost.accounts.models import Role, Token
from gridcost.accounts.roles import Permission
from gridcost.web.access import actor_of, requires
from gridcost.web.addresses import origin_of
from gridcost.web.forms import posted, refusals_shown_on
from gridcost.web.navigation import Link, Section
from gridcost.web.pages.people import AccessForm, access_page


class TokenForm(AccessForm):
    name = forms.CharField(help_text="What will use it.")
    role = forms.ChoiceField(choices=Role.choices, initial=Role.INGEST)
    days = forms.IntegerField(label="Expires after (days)", required=False, help_text="Blank is never.")
    field_order = ["name"]


@requires(Permission.ADMINISTER)
def tokens(request: HttpRequest) -> HttpResponse:
    form = TokenForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            secret = services.token_create(**form.cleaned_data, actor=actor_of(request))
            context = {**form.cleaned_data, "secret": secret, "origin": origin_of(request)}
            return render(request, "accounts/new_token.html", context)
    listed = Token.objects.filter(revoked=None).select_related("team").order_by("name")
    return access_page(request, "accounts/tokens.html", form, tokens=listed)


@requires(Permission.ADMINISTER)
@require_POST
def token_revoke(request: HttpRequest) -> HttpResponse:
    name = request.POST.get("name", "")
    services.token_revoke(name, actor=actor_of(request))
    messages.success(request, f"Revoked {name}.")
    return redirect("tokens")


urlpatterns = [path("tokens", tokens, name="tokens"), path("tokens/revoke", token_revoke, name="token-revoke")]
NAVIGATION = [Link("Tokens", "tokens", Section.SETUP, order=90)]
