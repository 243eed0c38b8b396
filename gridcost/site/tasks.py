"""The timer that keeps the database from growing for good."""

from celery import shared_task
from django.utils import timezone

from gridcost.site import retention
from gridcost.storage import locked


@shared_task
def expire() -> None:
    with locked("expire", wait=False) as is_ours:
        if is_ours:
            retention.expire(timezone.now())
