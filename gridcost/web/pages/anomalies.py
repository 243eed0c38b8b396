"""Days of unusual spending."""

from django.http import HttpRequest, HttpResponseBase
from django.urls import path, reverse

from gridcost.accounts.roles import Permission
from gridcost.analytics.anomalies import anomalies
from gridcost.analytics.models import Anomaly
from gridcost.analytics.spikes import MINIMUM_DAYS
from gridcost.clock import DAY
from gridcost.ledger.figures import Use
from gridcost.web.access import requires
from gridcost.web.columns import Day, Money, Ratio, Text
from gridcost.web.downloads import render_page
from gridcost.web.navigation import Link, Section
from gridcost.web.periods import Period
from gridcost.web.scope import Scope
from gridcost.web.tables import Table


@requires(Permission.READ)
def unusual_days(request: HttpRequest) -> HttpResponseBase:
    scope = Scope.of(request).by_team()

    def that_day(row: Anomaly) -> Scope:
        return scope.during(Period(row.day, row.day + DAY)).narrowed(team=row.team, use=Use.JOB)

    columns = [
        Day("Day", "day"),
        Text("Team", "team"),
        Money("Spent", "amount", lambda row: that_day(row).url("costs", by="job")),
        Money("Usual day", "usual"),
        Ratio("Rise", lambda row: row.amount / row.usual),
        Text("Job that rose most", "job", lambda row: reverse("job", args=[row.job])),
        Text("Chiefly in", "component"),
        Money("Its cost that day", "job_amount", lambda row: that_day(row).narrowed(job=row.job).url("entries")),
    ]
    empty = f"Nothing unusual in this period. A team is watched once it has spent on {MINIMUM_DAYS} days in four weeks."
    table = Table("anomalies", columns, anomalies(*scope.period, scope.where.get("team")), empty=empty)
    return render_page(request, "policy/anomalies.html", {"scope": scope, "anomalies": table})


urlpatterns = [path("anomalies", unusual_days, name="anomalies")]
NAVIGATION = [Link("Anomalies", "anomalies", Section.CONTROL, order=40)]
