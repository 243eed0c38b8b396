"""Where will we land?"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate

from django.utils import timezone

from gridcost.accounts.models import Team
from gridcost.clock import days
from gridcost.money import MICROS
from gridcost.policy import periods as budget_periods
from gridcost.policy.models import Budget, Mode, PeriodKind
from gridcost.policy.rules import KWH, Scope, Standing
from gridcost.policy.selectors import standings_in
from gridcost.web import periods, scope
from gridcost.web.budgets.chart import cumulative_chart
from gridcost.web.charts import Chart


def budget_of(team: str, in_force: Iterable[Standing]) -> Standing | None:
    """The budget of money for all of a team, or with "" of the organisation. Of several, the one that ends first."""
    own = (each for each in in_force if each.scope == Scope(team) and each.unit != KWH)
    return min(own, key=lambda each: (each.end, each.amount), default=None)


def outlook_of(team: Team | None, in_force: Iterable[Standing]) -> Standing:
    """Its budget's period or, with no budget, this month, forecast in the same way. That has no `budget_id`."""
    if budgeted := budget_of(team.name if team else "", in_force):
        return budgeted
    none = Budget(team=team, amount=0, period=PeriodKind.MONTH, mode=Mode.ALERT)
    (standing,) = standings_in([budget_periods.Period(none, *periods.month(timezone.localdate()))], timezone.now())
    return standing


def outlook_chart(standing: Standing, costs: scope.Scope) -> Chart:
    """Spending so far and its forecast, over the line that the period before drew."""
    chart, earlier = cumulative_chart(standing), periods.Period(standing.start, standing.end).previous()
    if not costs.during(earlier).is_on_record():
        return chart
    daily = {row.keys["day"]: row.figures.amount for row in costs.during(earlier).costs("day").rows}
    x = list(days(standing.start, standing.end))
    y = [total / MICROS for total in accumulate(daily.get(day, 0) for day in days(*earlier))][: len(x)]
    before = chart.traces[0] | {"name": str(earlier), "x": x[: len(y)], "y": y, "mode": "lines", "showlegend": True}
    return replace(chart, traces=[before | {"line": {"color": "--idle", "width": 2}, "legendgroup": ""}, *chart.traces])
