"""Messages wait in PostgreSQL until their channels have taken them, so an outage only delays them."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from gridcost.policy.models import Channel, Delivery, Message, Topic
from gridcost.policy.senders import NotSent, Rejected, send
from gridcost.storage import locked

FIRST_PAUSE, LONGEST_PAUSE = timedelta(seconds=10), timedelta(minutes=15)
GIVE_UP_AFTER = timedelta(days=3)


@transaction.atomic
def notify(
    topic: Topic,
    *,
    key: str,
    title: str,
    text: str,
    team: str = "",
    path: str = "",
    data: Mapping[str, object] | None = None,
) -> bool:
    """Tell the channels that follow `topic`, if the caller's transaction commits. False if `key` was told before.

    With `team`, that team's own channels are told too. `path` is the page that says more.
    """
    content = {"topic": topic, "title": title, "text": text, "team": team, "path": path, "data": data or {}}
    message, new = Message.objects.get_or_create(key=f"{topic}:{key}", defaults={"at": timezone.now(), **content})
    if new:
        deliveries_add(message, Channel.objects.filter(Q(team=None) | Q(team__name=team), topics__contains=[topic]))
    return new


def deliveries_add(message: Message, channels: Iterable[Channel]) -> None:
    if Delivery.objects.bulk_create(Delivery(message=message, channel=each, due_at=message.at) for each in channels):
        transaction.on_commit(_sender_wake, robust=True)


def deliver() -> None:
    """Send all that is due. A channel gets its messages in order, so one that is failing holds up only its own."""
    with locked("outbox", wait=False) as held:
        while held and (due := _due(timezone.now())):
            for delivery in due:
                _try(delivery)


def _due(now: datetime) -> list[Delivery]:
    firsts = Delivery.objects.exclude(due_at=None).order_by("channel_id", "id").distinct("channel_id")
    due = Delivery.objects.filter(pk__in=firsts.values("pk"), due_at__lte=now)
    return list(due.select_related("message", "channel").order_by("tries"))


def _try(delivery: Delivery) -> None:
    # The next try is booked first, so that a message that kills its sender is not tried again at once.
    row, now = Delivery.objects.filter(pk=delivery.pk), timezone.now()
    again = now + min(FIRST_PAUSE * 2 ** min(delivery.tries, 10), LONGEST_PAUSE)
    row.update(tries=delivery.tries + 1, due_at=again if again < delivery.message.at + GIVE_UP_AFTER else None)
    try:
        send(delivery.channel, delivery.message)
    except Rejected as error:
        row.update(error=str(error), due_at=None)
    except NotSent as error:
        row.update(error=str(error))
    else:
        row.update(error="", due_at=None, delivered_at=timezone.now())


def _sender_wake() -> None:
    from gridcost.policy import tasks  # It imports this module.

    tasks.deliver.delay()
