"""Matters of money."""

from collections.abc import Iterable, Iterator

from django.urls import reverse
from django.utils import timezone

from gridcost.accounts.models import Team
from gridcost.accounts.roles import Actor, Permission
from gridcost.analytics.anomalies import anomalies
from gridcost.clock import DAY, month_of
from gridcost.jobs.models import Job
from gridcost.ledger.models import ClosedMonth
from gridcost.ledger.selectors import costs
from gridcost.policy.rules import Signal, Standing
from gridcost.web import periods
from gridcost.web.budgets.reading import shared_restraints
from gridcost.web.budgets.tables import TONES
from gridcost.web.dashboard.matters.matter import Matter
from gridcost.web.formats import money, when

SPIKES_WITHIN = 14 * DAY
_SIGNALS = {
    Signal.WARN: "is running low",
    Signal.CONSERVE: "is heading over",
    Signal.FREEZE: "is used up",
    Signal.STOP: "is overspent",
}


def budgets(actor: Actor, budgets: Iterable[Standing]) -> Iterator[Matter]:
    for each in budgets:
        if each.signal in _SIGNALS:
            url = reverse("budget", args=[each.budget_id])
            yield Matter(TONES[each.signal], f"Budget “{each.name}” {_SIGNALS[each.signal]}", each.reason, url)
    for shared in shared_restraints(actor):
        signal = Signal(shared["signal"])
        yield Matter(
            TONES[signal], f"Budget “{shared['name']}” {_SIGNALS[signal]}", shared["effect"], reverse("budgets")
        )


def spikes(team: Team | None, currency: str) -> Iterator[Matter]:
    today = timezone.localdate()
    recent = anomalies(today - SPIKES_WITHIN, today + DAY, team.name if team else None)
    for each in sorted(recent, key=lambda each: each.amount - each.usual, reverse=True):
        who, times = each.team or "Jobs with no team", each.amount / each.usual
        title = f"{who} spent {times:,.1f}× the usual on {when(each.day)}"
        detail = f"{each.job} cost {money(each.job_amount, currency)} that day. Its {each.component} rose most."
        yield Matter("warn", title, detail, reverse("job", args=[each.job]))


def books(actor: Actor) -> Iterator[Matter]:
    if actor.can(Permission.IMPORT) and not Job.objects.exists():
        yield Matter("info", "No job is known yet", "Until one is, all that you pay for is idle.", reverse("start"))
    last = periods.month(month_of(timezone.localdate()) - DAY)
    if actor.can(Permission.CLOSE) and not ClosedMonth.objects.filter(month=last.start).exists() and costs(*last).rows:
        url = reverse("month", args=[f"{last.start:%Y-%m}"])
        yield Matter("info", f"{last} is still open", "Compare it with its bills, then close it.", url)
