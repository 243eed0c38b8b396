"""What needs me? These are true now, whatever period the page is about."""

from collections.abc import Iterable

from django.urls import reverse
from django.utils import timezone

from gridcost.accounts.models import Team
from gridcost.accounts.roles import Actor
from gridcost.analytics.wording import counted
from gridcost.policy.rules import Standing
from gridcost.web.addresses import address
from gridcost.web.dashboard.matters import grid, spending
from gridcost.web.dashboard.matters.matter import Matter

MOST_OF_A_KIND = 2
_URGENCY = ("bad", "warn", "info")


def matters_of(actor: Actor, team: Team | None, budgets: Iterable[Standing], currency: str) -> list[Matter]:
    """The most urgent first. With a `team`, only its own."""
    now = timezone.now()
    found = [
        *_few(spending.budgets(actor, budgets), "budget", reverse("budgets")),
        *_few(
            spending.spikes(team, currency), "unusual day", address(reverse("anomalies"), {"team": team and team.name})
        ),
        *_few(grid.waiting(team, now), "hold-up", reverse("queue")),
    ]
    if team is None:
        found += [*_few(grid.racks(), "rack", reverse("racks")), *grid.data(now), *spending.books(actor)]
    return sorted(found, key=lambda matter: _URGENCY.index(matter.tone))


def _few(matters: Iterable[Matter], noun: str, url: str) -> list[Matter]:
    """No kind of matter may crowd out the others."""
    found = list(matters)
    if len(found) <= MOST_OF_A_KIND + 1:
        return found
    rest = found[MOST_OF_A_KIND:]
    return [*found[:MOST_OF_A_KIND], Matter(rest[0].tone, counted(len(rest), f"more {noun}"), "", url)]
