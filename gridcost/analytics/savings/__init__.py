"""What a period's work could have been had for less, ranked in money."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

from gridcost.accounts.models import Team
from gridcost.analytics.savings import capacity, egress, off_peak, training
from gridcost.analytics.savings.findings import Finding, ranked
from gridcost.analytics.savings.work import jobs_judged, paid_of
from gridcost.analytics.savings.yardsticks import comparable_runs, usual_egress, yardsticks
from gridcost.clock import midnight


def savings(start: date, end: date, team: Team | None, now: datetime, zone: ZoneInfo) -> list[Finding]:
    """With a `team`, only its jobs are judged, and only against its own. Capacity belongs to no team."""
    jobs, runs = jobs_judged(midnight(start, zone), midnight(end, zone), team, now), comparable_runs(start, end, team)
    slack = training.slack_jobs(jobs)
    known, usual = yardsticks(runs, slack.keys()), usual_egress(runs)
    found = [] if team else list(capacity.findings(start, end, now, zone))
    for judged in paid_of(jobs):
        found += [*training.findings(judged, slack, known), *egress.findings(judged, usual), *off_peak.findings(judged)]
    return ranked(found)
