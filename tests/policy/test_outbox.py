import socket
from datetime import timedelta

import pytest
from django.db import transaction
from django.db.models import F
from django.forms import model_to_dict
from django.utils import timezone
from standardwebhooks import Webhook

from gridcost.accounts.models import AuditEvent, Team
from gridcost.errors import Refused
from gridcost.policy.channels import channel_save, channel_test
from gridcost.policy.models import Channel, Delivery, Message, Topic
from gridcost.policy.outbox import deliver, notify
from tests.builders import one
from tests.policy.receivers import http_receiver, smtp_receiver

pytestmark = pytest.mark.django_db
MAIL = {"kind": "email", "sender": "gridcost@example.org", "recipients": ["a@example.org", "b@example.org"]}


@pytest.fixture
def receiver():
    with http_receiver() as receiver:
        yield receiver


def channel(url, name="ops", *, kind="webhook", topics=("jobs",), **fields):
    return channel_save(Channel(name=name, kind=kind, topics=list(topics), **fields), url)


def tell(key="1", title="Idle chips", topic=Topic.JOBS, **content):
    return notify(topic, key=key, title=title, text="Eight of them.", **content)


def deliver_after_the_pause():
    Delivery.objects.update(due_at=F("due_at") - timedelta(hours=1))
    deliver()


def test_a_webhook_is_signed_so_that_a_standard_webhooks_library_verifies_it(receiver, settings):
    settings.PUBLIC_URL = "https://gridcost.example.org"
    secret = channel(receiver.url)
    tell(team="vision", path="/jobs/é", data={"chips": 8})
    deliver()
    [request] = receiver.requests
    payload = Webhook(secret).verify(request.body, request.headers)
    assert (payload["type"], payload["team"], payload["data"]) == ("jobs", "vision", {"chips": 8})
    assert payload["url"] == "https://gridcost.example.org/jobs/é"


def test_a_message_is_sent_once_however_often_it_is_raised_or_delivered(receiver):
    channel(receiver.url)
    assert [tell(), tell()] == [True, False]
    deliver()
    deliver_after_the_pause()
    assert len(receiver.requests) == 1


def test_the_sender_is_woken_as_a_message_commits(receiver, valkey, django_capture_on_commit_callbacks):
    channel(receiver.url)
    with django_capture_on_commit_callbacks(execute=True):
        tell()
    assert b"gridcost.policy.tasks.deliver" in valkey.lpop("default")


def test_a_message_of_a_transaction_that_rolls_back_is_not_sent(receiver):
    channel(receiver.url)
    with transaction.atomic():
        tell()
        transaction.set_rollback(True)
    deliver()
    assert receiver.requests == []


def test_a_failure_is_tried_again_after_a_pause_with_the_same_id_and_keeps_its_place(receiver):
    channel(receiver.url)
    receiver.statuses = [503]
    tell("1", "first")
    tell("2", "second")
    deliver()
    deliver()
    assert [each.state for each in Delivery.objects.order_by("id")] == ["retrying", "waiting"]
    deliver_after_the_pause()
    assert [request.json["title"] for request in receiver.requests] == ["first", "first", "second"]
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 2


def test_a_message_that_is_rejected_or_too_old_does_not_block_the_next(receiver):
    channel(receiver.url)
    receiver.statuses = [400, 503]
    for key in ("rejected", "old", "fine"):
        tell(key)
    Message.objects.filter(key="jobs:old").update(at=timezone.now() - timedelta(days=4))
    deliver()
    assert [each.state for each in Delivery.objects.order_by("id")] == ["failed", "failed", "delivered"]


def test_a_dead_channel_holds_up_no_other_and_its_error_keeps_its_address_secret(receiver):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        channel(f"http://127.0.0.1:{deaf.getsockname()[1]}/hunter2", "dead")
        channel(receiver.url)
        tell()
        deliver()
    assert len(receiver.requests) == 1
    assert Delivery.objects.get(channel__name="dead").error == "127.0.0.1 did not take it (ConnectError)."


def test_a_redirect_is_a_failure_and_is_not_followed(receiver):
    channel(receiver.url)
    receiver.statuses = [307]
    tell()
    deliver()
    assert ([request.path for request in receiver.requests], Delivery.objects.get().state) == (["/hook"], "retrying")


def test_a_channel_gets_only_its_topics_and_its_team(receiver):
    channel(receiver.url, team=one(Team, "vision"))
    tell("1", "theirs", team="vision")
    tell("2", "another team's", team="speech")
    tell("3", "the organisation's")
    tell("4", "another topic", Topic.COOLING, team="vision")
    deliver()
    assert [request.json["title"] for request in receiver.requests] == ["theirs"]


def test_a_name_in_slack_stays_text(receiver):
    channel(receiver.url, kind="slack")
    tell(title="<!channel> R&D")
    deliver()
    assert receiver.requests[0].json["text"] == "&lt;!channel&gt; R&amp;D\nEight of them."


def test_an_email_reaches_its_recipients_with_a_subject_of_one_line():
    with smtp_receiver() as server:
        channel(f"smtp://{server.address}", **MAIL)
        tell(title="Équipe\nBcc: c@example.org")
        deliver()
    [mail] = server.mails
    assert (mail["To"], mail["Bcc"]) == ("a@example.org, b@example.org", None)
    assert (mail["Subject"], mail.get_content().strip()) == ("[GridCost] Équipe Bcc: c@example.org", "Eight of them.")


def test_a_mail_password_is_not_sent_without_tls():
    with smtp_receiver() as server:
        channel(f"smtp://me:hunter2@{server.address}", **MAIL)
        tell()
        deliver()
    assert (server.mails, "SMTPNotSupportedError" in Delivery.objects.get().error) == ([], True)


def test_secrets_are_stored_sealed_and_a_new_secret_key_is_reported(receiver, settings):
    secret = channel(f"{receiver.url}/hunter2")
    stored = f"{model_to_dict(Channel.objects.get())} {AuditEvent.objects.get().after}"
    assert "hunter2" not in stored
    assert secret not in stored
    settings.SECRET_KEY = "another"
    tell()
    deliver()
    assert "secret key has changed" in Delivery.objects.get().error


def test_a_test_message_also_retries_what_waits(receiver):
    channel(receiver.url)
    receiver.statuses = [500]
    tell()
    deliver()
    channel_test(Channel.objects.get())
    deliver()
    assert [request.json["type"] for request in receiver.requests] == ["jobs", "jobs", "test"]


@pytest.mark.parametrize(
    ("url", "fields", "cause"),
    [
        ("hooks.example.org/x", {}, "must begin https://"),
        ("https://example.org:port/", {}, "must begin https://"),
        ("https://example.org", MAIL, "must begin smtp://"),
        ("smtp://me:12/34@example.org", MAIL, "write / as %2F"),
        ("smtp://example.org", MAIL | {"recipients": []}, "at least one recipient"),
        ("smtp://example.org", MAIL | {"recipients": ["ops"]}, "“ops” is not an e-mail address"),
    ],
)
def test_a_channel_that_could_not_work_is_refused(url, fields, cause):
    with pytest.raises(Refused, match=cause):
        channel(url, **fields)
