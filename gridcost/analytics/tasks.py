"""The analytics' timers."""

from celery import shared_task
from django.utils import timezone

from gridcost.analytics import summaries
from gridcost.analytics.savings.reports import reports_refresh


@shared_task
def summarise() -> None:
    summaries.turn_take()


@shared_task
def look_for_savings() -> None:
    reports_refresh(timezone.now())
