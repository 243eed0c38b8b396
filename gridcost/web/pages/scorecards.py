"""Vendors and hardware, compared on one workload."""

from collections.abc import Sequence
from operator import attrgetter

from django.http import HttpRequest, HttpResponseBase
from django.urls import path

from gridcost.accounts.roles import Permission
from gridcost.analytics import results, summaries
from gridcost.analytics.scorecards import FIGURES, IN_MONEY, Score, Scorecard
from gridcost.analytics.wording import spelt_as
from gridcost.storage import snapshot
from gridcost.web import scorecard_tables as tables
from gridcost.web.access import actor_of, requires
from gridcost.web.addresses import with_query
from gridcost.web.charts import Chart, ranking_chart
from gridcost.web.colours import vendor_colours
from gridcost.web.context import organisation_of
from gridcost.web.downloads import render_page
from gridcost.web.forms import workload_form
from gridcost.web.job_tables import jobs_table
from gridcost.web.navigation import Link, Section
from gridcost.web.scope import jobs_of
from gridcost.web.scorecard_tables import label_of

CHARTED = 12


@requires(Permission.READ)
@snapshot()
def scorecards(request: HttpRequest) -> HttpResponseBase:
    def link(score: Score) -> str:
        return with_query(request, {"setup": label_of(score), "jobs-page": None}) + "#runs"

    actor, currency = actor_of(request), organisation_of(request).currency
    if not (workloads := results.workloads(actor.team)):
        return render_page(request, "procurement/scorecards.html", {"summarising": summaries.pending()})
    workload = spelt_as(request.GET.get("workload", ""), workloads) or workloads[0]
    scores = Scorecard(results.Runs(workload, actor.team)).scores()
    picked = next((score for score in scores if label_of(score) == request.GET.get("setup")), None)
    runs = jobs_of(actor).filter(workload=workload)
    ranked = [_ranked(scores, name) for name in IN_MONEY]
    winners = [found[0] for found in ranked if found]
    context = {
        "form": workload_form(workload, workloads),
        "workload": workload,
        "summarising": summaries.pending(),
        "charts": [
            _chart(name, found, scores, currency) for name, found in zip(IN_MONEY, ranked, strict=True) if found[1:]
        ],
        "winners": [label_of(score) for score in winners] if winners[1:] and winners[0] is not winners[1] else None,
        "scores": tables.cost_table(scores, picked, link, currency),
        "speed": scores and tables.speed_table(scores, link, currency),
        "reliability": scores and tables.reliability_table(scores, link, currency),
        "picked": picked and label_of(picked),
        "runs": jobs_table(runs.filter(summary__cohort__in=picked.cohorts) if picked else runs, page_size=10),
    }
    return render_page(request, "procurement/scorecards.html", context)


def _ranked(scores: Sequence[Score], name: str) -> list[Score]:
    return sorted((score for score in scores if getattr(score, name) is not None), key=attrgetter(name))


def _chart(name: str, ranked: Sequence[Score], scores: Sequence[Score], currency: str) -> Chart:
    colours = vendor_colours([score.setup.vendor for score in scores])
    alike = len({label_of(score, vendor=False) for score in ranked}) < len(ranked)
    bars = [
        (label_of(s, vendor=alike), colours.get(s.setup.vendor, "other"), getattr(s, name)) for s in ranked[:CHARTED]
    ]
    return ranking_chart(FIGURES[name], bars, currency)


urlpatterns = [path("scorecards", scorecards, name="scorecards")]
NAVIGATION = [Link("Scorecards", "scorecards", Section.SPEND, order=30)]
