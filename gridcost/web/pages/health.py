"""Data health."""

from collections import Counter

from django.http import HttpRequest, HttpResponseBase
from django.urls import path, reverse
from django.utils import timezone

from gridcost.accounts.roles import Permission
from gridcost.ledger.figures import Totals
from gridcost.web import periods
from gridcost.web.access import actor_of, requires
from gridcost.web.addresses import origin_of
from gridcost.web.charts import Chart
from gridcost.web.columns import Badge, Duration, Moment, Number, Prose, Share, Text
from gridcost.web.context import organisation_of
from gridcost.web.downloads import render_page
from gridcost.web.monitoring.charts import amounts_chart
from gridcost.web.monitoring.health import Health, Source, health_of, stalled_samples
from gridcost.web.navigation import Link, Section
from gridcost.web.periods import Period
from gridcost.web.scope import PeriodForm, Scope
from gridcost.web.tables import Table

_SOURCE = Text("Source", "source")
_GAPS = [_SOURCE, Moment("From", "start"), Moment("To", "end"), Duration("Length", "seconds")]
_SET_ASIDE = [_SOURCE, Prose("Reason", lambda row: row.explanation.capitalize()), Number("Readings", "samples")]
_HOSTS = [
    Text("Host", "name", order="name"),
    Text("Hardware", lambda host: f"{host.chips} × {host.model or 'unknown'}" if host.chips else None, order="model"),
    Moment("Last reading", "last_reading", order="last_reading"),
]


@requires(Permission.READ_ALL)
def data_health(request: HttpRequest) -> HttpResponseBase:
    actor = actor_of(request)
    period = PeriodForm(request.GET).period() or periods.recent(timezone.localdate())
    health = health_of(period, organisation_of(request).zone)
    gaps = sorted((gap for source in health.sources for gap in source.gaps), key=lambda gap: gap.end, reverse=True)
    set_aside = sorted((each for source in health.sources for each in source.set_aside), key=lambda row: -row.samples)
    scope = Scope(actor, period, {})
    context = {
        "scope": scope,
        "health": health,
        "origin": origin_of(request),
        "is_stalled": stalled_samples(health.backlog, timezone.now()),
        "states": Counter(source.state for source in health.sources),
        "set_aside_count": sum(each.samples for each in set_aside),
        "chart": _chart(health, period),
        "sources": _sources(health, may_administer=actor.can(Permission.ADMINISTER)),
        "pools": _pools(scope),
        "gaps": Table("gaps", _GAPS, gaps, page_size=10),
        "set_aside": Table("set-aside", _SET_ASIDE, set_aside, page_size=10),
        "unpriced_count": health.unpriced_hosts.count(),
        "unpriced_hosts": Table("unpriced", _HOSTS, health.unpriced_hosts, page_size=10),
        "silent_count": health.silent_hosts.count(),
        "silent_hosts": Table("silent", _HOSTS, health.silent_hosts, page_size=10),
    }
    return render_page(request, "telemetry/health.html", context)


def _sources(health: Health, *, may_administer: bool) -> Table:
    def collector_url(source: Source) -> str | None:
        return reverse("collector", args=[source.collector_id]) if may_administer and source.collector_id else None

    columns = [
        Text("Source", "source", collector_url),
        Badge("State", "state"),
        Moment("Last sample", "last_sample"),
        Share("Coverage", "coverage"),
        Number("Gaps", lambda source: len(source.gaps)),
        Number("Kept", "stored"),
        Number("Set aside", lambda source: sum(each.samples for each in source.set_aside)),
        Number("Unknown", "unknown", lambda source: reverse("mappings") if may_administer and source.unknown else None),
    ]
    return Table("sources", columns, health.sources, page_size=25)


def _pools(scope: Scope) -> Table:
    rows = [row for row in scope.costs("pool").rows if row.figures.kwh > 0]
    columns = [
        Text("Pool", lambda row: row.keys["pool"] or "No pool", lambda row: scope.narrowed(**row.keys).url("costs")),
        Share("Measured", lambda row: row.figures.measured_kwh / row.figures.kwh),
        Number("Measured kWh", "figures.measured_kwh"),
        Number("Estimated kWh", "figures.estimated_kwh"),
    ]
    return Table("pools", columns, sorted(rows, key=lambda row: -row.figures.estimated_kwh), page_size=10)


def _chart(health: Health, period: Period) -> Chart | None:
    by_step = {row.keys[period.grain]: row.figures for row in health.energy.rows}
    steps = [by_step.get(step, Totals()) for step in period.steps()]
    bars = {
        ("Measured", "energy"): [step.measured_kwh or None for step in steps],
        ("Estimated", "idle"): [step.estimated_kwh or None for step in steps],
    }
    return amounts_chart("Measured and estimated energy over the period", period, "kWh", bars, "stack")


urlpatterns = [path("data-health", data_health, name="data-health")]
NAVIGATION = [Link("Data health", "data-health", Section.GRID, order=10)]
