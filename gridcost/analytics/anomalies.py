"""Days on which a team spent far more than it usually does, and the job behind each."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import date

from django.db.models import Max, Sum

from gridcost.analytics.forecasts import HISTORY
from gridcost.analytics.models import Anomaly
from gridcost.analytics.spikes import Spike, spikes
from gridcost.clock import DAY, days, month_of, next_month
from gridcost.ledger.figures import Use
from gridcost.ledger.models import Adjustment, ClosedMonth, DayTotal, Entry
from gridcost.ledger.selectors import costs
from gridcost.storage import snapshot


def anomalies(start: date, end: date, team: str | None = None) -> list[Anomaly]:
    """The latest first."""
    found = Anomaly.objects.filter(day__gte=start, day__lt=end).order_by("-day", "-amount")
    return list(found if team is None else found.filter(team=team))


@snapshot()
def anomalies_refresh(priced: Collection[date]) -> None:
    """Judge again the days that were priced, and those whose history they are in."""
    # A day of a closed month is corrected on the first open day, which is then no longer judged.
    closed = ClosedMonth.objects.filter(month__gte=month_of(min(priced))).values_list("month", flat=True)
    start, end = min(priced), max([*priced, *map(next_month, closed)]) + HISTORY + DAY
    stored = {(each.team, each.day): each for each in anomalies(start, end)}
    found = []
    for team, amounts in _daily(start - HISTORY, end).items():
        for spike in spikes(amounts, start):
            # Finding the job reads two days' entries, so it is done only if those may have changed.
            known = stored.get((team, spike.day))
            if not known or known.ordinary_day != spike.ordinary_day or {spike.day, spike.ordinary_day} & {*priced}:
                known = _explained(team, spike)
            known.usual = spike.usual
            found.append(known)
    if stored:
        Anomaly.objects.filter(day__gte=start, day__lt=end).delete()
    Anomaly.objects.bulk_create(found)


def untypical_days(start: date) -> set[date]:
    """The days that also carry corrections or adjustments, and so say little of the days to come."""
    last = DayTotal.objects.aggregate(last=Max("day"))["last"] or start
    adjusted = Adjustment.objects.filter(day__gte=start).values_list("day", flat=True)
    return _corrected_days(start, last + DAY) | set(adjusted)


def _daily(start: date, end: date) -> dict[str, dict[date, int]]:
    """What each team's jobs cost, on the days that carry no corrections."""
    rows = costs(start, end, ["team", "day"], {"use": Use.JOB}).rows
    corrected = _corrected_days(start, end) if rows else set()
    daily: dict[str, dict[date, int]] = defaultdict(dict)
    for keys, figures in rows:
        if keys["day"] not in corrected:
            daily[keys["team"]][keys["day"]] = figures.amount
    return daily


def _corrected_days(start: date, end: date) -> set[date]:
    """A correction is posted on the first day of a month, so only those days are looked at."""
    corrections = Entry.objects.filter(
        corrects__isnull=False, day__in=[day for day in days(start, end) if day.day == 1]
    )
    return set(corrections.values_list("day", flat=True).distinct())


def _explained(team: str, spike: Spike) -> Anomaly:
    entries = Entry.objects.filter(day__in=[spike.day, spike.ordinary_day], team=team, use=Use.JOB)
    rises: dict[str, Counter[str]] = defaultdict(Counter)
    on_the_day: Counter[str] = Counter()
    for day, job, component, amount in entries.values_list("day", "job", "component").annotate(Sum("amount")):
        rises[job][component] += amount if day == spike.day else -amount
        on_the_day[job] += amount if day == spike.day else 0
    job = max(sorted(rises), key=lambda name: rises[name].total())
    component = rises[job].most_common(1)[0][0]
    return Anomaly(**spike._asdict(), team=team, job=job, job_amount=on_the_day[job], component=component)
