"""The policy's timers."""

from celery import shared_task
from django.utils import timezone

from gridcost.policy import notices, outbox, signals


@shared_task
def evaluate() -> None:
    signals.evaluate(wait=False)


@shared_task
def deliver() -> None:
    outbox.deliver()


@shared_task
def review() -> None:
    notices.anomalies_tell(timezone.now())
