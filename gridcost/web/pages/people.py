"""The admin's pages for people."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from gridcost.accounts import services
from gridcost.accounts.groups import refusals_of
from gridcost.accounts.models import Role, Team, User
from gridcost.accounts.roles import PERMISSIONS, Permission
from gridcost.web.access import actor_of, requires
from gridcost.web.addresses import origin_of
from gridcost.web.forms import posted, refusals_shown_on
from gridcost.web.navigation import Link, Section


class AccessForm(forms.Form):
    role = forms.ChoiceField(choices=[each for each in Role.choices if each[0] != Role.INGEST], initial=Role.ENGINEER)
    team = forms.CharField(
        required=False, max_length=200, widget=forms.TextInput({"list": "teams"}), help_text="For an engineer only."
    )


class NewPersonForm(AccessForm):
    username = forms.CharField(label="Name", help_text="What they sign in with.")
    field_order = ["username"]


class PersonForm(AccessForm):
    is_active = forms.BooleanField(label="May sign in", required=False)


@requires(Permission.ADMINISTER)
def people(request: HttpRequest) -> HttpResponse:
    form = NewPersonForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            return _new_link(request, services.user_create(**form.cleaned_data, actor=actor_of(request)))
    users = User.objects.select_related("team").order_by("-is_active", "username")
    return access_page(request, "accounts/people.html", form, people=users, refused=refusals_of(users))


@requires(Permission.ADMINISTER)
def person(request: HttpRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    form = PersonForm(posted(request), initial=user.access | {"is_active": user.is_active})
    form.fields["role"].disabled = form.fields["team"].disabled = not user.is_local
    if form.is_valid():
        with refusals_shown_on(form):
            services.user_change(user, **form.cleaned_data, actor=actor_of(request))
            messages.success(request, f"Saved {user.username}.")
            return redirect("people")
    return access_page(request, "accounts/person.html", form, person=user, refusal=refusals_of([user]).get(user))


@requires(Permission.ADMINISTER)
@require_POST
def person_link(request: HttpRequest, pk: int) -> HttpResponse:
    return _new_link(request, get_object_or_404(User, pk=pk))


@requires(Permission.ADMINISTER)
@require_POST
def person_remove(request: HttpRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    services.user_remove(user, actor=actor_of(request))
    messages.success(request, f"Removed {user.username}.")
    return redirect("people")


def _new_link(request: HttpRequest, user: User) -> HttpResponse:
    link = origin_of(request) + services.sign_in_link_create(user.username, actor=actor_of(request))
    context = {"person": user, "link": link, "hours": services.SIGN_IN_LINK_HOURS}
    return render(request, "accounts/new_link.html", context)


def access_page(request: HttpRequest, template: str, form: AccessForm, **context: Any) -> HttpResponse:
    """A page whose form gives someone or something a role."""
    roles = {role.label: [each.value for each in Permission if each in PERMISSIONS[role]] for role in Role}
    teams = Team.objects.order_by("name").values_list("name", flat=True)
    return render(request, template, {"form": form, "roles": roles, "teams": teams, **context})


urlpatterns = [
    path("people", people, name="people"),
    path("people/<int:pk>", person, name="person"),
    path("people/<int:pk>/link", person_link, name="person-link"),
    path("people/<int:pk>/remove", person_remove, name="person-remove"),
]
NAVIGATION = [Link("People", "people", Section.SETUP, order=80)]
