"""The analytics' timers."""

from celery import shared_task
from django.utils import timezone

from gridcost.analytics import summaries
from gridcost.analytics.savings.reports import reports_refresh


@shared_task
def summarise() -> None:
    """A long backlog is taken a minute at a time, so that today's runs never wait behind it."""
    summaries.summarise(wait=False, limit_s=60)


@shared_task
def look_for_savings() -> None:
    reports_refresh(timezone.now())
