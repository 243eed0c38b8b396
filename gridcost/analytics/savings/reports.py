"""Savings take a look at every job, so they are worked out now and then, and stored with the time."""

import time
from collections import Counter
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from django.db.models import F, QuerySet, Sum
from django.utils import timezone

from gridcost.accounts.models import Organisation, Team
from gridcost.analytics import summaries
from gridcost.analytics.models import Saving, SavingsReport, SyncCount
from gridcost.analytics.results import Runs
from gridcost.analytics.savings import savings
from gridcost.analytics.savings.findings import headlines
from gridcost.analytics.savings.work import jobs_judged
from gridcost.analytics.savings.yardsticks import LOOK_BACK
from gridcost.clock import DAY, LONGEST_MONTH, day_of, midnight
from gridcost.errors import Refused
from gridcost.storage import copy_in, locked, snapshot

RECENT = 30 * DAY
LISTED = 10_000  # The largest findings. Totals are over all of them.
AT_ONCE = 20_000  # A reader waits for up to this many jobs, judged or compared with. More are left to the worker.
MOST_JUDGED = 1_000_000  # Every finding is in memory while they are ranked.
_FRESH, _RENEWED_AFTER = timedelta(hours=1), timedelta(minutes=50)
_REST_PER_TAKEN = 30  # So that the worker of a large grid is not always at it.
_COPIED = [field.attname for field in Saving._meta.concrete_fields if field.name not in ("id", "report", "headline")]


def savings_report(start: date, end: date, team: Team | None, now: datetime, zone: ZoneInfo) -> SavingsReport | None:
    """The latest one, or None while the first is still being worked out."""
    report = _latest(start, end, team)
    if report and is_current(report, now):
        return report
    is_asked = _reports(start, end, team).filter(worked_out_at=None).exists()
    if report and is_asked:  # Counting the jobs again would only say the same.
        return report
    many = jobs_judged(midnight(start - LOOK_BACK, zone), midnight(end, zone), team, now)[AT_ONCE:].exists()
    if not (many or summaries.pending()):
        return _work_out(start, end, team, now, zone)
    if not is_asked:
        _ask(start, end, team, now, zone)
    return report


def is_current(report: SavingsReport, now: datetime, within: timedelta = _FRESH) -> bool:
    return (
        report.worked_out_at is not None and now < report.worked_out_at + within and report.syncs == SyncCount.current()
    )


def recent_savings(team: Team | None, now: datetime, zone: ZoneInfo) -> SavingsReport | None:
    """Of the last 30 days. The worker keeps these fresh."""
    return savings_report(*_recent(now, zone), team, now, zone)


def savings_on(job: str, day: date, team: Team | None) -> list[Saving]:
    """What the latest stored report that covers `day` found about a job. Nothing is worked out for this."""
    reports = SavingsReport.objects.filter(start__lte=day, end__gt=day, team=team).exclude(worked_out_at=None)
    return list(Saving.objects.filter(report__in=reports.order_by("-pk")[:1], headline=False, job=job))


def reports_refresh(now: datetime) -> None:
    """Work out those that were asked for, and the recent ones that are due. Drop those that nobody will read."""
    with locked("savings", wait=False) as held:
        if not held or summaries.pending():
            return
        zone, began = Organisation.current().zone, timezone.now()
        asked = SavingsReport.objects.filter(worked_out_at=None).select_related("team").order_by("pk")
        wanted = [(each.start, each.end, each.team) for each in asked]
        wanted += [(*_recent(now, zone), team) for team in (None, *Team.objects.all())]
        for key in dict.fromkeys(wanted):
            report = _latest(*key)
            resting = report and report.rests_until and now < report.rests_until
            if not (report and (resting or is_current(report, now, _RENEWED_AFTER))):
                report = _work_out(*key, now + (timezone.now() - began), zone)
            if not resting:
                _reports(*key).exclude(pk=report.pk).delete()
        SavingsReport.objects.filter(worked_out_at__lt=now - DAY, rests_until__lt=now).delete()


def reports_expire() -> None:
    """So that whoever has just imported something is not shown savings from before it."""
    if not SyncCount.objects.update(count=F("count") + 1):
        SyncCount.objects.update_or_create(id=1, defaults={"count": 1})


def _ask(start: date, end: date, team: Team | None, now: datetime, zone: ZoneInfo) -> None:
    if end - start > LONGEST_MONTH and _are_too_many(start, end, team, now, zone):
        raise Refused(
            f"Savings are worked out for a month, or for up to {MOST_JUDGED:,} jobs. Choose a shorter period."
        )
    SavingsReport.objects.create(start=start, end=end, team=team)


def _are_too_many(start: date, end: date, team: Team | None, now: datetime, zone: ZoneInfo) -> bool:
    """The runs that have a summary are only some of the jobs, but are far quicker to count."""
    summarised = Runs(team=team, period=(start, end)).totals().aggregate(runs=Sum("runs", default=0))["runs"]
    jobs = jobs_judged(midnight(start, zone), midnight(end, zone), team, now)
    return summarised > MOST_JUDGED or jobs[MOST_JUDGED:].exists()


def _reports(start: date, end: date, team: Team | None) -> QuerySet[SavingsReport]:
    return SavingsReport.objects.filter(start=start, end=end, team=team).order_by("pk")


def _latest(start: date, end: date, team: Team | None) -> SavingsReport | None:
    return _reports(start, end, team).exclude(worked_out_at=None).last()


def _recent(now: datetime, zone: ZoneInfo) -> tuple[date, date]:
    end = day_of(now, zone) + DAY
    return end - RECENT, end


@snapshot()
def _work_out(start: date, end: date, team: Team | None, now: datetime, zone: ZoneInfo) -> SavingsReport:
    began, syncs = time.monotonic(), SyncCount.current()
    sharing = Team.objects.count() if team else 1  # All the teams' reports together have the time of one.
    found = savings(start, end, team, now, zone)
    by_kind: Counter[str] = Counter()
    for each in found:
        by_kind[each.kind] += each.counted
    report = SavingsReport.objects.create(
        start=start,
        end=end,
        team=team,
        worked_out_at=now,
        syncs=syncs,
        rests_until=now + timedelta(seconds=time.monotonic() - began) * _REST_PER_TAKEN * sharing,
        found=len(found),
        total=by_kind.total(),
        cash=sum(each.counted_cash for each in found),
        assumed=sum(each.counted for each in found if not each.measured),
        by_kind=+by_kind,
    )
    for headline, findings in ((False, found), (True, headlines(found))):
        fields = ({name: getattr(each, name) for name in _COPIED} for each in findings[:LISTED])
        copy_in([Saving(report=report, headline=headline, **each) for each in fields])
    return report
