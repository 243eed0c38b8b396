"""What `gridcost up --demo` asks of this package."""

from datetime import datetime

from gridcost.analytics.savings.reports import recent_savings
from gridcost.clock import day_of
from gridcost.demo.books import books_keep
from gridcost.demo.budgets import budgets_keep
from gridcost.demo.calendar import Calendar
from gridcost.demo.history import history_load
from gridcost.demo.plans import plans_save
from gridcost.storage import locked


def demo_load(now: datetime) -> Calendar:
    """Bring the sample grid up to `now`. Each step sees what is left to do, so it may be cut off anywhere."""
    now = now.replace(microsecond=0)
    with locked("demo"):
        calendar = history_load(now)
        books_keep(calendar, day_of(now, calendar.zone))
        budgets_keep(calendar, now)
        plans_save(now)
        recent_savings(None, now, calendar.zone)  # The first screen would otherwise wait for them.
    return calendar
