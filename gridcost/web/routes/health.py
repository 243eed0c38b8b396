"""Data health, thermal events and each job's fabric."""

from dataclasses import asdict
from datetime import date, datetime
from typing import Literal

from django.http import HttpRequest
from django.utils import timezone
from ninja import Field, Query, Router, Schema
from pydantic import BaseModel

from gridcost.accounts.roles import Permission
from gridcost.clock import DAY, day_of
from gridcost.errors import Refused
from gridcost.web.access import Bearer, actor_of
from gridcost.web.context import organisation_of
from gridcost.web.monitoring.fabric import fabric_of, p99_seconds
from gridcost.web.monitoring.health import health_of
from gridcost.web.monitoring.thermal import events_of
from gridcost.web.monitoring.windows import is_pending, window_of
from gridcost.web.periods import Period, recent
from gridcost.web.schemas import Page, Rows
from gridcost.web.scope import job_named

router = Router(tags=["Telemetry"])


class Days(Schema):
    start: date | None = Field(None, ge=date(1970, 1, 1), le=date(2200, 1, 1), description="30 days before the end.")
    end: date | None = Field(None, ge=date(1970, 1, 1), le=date(2200, 1, 1), description="Tomorrow, if left out.")

    def period(self, request: HttpRequest) -> Period:
        end = self.end or day_of(timezone.now(), organisation_of(request).zone) + DAY
        if self.start and end < self.start:
            raise Refused("The end is before the start.")
        return Period(self.start or recent(end - DAY).start, end)


class Gap(Schema):
    start: datetime
    end: datetime
    seconds: float


class SetAside(Schema):
    reason: str
    explanation: str
    samples: int


class SourceHealth(Schema):
    source: str
    state: Literal["sending", "silent", "failing", "paused", "starting", "imported"]
    last_sample: datetime | None
    coverage: float | None = Field(description="The share of the period, from its first sample on, in no gap.")
    gaps: list[Gap] = Field(description="Silences of over five minutes, to the minute.")
    stored: int = Field(description="This and the other counts are of samples that arrived in the period.")
    unknown: int
    set_aside: list[SetAside]


class DataHealth(Schema):
    measured_kwh: float
    estimated_kwh: float
    measured_share: float | None
    waiting_samples: int = Field(description="Acknowledged, but not yet readable.")
    unpriced_hosts: list[str]
    silent_hosts: list[str] = Field(description="They have had readings, but none in the last ten minutes.")
    rows: list[SourceHealth]
    next: str | None


class ThermalEvent(BaseModel, from_attributes=True):  # Ninja's own is several times slower, and there are thousands.
    host: str
    device: int
    kind: Literal["throttled", "over_limit"]
    start: datetime
    end: datetime
    seconds: float
    peak_celsius: float | None
    jobs: list[str] = Field(description="Those that held the device, or held its host without naming devices.")


class ThermalEvents(Rows[ThermalEvent]):
    pending: bool = Field(description="Some readings from before today are not yet among these.")


class Transfers(Schema):
    kind: str
    bytes: float | None
    count: float | None
    failures: float | None
    seconds: float | None = Field(description="Summed over transfers, which overlap. It bounds the stall from above.")
    p99_seconds: float | None


class Fabric(Schema):
    """Counters are those of the job's whole hosts. Null means that no exporter reported it."""

    sent_bytes: float | None
    received_bytes: float | None
    sent_bytes_per_second: float | None
    packet_loss: float | None = Field(description="Dropped and faulty packets, as a share of all.")
    p99_seconds: float | None = Field(description="That of the slowest kind of TPU Sync transfer between hosts.")
    transfers: list[Transfers]


@router.get("/data-health", auth=Bearer(Permission.READ_ALL), response=DataHealth, summary="Each source's health")
def data_health(request: HttpRequest, days: Query[Days], page: Query[Page]) -> dict[str, object]:
    health = health_of(days.period(request), organisation_of(request).zone)
    rows, following = page.of(request, health.sources)
    return {
        "measured_kwh": health.energy.total.measured_kwh,
        "estimated_kwh": health.energy.total.estimated_kwh,
        "measured_share": health.measured_share,
        "waiting_samples": health.backlog.samples,
        "unpriced_hosts": health.unpriced_hosts.values_list("name", flat=True),
        "silent_hosts": health.silent_hosts.values_list("name", flat=True),
        "rows": rows,
        "next": following,
    }


@router.get("/thermal-events", auth=Bearer(Permission.READ), response=ThermalEvents, summary="Thermal events")
def thermal_events(
    request: HttpRequest, days: Query[Days], page: Query[Page], host: str = "", job: str = ""
) -> dict[str, object]:
    """The latest first. An engineer has those of their team's jobs."""
    actor, period = actor_of(request), days.period(request)
    window = window_of(period, organisation_of(request).zone)
    rows, following = page.of(request, events_of(actor, *window, host=host, job=job_named(actor, job) if job else None))
    return {"rows": rows, "next": following, "pending": is_pending(period)}


@router.get("/jobs/{text:job}/fabric", auth=Bearer(Permission.READ), response=Fabric, summary="A job's fabric health")
def job_fabric(request: HttpRequest, job: str) -> dict[str, object]:
    fabric = fabric_of(job_named(actor_of(request), job))
    return asdict(fabric) | {"p99_seconds": p99_seconds(fabric)}
