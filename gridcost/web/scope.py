"""What a request is about, within what its actor may see. Pages and routes reach jobs and costs only through here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone

from gridcost.accounts.models import Team
from gridcost.accounts.roles import Actor
from gridcost.clock import DAY, month_of
from gridcost.errors import Refused
from gridcost.jobs.models import Job
from gridcost.ledger import selectors
from gridcost.ledger.figures import Use
from gridcost.ledger.models import DayTotal
from gridcost.web import periods
from gridcost.web.access import actor_of
from gridcost.web.addresses import address, path_of
from gridcost.web.forms import DayField
from gridcost.web.periods import Period

FILTERS = [group for group in selectors.GROUPS if group not in ("day", "month")]


def confined(actor: Actor, where: Mapping[str, str]) -> dict[str, str]:
    """Add an engineer's team to some filters on costs."""
    if actor.team is None:
        return dict(where)
    if where.get("team", actor.team.name) != actor.team.name:
        raise PermissionDenied(f"You may read the costs of {actor.team.name} only.")
    return {**where, "team": actor.team.name}


def jobs_of(actor: Actor) -> QuerySet[Job]:
    jobs = Job.objects.select_related("team")
    return jobs.filter(team=actor.team) if actor.team else jobs


def job_named(actor: Actor, name: str) -> Job:
    """Another team's job gets the same answer as one that does not exist."""
    if job := jobs_of(actor).filter(name=name).first():
        return job
    raise Http404("There is no such job.")


class PeriodForm(forms.Form):
    first = DayField(label="From", required=False)
    last = DayField(label="To", required=False)

    def period(self) -> Period | None:
        """Return what was asked for, if anything. With one day given, the other is today or that month's first."""
        if not self.is_valid():
            raise Refused("Give each day as YYYY-MM-DD, between the years 1970 and 2199.")
        first, last = self.cleaned_data["first"], self.cleaned_data["last"]
        if not (first or last):
            return None
        first, last = sorted([first or last.replace(day=1), last or timezone.localdate()])
        return Period(first, last + DAY)


@dataclass(frozen=True)
class Scope:
    """A period and some filters on costs. `chosen` are the filters in the address."""

    actor: Actor
    period: Period
    chosen: Mapping[str, str]

    @classmethod
    def of(cls, request: HttpRequest, *, by_month: bool = False) -> "Scope":
        """With no period in the address, a page that is `by_month` opens on a whole month."""
        actor = actor_of(request)
        chosen = {name: request.GET[name] for name in FILTERS if name in request.GET}
        usual = latest_month if by_month else _latest_days
        return cls(actor, PeriodForm(request.GET).period() or usual(confined(actor, chosen) | {"use": Use.JOB}), chosen)

    @property
    def where(self) -> dict[str, str]:
        return confined(self.actor, self.chosen)

    def costs(self, *group_by: str, spread_idle: bool = False) -> selectors.Costs:
        return selectors.costs(*self.period, group_by, self.where, spread_idle=spread_idle)

    def is_on_record(self) -> bool:
        """Whether its costs go back to the period's start. If not, a total of the period is too low to compare with."""
        return _last_day(self.where, before=self.period.start + DAY) is not None

    def narrowed(self, **filters: str) -> "Scope":
        return replace(self, chosen={**self.chosen, **filters})

    def widened(self, group: str) -> "Scope":
        return replace(self, chosen={name: value for name, value in self.chosen.items() if name != group})

    def by_team(self) -> "Scope":
        """For a page that no other filter applies to."""
        return replace(self, chosen={name: value for name, value in self.chosen.items() if name == "team"})

    @property
    def team(self) -> Team | None:
        name = self.where.get("team")
        return self.actor.team or (get_object_or_404(Team, name=name) if name is not None else None)

    def during(self, period: Period) -> "Scope":
        return replace(self, period=period)

    def url(self, page: str, **more: Any) -> str:
        return address(path_of(page), {**self.period.query, **self.chosen, **more})


def _latest_days(where: Mapping[str, str]) -> Period:
    """The last 30 days or, if no job ran in them, the last month in which one did: imports are often of the past."""
    recent = periods.recent(timezone.localdate())
    last = _last_day(where, before=recent.end)
    return periods.month(last) if last and last < recent.start else recent


def latest_month(where: Mapping[str, str]) -> Period:
    """Last month, if it had such costs. Otherwise the latest month that had, which may be this one."""
    today = timezone.localdate()
    last_month = periods.month(month_of(today) - DAY)
    last = _last_day(where, before=last_month.end)
    return last_month if last and last >= last_month.start else periods.month(_last_day(where, date.max) or today)


def _last_day(where: Mapping[str, str], before: date) -> date | None:
    matching = {name: where[name] for name in where if name != "job"}
    return DayTotal.objects.filter(day__lt=before, **matching).order_by("day").values_list("day", flat=True).last()
