"""What the rest of the service reads of telemetry. Everything folded so far is included; `hosts=None` means all."""

from telemetry.selectors.energy import draws_read, egress_read
from telemetry.selectors.fabric import fabric_read
from telemetry.selectors.gauges import gauges_read, gauges_sampled, latest_readings
from telemetry.selectors.health import backlog, sources_health
from telemetry.selectors.heat import events_merged, thermal_events
from telemetry.selectors.hosts import expired_until_ms, hosts_seen, label_spans, lives_read
from telemetry.selectors.meters import hosts_metering
from telemetry.selectors.vitals import pulses_read, vitals_read

__all__ = [
    "backlog",
    "draws_read",
    "egress_read",
    "events_merged",
    "expired_until_ms",
    "fabric_read",
    "gauges_read",
    "gauges_sampled",
    "hosts_metering",
    "hosts_seen",
    "label_spans",
    "latest_readings",
    "lives_read",
    "pulses_read",
    "sources_health",
    "thermal_events",
    "vitals_read",
]
