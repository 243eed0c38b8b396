from django.utils import timezone

from gridcost.ledger import posting, staleness
from gridcost.plant.survey import survey


def surveyed(*, priced=True):
    """What the workers do, unasked."""
    if priced:
        posting.sync()
    else:
        staleness.changes_collect(timezone.now())
    survey()
