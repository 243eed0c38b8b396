"""Where a saving's evidence is."""

from django.urls import reverse

from gridcost.analytics.models import Saving
from gridcost.web.addresses import address
from gridcost.web.periods import Period


def evidence_url(saving: Saving, period: Period) -> str:
    if saving.job:
        return reverse("job", args=[saving.job])
    if saving.theme:
        team = saving.team if saving.report.team_id else None
        theme = {"kind": saving.kind, "of": saving.team, "on": saving.theme}
        return address(reverse("savings"), {**period.query, "team": team, **theme})
    return address(reverse("entries"), {**period.query, **saving.entries})


def comparison_url(saving: Saving) -> str | None:
    return address(reverse("scorecards"), {"workload": saving.workload}) if saving.workload else None
