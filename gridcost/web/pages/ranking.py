"""Vendors ranked by figures that the reader weighs."""

from django import forms
from django.http import HttpRequest, HttpResponseBase
from django.urls import path, reverse

from gridcost.accounts.roles import Permission
from gridcost.analytics import summaries
from gridcost.analytics.ranking import DEFAULT_WEIGHTS, MOST_WEIGHT, WEIGHED, ranking, vendors_of
from gridcost.analytics.results import Runs
from gridcost.analytics.scorecards import Score, Scorecard
from gridcost.analytics.wording import spelt_as
from gridcost.storage import snapshot
from gridcost.web.access import actor_of, requires
from gridcost.web.addresses import address
from gridcost.web.context import organisation_of
from gridcost.web.downloads import render_page
from gridcost.web.scorecard_tables import entries_table, standings_table


class WeightsForm(forms.Form):
    """It lives in the address, so that a ranking can be shared. A weight that the address lacks has its default."""

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(DEFAULT_WEIGHTS | request.GET.dict())
        for name, title in WEIGHED.items():
            self.fields[name] = forms.FloatField(label=title, min_value=0, max_value=MOST_WEIGHT, required=False)


@requires(Permission.READ)
@snapshot()
def vendor_ranking(request: HttpRequest) -> HttpResponseBase:
    actor, form = actor_of(request), WeightsForm(request)
    card = Scorecard(Runs(team=actor.team))
    known = vendors_of(card.results)
    vendors = [vendor for name in request.GET.getlist("vendor") if (vendor := spelt_as(name, known))]
    context: dict[str, object] = {"form": form, "known": known, "vendors": vendors, "summarising": summaries.pending()}
    if form.is_valid():
        found = ranking(card, vendors, form.cleaned_data)
        context |= {
            "ranking": found,
            "vendors": vendors or [standing.vendor for standing in found.standings],
            "not_counted": [WEIGHED[name] for name in found.not_counted],
            "standings": standings_table(found.standings),
            "entries": entries_table(found.standings, _scorecard, organisation_of(request).currency),
        }
    return render_page(request, "procurement/ranking.html", context)


def _scorecard(score: Score) -> str:
    return address(reverse("scorecards"), {"workload": score.setup.workload})


urlpatterns = [path("scorecards/ranking", vendor_ranking, name="ranking")]
