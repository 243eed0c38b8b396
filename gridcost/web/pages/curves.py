"""One workload's cost per epoch: against utilisation, chip count, power limit and time."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, pairwise

from django.http import HttpRequest, HttpResponseBase
from django.urls import path
from django.utils import timezone

from gridcost.accounts.models import Team
from gridcost.accounts.roles import Permission
from gridcost.analytics import curves as analytics
from gridcost.analytics import results, summaries
from gridcost.analytics.curves import BreakEven, Point
from gridcost.analytics.speeds import LATEST_RUNS, RUNS, Speed, speeds_of, workloads
from gridcost.analytics.wording import spelt_as
from gridcost.ledger.offers import Offer, offers
from gridcost.storage import snapshot
from gridcost.web.access import actor_of, requires
from gridcost.web.addresses import chosen
from gridcost.web.colours import SERIES_COLOURS
from gridcost.web.context import organisation_of
from gridcost.web.curves import charts, tables
from gridcost.web.curves.labels import offer_label, setting_label
from gridcost.web.downloads import render_page
from gridcost.web.forms import workload_form
from gridcost.web.navigation import Link, Section

TABS = {"utilisation": "Buy or rent", "chips": "Chip count", "power_limit": "Power limit", "time": "Cost and time"}


@requires(Permission.READ)
@snapshot()
def curves(request: HttpRequest) -> HttpResponseBase:
    team = actor_of(request).team
    if not (known := workloads(team)):
        return render_page(request, "procurement/curves.html", {})
    workload = spelt_as(request.GET.get("workload", ""), known) or _first_own(team) or known[0]
    by = chosen(request, "by", list(TABS))
    speeds = speeds_of(workload, team)
    models = {speed.model for speed in speeds}
    offered = offers(timezone.now(), models)
    context = {
        "form": workload_form(workload, known, by=by),
        "workload": workload,
        "by": by,
        "latest_runs": LATEST_RUNS,
        "summarising": summaries.pending(),
        "tabs": TABS,
        "has_speeds": bool(speeds),
        "has_runs": any(speed.source == RUNS for speed in speeds),
        "unpriced": [offer.name for offer in offered if offer.place.model in models and not offer.priced],
        "not_offered": sorted(models - {offer.place.model for offer in offered}),
    }
    return render_page(
        request, "procurement/curves.html", context | _VIEWS[by](speeds, offered, organisation_of(request).currency)
    )


def _first_own(team: Team | None) -> str:
    """Measurements are shared, so the first of all that a team can see may be another's."""
    return min(results.workloads(team), default="") if team else ""


def _by_utilisation(speeds: Sequence[Speed], offered: Sequence[Offer], currency: str) -> dict[str, object]:
    if not (points := analytics.by_utilisation(speeds, offered)):
        return {}
    cheapest = analytics.cheapest_by_utilisation(points)
    marked = [BreakEven(share, above, below) for (_, below), (share, above) in pairwise(cheapest)]
    charted = list(dict.fromkeys([*(point for _, point in reversed(cheapest)), *points]))[:SERIES_COLOURS]
    return {
        "cheapest": [(share, offer_label(point)) for share, point in cheapest],
        "lacking_watts": [offer_label(point) for point in points if point.lacks_watts],
        "chart": charts.utilisation_chart(charted, marked, currency),
        "points": tables.utilisation_table(points),
        "break_evens": tables.break_evens_table(analytics.break_evens(points)),
        "arithmetic": tables.arithmetic_table(points),
    }


def _by_chips(speeds: Sequence[Speed], offered: Sequence[Offer], currency: str) -> dict[str, object]:
    if not (lines := analytics.by_chips(speeds, offered)):
        return {}
    drawn = _named([line for line in lines if line[0].offer and line[1:]], chips=False, batch=False)
    return {
        "chart": drawn and charts.chips_chart(drawn, currency),
        "points": tables.points_table("curves", list(chain(*lines))),
    }


def _by_power_limit(speeds: Sequence[Speed], offered: Sequence[Offer], currency: str) -> dict[str, object]:
    """Of a sweep's many lines, it draws those on which the least cost and the least energy lie."""
    if not (lines := analytics.by_power_limit(speeds, offered)):
        return {}
    line_of = {point: line for line in lines for point in line}
    cheapest, leanest = analytics.least_cost(line_of), analytics.least_energy(line_of)
    by_cost, by_energy = (_named([line_of[point] for point in best], limit=False) for best in (cheapest, leanest))
    colours = charts.shared_colours([*by_cost, *by_energy])
    by_price = sorted(line_of, key=lambda point: (point.cost() is None, point.cost()))
    return {
        "cheapest_point": cheapest and _told(cheapest[0]),
        "leanest_point": leanest and _told(leanest[0]),
        "chart": cheapest and charts.power_cost_chart(by_cost, colours, currency),
        "energy_chart": leanest and charts.power_energy_chart(by_energy, colours, currency),
        "points": tables.points_table("curves", list(dict.fromkeys([*cheapest, *leanest, *by_price]))),
    }


def _by_time(speeds: Sequence[Speed], offered: Sequence[Offer], currency: str) -> dict[str, object]:
    points = analytics.points_of(speeds, offered)
    if not (frontier := analytics.frontier(points)):
        return {}
    clouds = defaultdict(list)
    for point in (rows := list(dict.fromkeys([*frontier, *(point for point in points if point.offer)]))):
        clouds[offer_label(point)].append(point)
    return {
        "quickest_point": _told(frontier[0]),
        "cheapest_point": _told(frontier[-1]),
        "chart": charts.frontier_chart(list(clouds.items()), frontier, currency),
        "points": tables.points_table("curves", rows, set(frontier).__contains__),
    }


def _named(lines: Sequence[Sequence[Point]], **shown: bool) -> list[charts.Line]:
    names = (" · ".join(filter(None, [offer_label(line[0]), setting_label(line[0], **shown)])) for line in lines)
    return list(zip(names, lines, strict=True))[:SERIES_COLOURS]


def _told(point: Point) -> dict[str, object]:
    return {"name": offer_label(point), "setting": setting_label(point), "cost": point.cost(), "speed": point.speed}


_VIEWS = {"utilisation": _by_utilisation, "chips": _by_chips, "power_limit": _by_power_limit, "time": _by_time}
urlpatterns = [path("curves", curves, name="curves")]
NAVIGATION = [Link("Curves", "curves", Section.SPEND, order=28)]
