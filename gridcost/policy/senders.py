"""Sending one message to one channel. A channel's address is a secret, so no error repeats it."""

import hmac
import json
import smtplib
import time
from base64 import b64decode, b64encode
from html import escape
from http import HTTPStatus
from urllib.parse import unquote, urlsplit

import httpx
from cryptography.fernet import InvalidToken
from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend

from gridcost.accounts.models import Organisation
from gridcost.policy.models import Channel, ChannelKind, Message
from gridcost.policy.sealing import unseal

TIMEOUT_S = 5
SECRET_PREFIX = "whsec_"
# These answers are about the message, and not the channel, so another try would get the same.
_REJECTIONS = {HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY}


class NotSent(Exception):
    """Another try may succeed."""


class Rejected(NotSent):
    """No other try will."""


def send(channel: Channel, message: Message) -> None:
    if Organisation.current().sample_since:
        raise Rejected("The demo sends nothing off its machine, since its alerts are invented.")
    sender = {ChannelKind.EMAIL: _email, ChannelKind.SLACK: _slack, ChannelKind.WEBHOOK: _webhook}
    try:
        sender[ChannelKind(channel.kind)](channel, message)
    except InvalidToken:
        raise NotSent("GridCost's secret key has changed since this channel was saved. Add it again.") from None
    except smtplib.SMTPResponseException as error:
        raise NotSent(f"{channel.host} answered {error.smtp_code} ({type(error).__name__}).") from None
    except (httpx.HTTPError, OSError, ValueError) as error:
        raise NotSent(f"{channel.host} did not take it ({type(error).__name__}).") from None


def _email(channel: Channel, message: Message) -> None:
    url = urlsplit(unseal(channel.sealed_url))
    implicit_tls = url.scheme == "smtps"
    server = EmailBackend(
        host=url.hostname,
        port=url.port or (465 if implicit_tls else 587 if url.username else 25),
        username=unquote(url.username or ""),
        password=unquote(url.password or ""),
        use_ssl=implicit_tls,
        use_tls=bool(url.username) and not implicit_tls,  # A password never travels in the clear.
        timeout=TIMEOUT_S,
    )
    subject, body = f"[GridCost] {' '.join(message.title.split())}", f"{message.text}\n\n{_link(message)}".strip()
    headers = {"Message-ID": f"<{message.uuid}@gridcost>", "Auto-Submitted": "auto-generated"}
    EmailMessage(subject, body, channel.sender, channel.recipients, connection=server, headers=headers).send()


def _slack(channel: Channel, message: Message) -> None:
    # Plain text, with Slack's three special characters escaped, lets no name format, link or mention anything.
    text = escape(f"{message.title}\n{message.text}\n{_link(message)}".strip(), quote=False)
    _post(channel, json.dumps({"text": text, "mrkdwn": False, "unfurl_links": False}), {})


def _webhook(channel: Channel, message: Message) -> None:
    """Signed as the Standard Webhooks specification says."""
    about = {"title": message.title, "text": message.text, "team": message.team or None, "url": _link(message) or None}
    body = json.dumps({"type": message.topic, "timestamp": message.at.isoformat(), **about, "data": message.data})
    headers = {"webhook-id": str(message.uuid), "webhook-timestamp": str(int(time.time()))}
    key = b64decode(unseal(channel.sealed_signing_secret).removeprefix(SECRET_PREFIX))
    signature = hmac.digest(key, ".".join([*headers.values(), body]).encode(), "sha256")
    _post(channel, body, headers | {"webhook-signature": f"v1,{b64encode(signature).decode()}"})


def _post(channel: Channel, body: str, headers: dict[str, str]) -> None:
    """Only the status is read, and a redirect is not followed."""
    headers = headers | {"Content-Type": "application/json", "User-Agent": "GridCost"}
    with httpx.stream("POST", unseal(channel.sealed_url), content=body, headers=headers, timeout=TIMEOUT_S) as answer:
        if not answer.is_success:
            failure = Rejected if answer.status_code in _REJECTIONS else NotSent
            raise failure(f"{channel.host} answered {answer.status_code}.")


def _link(message: Message) -> str:
    return settings.PUBLIC_URL + message.path if settings.PUBLIC_URL and message.path else ""
