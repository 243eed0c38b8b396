"""The sample budgets. Their amounts follow from what the ledger shows, so each tells the same story on any date."""

from collections.abc import Iterator
from datetime import date, datetime

from dateutil.relativedelta import relativedelta

from gridcost.clock import DAY, day_of, month_of
from gridcost.demo.calendar import Calendar
from gridcost.demo.importing import tables_import
from gridcost.demo.lanes import GRANTED
from gridcost.demo.tables import Row, csv_of
from gridcost.ledger.figures import Totals
from gridcost.ledger.selectors import costs
from gridcost.money import MICROS
from gridcost.policy.models import Budget

GRANT = "Long-context grant"
_RECENT_DAYS, _DAYS_IN = 28, {"month": 31, "quarter": 92}
_GRANT_DAYS_LEFT = 4
# For each team: its period, whether it is enforced, and its amount over what it spends at its recent pace.
_TEAMS = {
    "language": ("quarter", "enforce", 1.3),
    "vision": ("month", "alert", 1.2),
    "speech": ("quarter", "enforce", 1.35),
    "ranking": ("month", "enforce", 1.4),
    "biology": ("quarter", "alert", 1.15),
    "research": ("quarter", "alert", 1.25),
}


def budgets_keep(calendar: Calendar, now: datetime) -> None:
    """Visitors' edits stand, except that a grant that has been overspent or has lapsed is renewed."""
    today, rows = day_of(now, calendar.zone), []
    if not Budget.objects.exists():
        rows = [*_running_budgets(calendar, today), _grant(calendar, today)]
    elif grant := Budget.objects.filter(name=GRANT, start=calendar.first_day).first():
        has_lapsed = grant.end is not None and grant.end <= today
        if has_lapsed or _granted_spent(calendar, today) > grant.amount:
            rows = [_grant(calendar, today)]
    tables_import({"budgets": csv_of(rows)})


def _running_budgets(calendar: Calendar, today: date) -> Iterator[Row]:
    """Quarters are counted from last month, so that even on the 1st there is a period well under way."""
    whole, month = _recent(today, {}), {"period": "month", "mode": "alert", "start": calendar.first_day}
    yield {"budget": "Whole grid", "amount": _round(whole.amount / MICROS, "month", 1.07), **month}
    yield {"budget": "Grid energy", "amount": _round(whole.kwh, "month", 1.12), "unit": "kwh", **month}
    starts = {"month": calendar.first_day, "quarter": month_of(today) - relativedelta(months=1)}
    for team, (period, mode, room) in _TEAMS.items():
        amount = _round(_recent(today, {"team": team}).amount / MICROS, period, room)
        terms = {"period": period, "mode": mode, "start": starts[period]}
        yield {"budget": team.capitalize(), "team": team, "amount": amount, **terms}


def _grant(calendar: Calendar, today: date) -> Row:
    daily = _recent(today, {"project": GRANTED.project}).amount / _RECENT_DAYS
    amount = round((_granted_spent(calendar, today) + _GRANT_DAYS_LEFT * daily) / MICROS, -2)
    return {
        **{"budget": GRANT, "team": GRANTED.team, "project": GRANTED.project, "amount": int(amount)},
        **{"period": "fixed", "mode": "enforce", "start": calendar.first_day, "end": today + 30 * DAY},
    }


def _granted_spent(calendar: Calendar, today: date) -> int:
    return costs(calendar.first_day, today + DAY, [], {"project": GRANTED.project}).total.amount


def _recent(today: date, where: dict[str, str]) -> Totals:
    return costs(today - _RECENT_DAYS * DAY, today, [], where).total


def _round(recent: float, period: str, room: float) -> int:
    """To two figures, as people set them."""
    return int(float(f"{recent / _RECENT_DAYS * _DAYS_IN[period] * room:.2g}"))
