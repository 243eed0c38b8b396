"""GridCost's own metrics. Each is read from PostgreSQL when it is asked for, so any web process gives the same.

None holds money or a team's name. What has never happened has no sample, since zero would be a time or a lag.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from importlib.metadata import version

from django.apps import apps
from django.conf import settings
from django.db import connection
from django.db.models import Count, Max, Min
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from redis import Redis, RedisError

from gridcost.accounts.roles import Permission
from gridcost.clock import from_ms
from gridcost.fleet.models import Change
from gridcost.jobs.models import LIVE, Job
from gridcost.ledger.models import StaleDay
from gridcost.ledger.selectors import priced_until
from gridcost.policy.models import Delivery
from gridcost.site.backups.pause import paused_since
from gridcost.site.celery import TIMERS_S
from gridcost.site.models import Heartbeat
from gridcost.web.access import Bearer, public
from telemetry.collectors.models import Collector
from telemetry.models import Batch, ChangeSet, Source
from telemetry.selectors import backlog

VERSION = version("gridcost")
COLLECTOR_STATES = ("working", "failing", "starting", "paused")
_SIZES = """SELECT coalesce(pg_partition_root(oid), oid)::regclass::text, sum(pg_total_relation_size(oid))::int8
    FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace GROUP BY 1"""


@public  # To the middleware, which knows only people.
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    """The ingest token opens it: that is the one that Prometheus already has."""
    if not Bearer(Permission.WRITE_TELEMETRY)(request):
        message = "Send an ingest or admin token, as 'Authorization: Bearer TOKEN'.\n"
        return HttpResponse(message, "text/plain", status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(_Gauges()), CONTENT_TYPE_PLAIN_0_0_4)


class _Gauges:
    def collect(self) -> Iterator[Metric]:
        now = timezone.now()
        for part in (_ingest(now), _pricing(now), _queue(now), _notifications(now), _heartbeats(), _servers()):
            yield from part


def _ingest(now: datetime) -> Iterator[Metric]:
    waiting = backlog()
    arrived_ms = Source.objects.aggregate(ms=Max("arrived_ms"))["ms"]
    oldest = from_ms(waiting.oldest_ms) if waiting.oldest_ms else None
    yield _gauge("ingest_lag_seconds", "Age of the oldest batch not yet folded.", _waited_s(oldest, now))
    yield _gauge("ingest_waiting_samples", "Samples acknowledged and not yet folded.", waiting.samples)
    yield _gauge("ingest_waiting_batches", "Batches not yet folded.", Batch.objects.filter(failed=False).count())
    yield _gauge("ingest_failed_batches", "Batches that cannot be folded.", Batch.objects.filter(failed=True).count())
    yield _gauge("ingest_last_timestamp_seconds", "When a folded batch last arrived.", arrived_ms and arrived_ms / 1000)
    states = Counter(each.state for each in Collector.objects.only("paused", "last_error", "last_run"))
    yield _gauges("collectors", "Collectors by state.", "state", {state: states[state] for state in COLLECTOR_STATES})


def _pricing(now: datetime) -> Iterator[Metric]:
    until, changes = priced_until(), Change.objects.count() + ChangeSet.objects.count()
    lag_s = _waited_s(until, now) if until else None
    yield _gauge("pricing_lag_seconds", "Time since pricing last took in changes.", lag_s)
    yield _gauge("pricing_waiting_changes", "Changes that pricing has not taken in.", changes)
    yield _gauge("pricing_stale_dates", "Days that wait to be priced.", StaleDay.objects.count())


def _queue(now: datetime) -> Iterator[Metric]:
    counts = dict(Job.objects.filter(state__in=LIVE).values_list("state").annotate(count=Count("*")))
    yield _gauges("jobs", "Unfinished jobs by state.", "state", dict.fromkeys(LIVE, 0) | counts)
    silent = apps.get_model("scheduler", "Outage").objects.filter(stock="", until__gt=now).count()
    yield _gauge("silent_engines", "Pools whose engine is not answering.", silent)
    yield _gauge("dispatcher_paused", "1 from a restore until `gridcost resume`.", paused_since() is not None)


def _notifications(now: datetime) -> Iterator[Metric]:
    waiting = Delivery.objects.exclude(due_at=None).aggregate(count=Count("*"), oldest=Min("message__at"))
    yield _gauge("notifications_waiting", "Notifications not yet delivered.", waiting["count"])
    yield _gauge("notifications_lag_seconds", "Age of the oldest of them.", _waited_s(waiting["oldest"], now))


def _heartbeats() -> Iterator[Metric]:
    for label, meaning in (
        ("process", "When a process last worked."),
        ("timer", "When a timer's task last ended well."),
    ):
        latest = Heartbeat.objects.exclude(**{label: ""}).values_list(label).annotate(Max("at"))
        yield _gauges(f"{label}_last_timestamp_seconds", meaning, label, {name: at.timestamp() for name, at in latest})
    yield _gauges("timer_interval_seconds", "How often a timer should run.", "timer", TIMERS_S)


def _servers() -> Iterator[Metric]:
    with connection.cursor() as cursor:
        cursor.execute(_SIZES)
        sizes = {table: size for table, size in cursor.fetchall() if size is not None}
    yield _gauge("database_size_bytes", "All tables, with their indexes.", sum(sizes.values()))
    yield _gauges("table_size_bytes", "A table with its indexes and partitions.", "table", sizes)
    yield _gauge("redis_up", "Whether Redis answers this web process.", _redis_answers())
    yield _gauges("build_info", "The release of this web process.", "version", {VERSION: 1})


def _redis_answers() -> bool:
    try:
        with Redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1, retry=None) as redis:
            return bool(redis.ping())
    except RedisError:
        return False


def _waited_s(since: datetime | None, now: datetime) -> float:
    """Where nothing waits, the wait really is zero."""
    return max((now - since).total_seconds(), 0) if since else 0


def _gauge(name: str, meaning: str, value: float | None) -> Metric:
    return GaugeMetricFamily(f"gridcost_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"gridcost_{name}", meaning, labels=[label])
    for key, value in sorted(values.items()):
        family.add_metric([key], value)
    return family
