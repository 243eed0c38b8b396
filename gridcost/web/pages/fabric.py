"""A job's fabric health. The job's own page fetches the headline from here, since it is read from raw samples."""

from django.http import HttpRequest, HttpResponseBase
from django.urls import path
from django.utils import timezone

from gridcost.accounts.roles import Permission
from gridcost.clock import to_ms
from gridcost.ledger.model.egress import GIB
from gridcost.web.access import actor_of, requires
from gridcost.web.columns import Duration, Number, Text
from gridcost.web.cost_tables import job_scope
from gridcost.web.downloads import render_page
from gridcost.web.formats import MISSING, number
from gridcost.web.monitoring.fabric import fabric_of, p99_seconds
from gridcost.web.monitoring.thermal import devices_of, events_of
from gridcost.web.scope import job_named
from gridcost.web.tables import Table

_KINDS = {"kv_cache": "KV cache", "weights_broadcast": "Weights, broadcast"}
_TRANSFERS = [
    Text("Transfer", lambda row: _KINDS.get(row.kind) or row.kind.replace("_", " ").capitalize()),
    Number("GiB", lambda row: row.bytes and row.bytes / GIB),
    Number("Transfers", lambda row: row.count and round(row.count)),
    Number("Failures", lambda row: row.failures and round(row.failures)),
    Duration("Time in all", "seconds"),
    Number("P99, ms", lambda row: row.p99_seconds and row.p99_seconds * 1000),
]


@requires(Permission.READ)
def job_fabric(request: HttpRequest, job: str) -> HttpResponseBase:
    actor = actor_of(request)
    found = job_named(actor, job)
    fabric = fabric_of(found)
    end_ms = to_ms(found.end or timezone.now())
    devices = devices_of(events_of(actor, to_ms(found.start), end_ms, job=found)) if found.start else []
    context = {
        "job": found,
        "fabric": fabric,
        "is_known": fabric.sent_bytes is not None or fabric.transfers or devices,
        "throughput": _scaled(fabric.sent_bytes_per_second, 8e-9, " Gb/s"),
        "sent": _scaled(fabric.sent_bytes, 1 / GIB, " GiB"),
        "latency": _scaled(p99_seconds(fabric), 1000, " ms"),
        "loss": _scaled(fabric.packet_loss, 100, "%"),
        "events": sum(device.events for device in devices),
        "hot_seconds": sum(device.hot_seconds for device in devices),
        "thermal_url": job_scope(actor, found).url("thermal"),
        "transfers": Table("transfers", _TRANSFERS, fabric.transfers, empty="Its hosts sent no metrics of TPU Sync."),
    }
    return render_page(request, "telemetry/fabric.html", context)


def _scaled(value: float | None, factor: float, unit: str) -> str:
    return MISSING if value is None else number(value * factor) + unit


urlpatterns = [path("fabric/<escaped:job>", job_fabric, name="job-fabric")]
