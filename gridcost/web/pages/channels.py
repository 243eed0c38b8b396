"""The admin's pages for where messages go."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from gridcost.accounts.roles import Permission
from gridcost.policy import channels
from gridcost.policy.models import Channel, ChannelKind, Delivery, Topic
from gridcost.web.access import actor_of, requires
from gridcost.web.addresses import chosen
from gridcost.web.budgets.forms import TeamField
from gridcost.web.columns import Badge, Moment, Number, Prose, Text
from gridcost.web.downloads import render_page
from gridcost.web.forms import posted, refusals_shown_on
from gridcost.web.navigation import Link, Section
from gridcost.web.tables import Table

_ADDRESSES = {
    ChannelKind.EMAIL: ("Mail server", "smtp://user:password@host:587, or smtps://"),
    ChannelKind.SLACK: ("Webhook address", "An incoming webhook, from the Slack app's settings."),
    ChannelKind.WEBHOOK: ("Address", "Each message is posted to it as signed JSON."),
}


class State(Badge):
    def write(self, value: Any) -> str:
        tone = {"delivered": "good", "waiting": "info", "retrying": "warn", "failed": "bad"}[value]
        return format_html('<span class="badge {}">{}</span>', tone, value.capitalize())


class ChannelForm(forms.Form):
    name = forms.CharField(max_length=200)
    url = forms.CharField(max_length=2000, widget=forms.PasswordInput({"autocomplete": "new-password"}))
    sender = forms.EmailField(label="From")
    recipients = forms.CharField(label="To", max_length=5000, help_text="With commas between.")
    team = TeamField(empty_label="Every team", help_text="A team's channel hears of that team alone.")
    topics = forms.MultipleChoiceField(choices=Topic.choices, widget=forms.CheckboxSelectMultiple)

    def __init__(self, request: HttpRequest, channel: Channel) -> None:
        initial = {name: getattr(channel, name) for name in ("name", "sender", "team", "topics")}
        super().__init__(posted(request), initial=initial | {"recipients": ", ".join(channel.recipients)})
        address = self.fields["url"]
        address.label, address.help_text = _ADDRESSES[ChannelKind(channel.kind)]
        if channel.pk:
            address.required, address.help_text = False, f"Leave it blank to keep the one at {channel.host}."
        if channel.kind != ChannelKind.EMAIL:
            del self.fields["sender"], self.fields["recipients"]

    def clean_recipients(self) -> list[str]:
        return str(self.cleaned_data["recipients"]).replace(",", " ").replace(";", " ").split()


@requires(Permission.ADMINISTER)
def channel_list(request: HttpRequest) -> HttpResponseBase:
    new = Channel(kind=chosen(request, "kind", ChannelKind.values), topics=[Topic.BUDGETS, Topic.ANOMALIES])
    form = ChannelForm(request, new)
    states = {last.channel_id: last.state for last in Delivery.objects.order_by("channel", "-id").distinct("channel")}
    columns = [
        Text("Channel", "name", lambda channel: reverse("channel", args=[channel.pk])),
        Text("Kind", lambda channel: channel.get_kind_display()),
        Text("Host", "host"),
        Text("Team", lambda channel: channel.team.name if channel.team else "Every team"),
        Prose("Topics", lambda channel: ", ".join(channel.topics).capitalize()),
        State("Last message", lambda channel: states.get(channel.pk)),
    ]
    found = Channel.objects.select_related("team").order_by("name")
    table = Table("channels", columns, found, empty="No channel yet, so no one is told. Add one below.")
    context = {"channels": table, "form": form, "kind": new.kind, "kinds": ChannelKind.choices}
    return _saved(request, form, new) or render_page(request, "policy/channels.html", context)


@requires(Permission.ADMINISTER)
def channel_page(request: HttpRequest, pk: int) -> HttpResponseBase:
    channel = get_object_or_404(Channel, pk=pk)
    form = ChannelForm(request, channel)
    columns = [
        Moment("Raised", "message.at"),
        Prose("Message", "message.title"),
        State("State", "state"),
        Number("Tries", "tries"),
        Moment("Next try", "due_at"),
        Prose("Last error", "error"),
    ]
    sent = Delivery.objects.filter(channel=channel).select_related("message").order_by("-id")
    table = Table("deliveries", columns, sent, page_size=20, empty="Nothing has been sent here yet.")
    context = {"channel": channel, "form": form, "deliveries": table}
    return _saved(request, form, channel) or render_page(request, "policy/channel.html", context)


@requires(Permission.ADMINISTER)
@require_POST
def channel_test(request: HttpRequest, pk: int) -> HttpResponse:
    channels.channel_test(get_object_or_404(Channel, pk=pk), actor_of(request))
    messages.success(request, "A test message is on its way.")
    return redirect("channel", pk)


@requires(Permission.ADMINISTER)
@require_POST
def channel_remove(request: HttpRequest, pk: int) -> HttpResponse:
    channel = get_object_or_404(Channel, pk=pk)
    channels.channel_remove(channel, actor_of(request))
    messages.success(request, f"Removed {channel.name}.")
    return redirect("channels")


def _saved(request: HttpRequest, form: ChannelForm, channel: Channel) -> HttpResponse | None:
    """Where to go next, if the form was sent and is saved."""
    if form.is_valid():
        url = form.cleaned_data.pop("url")
        for name, value in form.cleaned_data.items():
            setattr(channel, name, value)
        with refusals_shown_on(form):
            if secret := channels.channel_save(channel, url, actor_of(request)):
                return render(request, "policy/channel_secret.html", {"channel": channel, "secret": secret})
            messages.success(request, f"Saved {channel.name}.")
            return redirect("channel", channel.pk)
    return None


urlpatterns = [
    path("channels", channel_list, name="channels"),
    path("channels/<int:pk>", channel_page, name="channel"),
    path("channels/<int:pk>/test", channel_test, name="channel-test"),
    path("channels/<int:pk>/remove", channel_remove, name="channel-remove"),
]
NAVIGATION = [Link("Notifications", "channels", Section.SETUP, order=70)]
