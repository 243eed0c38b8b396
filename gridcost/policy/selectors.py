"""Where budgets stand."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime
from zoneinfo import ZoneInfo

from gridcost.accounts.models import Organisation
from gridcost.analytics.anomalies import untypical_days
from gridcost.analytics.forecasts import HISTORY, forecast, history_of
from gridcost.clock import DAY, day_of, midnight
from gridcost.jobs.models import Job
from gridcost.ledger.figures import Totals
from gridcost.money import MICROS
from gridcost.policy.models import Budget, Mode, Override, Unit
from gridcost.policy.periods import Period, period_nearest, periods_between
from gridcost.policy.rules import KWH, Scope, Standing
from gridcost.policy.spending import Spending, spending_read
from gridcost.storage import snapshot


@snapshot()
def standings(now: datetime, until: datetime | None = None) -> list[Standing]:
    """Every budget in force, in each of its periods from `now` to `until`."""
    return standings_in(_periods_reached(now, until or now), now)


@snapshot()
def standings_on(day: date, now: datetime, name: str | None = None, team: str = "") -> list[Standing]:
    """Each budget, or each of one team's, once: in the period of `day` or, if it is not in force then, its nearest."""
    periods = (period_nearest(versions, day) for versions in _versions(name))
    return standings_in([period for period in periods if team in ("", period.version.scope.team)], now)


@snapshot()
def standings_shared(now: datetime) -> list[Standing]:
    """The enforced budgets in force that are no one team's."""
    reached = _periods_reached(now, now)
    return standings_in([p for p in reached if p.version.mode == Mode.ENFORCE and not p.version.scope.team], now)


def standings_enforced(payers: Collection[Scope], now: datetime, until: datetime) -> list[Standing]:
    """Only the enforced budgets above these teams and projects, which are quicker to read than all."""
    enforced = (period for period in _periods_reached(now, until) if period.version.mode == Mode.ENFORCE)
    return standings_in([p for p in enforced if any(p.version.scope.covers(*payer) for payer in payers)], now)


def payer_of(job: Job) -> Scope:
    return Scope(job.team.name if job.team else "", job.project)


def standings_in(periods: Sequence[Period], now: datetime) -> list[Standing]:
    """A standing for each period. Its budget need not have been saved."""
    if not periods:
        return []
    organisation = Organisation.current()
    recently = day_of(now, organisation.zone) - HISTORY
    latest_first = sorted(periods, key=lambda period: period.start, reverse=True)
    since = {period.version.scope: min(recently, period.start) for period in latest_first}
    start, spending = min(since.values()), spending_read(since, now)
    overrides, untypical = (
        list(Override.objects.filter(expires_at__gte=min(now, midnight(start, organisation.zone)))),
        untypical_days(recently),
    )
    found = (_with_spending(_terms(period, overrides, organisation, now), spending) for period in periods)
    return [_with_forecast(standing, untypical, now, organisation.zone) for standing in found]


def in_unit(figures: Totals, unit: str) -> int:
    return round(figures.kwh * MICROS) if unit == KWH else figures.amount


def _versions(name: str | None = None) -> Iterable[list[Budget]]:
    budgets = Budget.objects.select_related("team").order_by("name")
    by_name = defaultdict(list)
    for budget in budgets if name is None else budgets.filter(name=name):
        by_name[budget.name].append(budget)
    return by_name.values()


def _periods_reached(now: datetime, until: datetime) -> list[Period]:
    zone = Organisation.current().zone
    first, last = day_of(now, zone), day_of(max(now, until), zone)
    return [period for versions in _versions() for period in periods_between(versions, first, last)]


def _terms(period: Period, overrides: Iterable[Override], organisation: Organisation, now: datetime) -> Standing:
    budget, start, end = period
    opens, closes = (midnight(day, organisation.zone) for day in (max(start, budget.start or start), end))
    granted = (each for each in overrides if each.budget_id == budget.pk and opens <= each.granted_at < closes)
    # One that lasted to the period's end stays part of that period's amount.
    extra = sum(each.amount for each in granted if each.expires_at > now or each.expires_at >= closes)
    return Standing(
        budget_id=budget.pk,
        name=budget.name,
        scope=budget.scope,
        unit=KWH if budget.unit == Unit.KWH else organisation.currency,
        enforced=budget.mode == Mode.ENFORCE,
        start=start,
        end=end,
        opens=opens,
        closes=closes,
        amount=budget.amount + extra,
        overrides=extra,
        period=budget.period,
        warn_percent=budget.warn_percent,
    )


def _with_spending(standing: Standing, spending: Spending) -> Standing:
    daily = spending.daily[standing.scope]
    usage, by_day = daily.total(standing.start, standing.end), daily.by_day(standing.unit)
    holds = (hold for hold in spending.holds[standing.scope] if standing.meets(hold.start, hold.until))
    held = sum(hold.worst.in_unit(standing.unit) for hold in holds)
    return replace(standing, spent=in_unit(usage, standing.unit), held=held, usage=usage, daily=by_day)


def _with_forecast(standing: Standing, untypical: Collection[date], now: datetime, zone: ZoneInfo) -> Standing:
    today = day_of(now, zone)
    if standing.start > today:
        return standing
    since = min(standing.start, today - HISTORY)
    history = history_of({day: used for day, used in standing.daily.items() if day >= since}, today, untypical)
    tonight = midnight(today + DAY, zone)
    today_left = (tonight - now) / (tonight - midnight(today, zone))
    return replace(standing, forecast=forecast(history, standing.spent, today, today_left, standing.end))
