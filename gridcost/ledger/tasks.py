"""The ledger's timers."""

from celery import shared_task

from gridcost.ledger import posting


@shared_task
def post() -> None:
    posting.post(wait=False)
