"""Signing in through the identity provider, and the admin's page that gives its groups their roles."""

from datetime import timedelta

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect
from django.urls import path, reverse
from django.utils import timezone
from django.views.decorators.http import require_GET, require_POST

from gridcost.accounts.groups import group_mapping_remove, group_mapping_save
from gridcost.accounts.identities import REFUSAL, identity_admit
from gridcost.accounts.models import AuditEvent, GroupMapping, Team
from gridcost.accounts.roles import Permission
from gridcost.web.access import actor_of, public, requires
from gridcost.web.addresses import origin_of
from gridcost.web.forms import posted, refusals_shown_on
from gridcost.web.navigation import Link, Section
from gridcost.web.pages.people import AccessForm, access_page
from gridcost.web.pages.sign_in import page_wanted, session_begin

# Groups are read only at sign-in, so this is how long access can outlast its removal at the provider.
SESSION_HOURS = 12
REFUSALS_SHOWN = 10


class MappingForm(AccessForm):
    group = forms.CharField(help_text="Exactly as the provider sends it.")
    field_order = ["group"]


@public
@require_GET
def sso_begin(request: HttpRequest) -> HttpResponse:
    """Reached by a link: the content security policy would stop a form's redirect to another host."""
    _require_issuer()
    from gridcost.web.oidc import redirect_to_provider

    response = redirect_to_provider(request, page_wanted(request))
    if not request.user.is_authenticated:
        request.session.set_expiry(timedelta(hours=1))
    return response


@public
@require_GET
def sso_callback(request: HttpRequest) -> HttpResponse:
    _require_issuer()
    from gridcost.web.oidc import identity_returned

    identity, wanted = identity_returned(request)
    session_begin(request, identity_admit(identity), "single sign-on")
    request.session.set_expiry(timezone.now() + timedelta(hours=SESSION_HOURS))
    return HttpResponseRedirect(wanted)


@requires(Permission.ADMINISTER)
def group_mappings(request: HttpRequest) -> HttpResponse:
    form = MappingForm(posted(request), initial=request.GET.dict())
    if form.is_valid():
        with refusals_shown_on(form):
            team = form.cleaned_data["team"]
            is_new = team and not Team.objects.filter(name__iexact=team).exists()
            group_mapping_save(**form.cleaned_data, actor=actor_of(request))
            if is_new:
                messages.warning(request, f"There was no team {team}, so it has been made. Is it spelt as you meant?")
            messages.success(request, f"Saved {form.cleaned_data['group']}.")
            return redirect("sso")
    provider = {
        "Issuer": settings.OIDC_ISSUER,
        "Client ID": settings.OIDC_CLIENT_ID,
        "Claim that holds the groups": settings.OIDC_GROUPS_CLAIM,
    }
    return access_page(
        request,
        "accounts/single_sign_on.html",
        form,
        provider=provider if settings.OIDC_ISSUER else None,
        callback=origin_of(request) + reverse("sso-callback"),
        mappings=GroupMapping.objects.select_related("team").order_by("group"),
        refusals=AuditEvent.objects.filter(action=REFUSAL).order_by("-id")[:REFUSALS_SHOWN],
    )


@requires(Permission.ADMINISTER)
@require_POST
def group_unmap(request: HttpRequest, pk: int) -> HttpResponse:
    mapping = get_object_or_404(GroupMapping, pk=pk)
    group_mapping_remove(mapping, actor=actor_of(request))
    messages.success(request, f"{mapping.group} no longer has a role.")
    return redirect("sso")


def _require_issuer() -> None:
    """Without one, allauth is not installed, and cannot be imported."""
    if not settings.OIDC_ISSUER:
        raise Http404("Single sign-on is not set up.")


urlpatterns = [
    path("sso", group_mappings, name="sso"),
    path("sso/begin", sso_begin, name="sso-begin"),
    path("sso/callback", sso_callback, name="sso-callback"),
    path("sso/groups/<int:pk>/remove", group_unmap, name="group-unmap"),
]
NAVIGATION = [Link("Single sign-on", "sso", Section.SETUP, order=85)]
