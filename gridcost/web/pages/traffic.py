"""Egress: what it cost, where it went and who sent it; and against it, all that hosts sent."""

from collections.abc import Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from django.http import HttpRequest, HttpResponseBase
from django.urls import path

from gridcost.accounts.roles import Permission
from gridcost.clock import DAY
from gridcost.ledger.dearest import dearest_jobs
from gridcost.ledger.figures import DUST, Totals
from gridcost.ledger.model.egress import GIB
from gridcost.ledger.selectors import CostRow, costs_by_job
from gridcost.plant import selectors
from gridcost.plant.layout import Layout, Place
from gridcost.web.access import actor_of, requires
from gridcost.web.addresses import chosen
from gridcost.web.columns import Cost, Day, Keyed, Money, Number, Ratio, Share, Text
from gridcost.web.context import organisation_of
from gridcost.web.downloads import render_page
from gridcost.web.monitoring.egress import UNNAMED, EgressSpike, colours_of, egress_chart, ranked, spikes_of
from gridcost.web.monitoring.windows import is_pending
from gridcost.web.navigation import Link, Section
from gridcost.web.periods import Period
from gridcost.web.scope import Scope
from gridcost.web.tables import Table

_JOBS = 8
_HOST_DAYS = 31  # Hosts are ranked over no more than this, back from the period's end.


class SiteTraffic(NamedTuple):
    site: str
    sent_gib: float | None
    egress: Totals | None

    @property
    def billed_share(self) -> float | None:
        """Above one, egress is known from hosts whose interfaces are not watched."""
        return self.egress.egress_gib / self.sent_gib if self.egress and self.sent_gib else None


@requires(Permission.READ_ALL)
def traffic(request: HttpRequest) -> HttpResponseBase:
    asked = Scope.of(request)
    scope = Scope(actor_of(request), asked.period, {k: v for k, v in asked.chosen.items() if k in ("team", "site")})
    groups = {group: ranked(scope, group) for group in UNNAMED}
    by, total = chosen(request, "by", [*groups]), Totals.of(figures for _, figures in groups["site"])
    unit = chosen(request, "unit", ["cost", "gib"] if total.amount else ["gib"])
    colours, unusual = colours_of(groups[by]), spikes_of(scope)
    # Interfaces know nothing of teams.
    sent = {} if scope.chosen else selectors.sent_bytes(*scope.period)
    host_period = Period(max(scope.period.start, scope.period.end - _HOST_DAYS * DAY), scope.period.end)
    context = {
        "scope": scope,
        "is_pending": is_pending(scope.period),
        "total": total if groups["site"] else None,
        "all_spend": scope.costs().total,
        "per_gib": round(total.amount / priced_gib)
        if (priced_gib := total.egress_gib - total.unpriced_gib) > DUST
        else None,
        "sent_gib": sum(sent.values()) / GIB if sent else None,
        "sent_since": selectors.first_day_sent(*scope.period) if sent else None,
        **{"groups": [*groups], "by": by, "unit": unit, "host_period": host_period},
        "chart": egress_chart(
            scope, by, colours, unusual, organisation_of(request).currency if unit == "cost" else None
        ),
        "spikes": _spikes(scope, unusual),
        "destinations": _breakdown(scope, "destination", groups, colours if by == "destination" else {}),
        "teams": _breakdown(scope, "team", groups, colours if by == "team" else {}),
        "jobs": _jobs(scope.narrowed(component="egress")),
        "sites": _sites(scope, sent, dict(groups["site"]), total),
        "hosts": _hosts(host_period) if sent else None,
    }
    return render_page(request, "telemetry/traffic.html", context)


def _breakdown(
    scope: Scope, group: str, groups: Mapping[str, Sequence[tuple[str, Totals]]], colours: Mapping[str, str]
) -> Table:
    total = ("", Totals.of(figures for _, figures in groups[group]))

    def url(page: str, row: tuple[str, Totals], **more: str) -> str | None:
        return scope.narrowed(team=row[0]).url(page, **more) if group == "team" and row is not total else None

    columns = [
        Keyed(
            group.capitalize(),
            lambda row: row[0] or UNNAMED[group],
            lambda row: url("traffic", row),
            colour=lambda row: colours.get(row[0], colours and "other"),
        ),
        Number("GiB", lambda row: row[1].egress_gib),
        Cost("Cost", itemgetter(1), lambda row: url("entries", row, component="egress")),
    ]
    return Table(f"{group}s", columns, groups[group], total, page_size=10)


def _spikes(scope: Scope, unusual: Sequence[EgressSpike]) -> Table:
    def jobs_url(spike: EgressSpike) -> str:
        return scope.during(Period(spike.day, spike.day + DAY)).url("costs", component="egress", by="job")

    columns = [
        Day("Day", "day", jobs_url),
        Text("Destination", lambda row: row.destination or UNNAMED["destination"]),
        Text("Mostly paid by", lambda row: row.team or UNNAMED["team"]),
        Number("GiB", "figures.egress_gib"),
        Money("Usual day", "usual"),
        Ratio("Times that", lambda row: row.figures.amount / row.usual),
        Cost("Cost", "figures", jobs_url),
    ]
    return Table("spikes", columns, unusual, page_size=5)


def _jobs(egress: Scope) -> Table:
    rows = dearest_jobs(*egress.period, egress.where, _JOBS + 1)

    def entries_url(row: CostRow) -> str:
        return egress.narrowed(job=row.keys["job"]).url("entries")

    columns = [
        Text("Job", lambda row: row.keys["job"], entries_url),
        Number("GiB", "figures.egress_gib"),
        Cost("Cost", "figures", entries_url),
    ]
    more = egress.url("costs", by="job")
    every = partial(costs_by_job, *egress.period, ["job"], egress.where)
    return Table("jobs", columns, rows, empty="None of it names a job.", page_size=_JOBS, more=more, unabridged=every)


def _sites(scope: Scope, sent: Mapping[str, float], billed: Mapping[str, Totals], egress: Totals) -> Table:
    total = SiteTraffic("", sum(sent.values()) / GIB if sent else None, egress)

    def entries_url(row: SiteTraffic) -> str:
        return (scope if row is total else scope.narrowed(site=row.site)).url("entries", component="egress")

    columns = [
        Text("Site", lambda row: row.site or UNNAMED["site"], lambda row: scope.narrowed(site=row.site).url("traffic")),
        Number("Sent, GiB", "sent_gib", on_page=bool(sent)),
        Number("Billed as egress, GiB", lambda row: row.egress and row.egress.egress_gib, entries_url),
        Share("Share billed", "billed_share", on_page=bool(sent)),
        Cost("Cost", "egress", entries_url),
    ]
    rows = [SiteTraffic(s, sent[s] / GIB if s in sent else None, billed.get(s)) for s in sorted({*sent, *billed})]
    return Table("sites", columns, rows, total if billed else None)


def _hosts(period: Period) -> Table:
    places, sent = Layout().places, selectors.hosts_sent_bytes(*period)
    rows = [(host, place.site, size / GIB) for host, size in sent.items() if (place := places.get(host, Place()))]
    columns = [Text("Host", itemgetter(0)), Text("Site", itemgetter(1)), Number("Sent, GiB", itemgetter(2))]
    return Table("hosts", columns, sorted(rows, key=itemgetter(2), reverse=True), page_size=10)


urlpatterns = [path("traffic", traffic, name="traffic")]
NAVIGATION = [Link("Egress", "traffic", Section.GRID, order=30)]
