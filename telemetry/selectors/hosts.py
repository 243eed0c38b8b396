"""The hosts that telemetry has discovered, and who held their devices."""

from collections import Counter
from collections.abc import Collection

from django.db.models import Max

from telemetry import db, spans
from telemetry.draw import LabelSpan, SeenHost
from telemetry.meters import Quantity
from telemetry.models import Day, Fresh, Subject
from telemetry.store.latest import Latest
from telemetry.store.reader import Reader
from telemetry.times import DAY_MS, Interval, united


def hosts_seen() -> list[SeenHost]:
    latest = Latest()
    lives, devices = latest.lives(), Counter(subject for subject, _ in latest.devices())
    hosts = Subject.objects.filter(kind="host").order_by("pk").values_list("pk", "name", "model_name")
    return [SeenHost(name, model_name, devices[pk], *lives[pk]) for pk, name, model_name in hosts if pk in lives]


def lives_read() -> list[Interval]:
    """The times in which anything has readings, and perhaps more."""
    days = Day.objects.values_list("start_ms", flat=True).distinct()
    fresh = Fresh.objects.values_list("first_ms", "last_ms").iterator()
    return united([*Latest().lives().values(), *((day, day + DAY_MS - 1) for day in days), *fresh])


def expired_until_ms() -> int | None:
    """The end of the last day whose samples have expired."""
    last = Day.objects.filter(frozen=True).aggregate(last=Max("start_ms"))["last"]
    return None if last is None else last + DAY_MS


def devices_of(reader: Reader, subject: int) -> tuple[int, ...]:
    devices = {reader.details(key).device for quantity in Quantity for key in reader.lives(subject, quantity)}
    return tuple(sorted(device for device in devices if device is not None))


def label_spans(hosts: Collection[str] | None, start_ms: int, end_ms: int) -> list[LabelSpan]:
    """The spans that touch a window, whole, in order of their start."""
    rows = db.query(
        """SELECT name, device, mig_profile, mig_instance, namespace, pod, hpc_job, seen
        FROM telemetry_claim JOIN telemetry_subject subject ON subject.id = subject_id
        WHERE last_day >= %s::int AND seen && int8range(%s::int8, %s::int8) AND (%s OR name = ANY(%s::text[]))""",
        *(start_ms // DAY_MS, start_ms - spans.SPARSE_MS, max(start_ms, end_ms), hosts is None, list(hosts or ())),
    )
    found = [
        LabelSpan(host, device, profile, instance, namespace, pod, hpc_job, first, last)
        for host, device, profile, instance, namespace, pod, hpc_job, seen in rows
        for first, last in spans.stretches((sighting.lower, sighting.upper) for sighting in seen)
        if first < end_ms and last >= start_ms
    ]
    return sorted(found, key=lambda span: (span.start_ms, span.host, span.device, span.mig_instance, span.pod))
