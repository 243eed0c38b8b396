"""Which budgets an actor may read. One that covers other teams too would show their spending to an engineer."""

from collections.abc import Iterable
from datetime import date

from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from gridcost.accounts.models import Team
from gridcost.accounts.roles import Actor
from gridcost.policy import selectors
from gridcost.policy.models import Budget, SignalChange
from gridcost.policy.rules import Signal, Standing
from gridcost.web.periods import Period
from gridcost.web.scope import Scope


def standings_of(actor: Actor, day: date, name: str | None = None, team: Team | None = None) -> list[Standing]:
    """The widest first: the organisation's, then each team's followed by its projects'."""
    team = actor.team or team
    visible = selectors.standings_on(day, timezone.now(), name, team.name if team else "")
    return sorted(visible, key=lambda standing: (standing.scope, standing.name))


def tightest_first(standings: Iterable[Standing]) -> list[Standing]:
    """Those in force, by their signal and then by how much of them is taken."""
    now = timezone.now()
    in_force = (standing for standing in standings if standing.meets(now, now))
    return sorted(in_force, key=lambda s: (s.signal.severity, (s.spent + s.held) / (s.amount or 1)), reverse=True)


def budgets_of(actor: Actor) -> QuerySet[Budget]:
    budgets = Budget.objects.select_related("team")
    return budgets.filter(team=actor.team) if actor.team else budgets


def budget_numbered(actor: Actor, pk: int) -> Budget:
    if budget := budgets_of(actor).filter(pk=pk).first():
        return budget
    raise Http404("There is no such budget.")


def signals_of(actor: Actor) -> QuerySet[SignalChange]:
    changes = SignalChange.objects.select_related("budget").order_by("-id")
    return changes.filter(team=actor.team.name) if actor.team else changes


def shared_restraints(actor: Actor) -> list[dict[str, str]]:
    """The shared budgets that are holding back an engineer's jobs, without their figures."""
    if actor.team is None:
        return []
    shared = selectors.standings_shared(timezone.now())
    severe = (standing for standing in shared if standing.signal.severity >= Signal.CONSERVE.severity)
    above = (s for s in severe if not s.scope.project or actor.team.jobs.filter(project=s.scope.project).exists())
    return [{"name": standing.name, "signal": standing.signal, "effect": standing.effect} for standing in above]


def costs_behind(actor: Actor, standing: Standing) -> Scope:
    filters = {name: value for name, value in standing.scope._asdict().items() if value}
    return Scope(actor, Period(standing.start, standing.end), filters)
