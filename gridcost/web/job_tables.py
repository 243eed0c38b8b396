"""The table of jobs, which sorts by its indexes however many there are."""

from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse

from gridcost.accounts.models import Team
from gridcost.chains import Chain
from gridcost.jobs.models import Job
from gridcost.ledger.figures import Totals
from gridcost.web.columns import Badge, Cost, Duration, Moment, Text
from gridcost.web.cost_tables import quantity_columns
from gridcost.web.tables import Table

LATEST_FIRST = ("-start", "-pk")


def total_of(job: Job) -> Totals | None:
    """None until something is posted for it."""
    return job.total.figures if hasattr(job, "total") else None


def jobs_table(jobs: QuerySet[Job], team: str = "", **options: Any) -> Table:
    """Give `team` if they are all one team's."""

    def url(job: Job) -> str:
        return reverse("job", args=[job.name])

    columns = [
        Text("Job", "name", url, order="name"),
        Text("Team", lambda job: job.team and job.team.name, order="team"),
        *(Text(name.capitalize(), name, on_page=False) for name in ("project", "user", "precision")),
        Text("Workload", "workload", order="workload"),
        Badge("State", "state", order="state"),
        Moment("Started", "start", order="start"),
        Duration("Took", lambda job: job.start and job.end and (job.end - job.start).total_seconds()),
        *quantity_columns(total_of, ["chip_hours"]),
        Cost("Cost", total_of, url, order="total__amount"),
    ]
    jobs = jobs.select_related("total").order_by(*LATEST_FIRST)
    return Table("jobs", columns, jobs, sort=partial(_sorted, jobs, team), **options)


def _sorted(jobs: QuerySet[Job], team: str, order: str) -> Chain[Job]:
    """Jobs without the value come last. No index has them there both ways, so they are a part of their own."""
    sign, field = order[: order.startswith("-")], order.removeprefix("-")
    if field == "team":
        teams = Team.objects.filter(**{"name": team} if team else {}).order_by(f"{sign}name")
        return Chain([jobs.filter(team=each) for each in (*teams, None)])
    if field == "total__amount":
        priced = {"total__team": team} if team else {"total__isnull": False}
        return Chain([jobs.filter(**priced).order_by(order, f"{sign}pk"), jobs.exclude(**priced)])
    if field == "start":
        return Chain([jobs.exclude(start=None).order_by(order, f"{sign}pk"), jobs.filter(start=None)])
    ordered = jobs.order_by(order, f"{sign}start", f"{sign}pk")
    return Chain([ordered.exclude(workload=""), jobs.filter(workload="")] if field == "workload" else [ordered])
