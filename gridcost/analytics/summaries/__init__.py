"""Keeping the summaries of ended runs, and the anomalies, up with the ledger. All of it is safe to do twice."""

import time
from collections.abc import Sequence
from datetime import date, timedelta
from math import inf
from zoneinfo import ZoneInfo

from django.utils import timezone

from gridcost.accounts.models import Organisation
from gridcost.analytics.anomalies import anomalies_refresh
from gridcost.analytics.models import PricedDay, RereadJob, Rest, RunSummary
from gridcost.analytics.slowdowns import throttled_spans
from gridcost.analytics.stays import stays_of
from gridcost.analytics.summaries.outcomes import Seen, outcomes_of
from gridcost.analytics.summaries.sensors import Sensors
from gridcost.analytics.summaries.staleness import BATCH, digests_of, jobs_touched, stretches
from gridcost.analytics.summaries.totals import summaries_replace
from gridcost.clock import DAY
from gridcost.storage import among, batches, locked, snapshot

_TURN, _REST_PER_TAKEN = timedelta(minutes=1), 15


def summarise(*, wait: bool = True, limit_s: float = inf) -> None:
    """Catch up with every day that was priced, the latest first. Without `wait`, leave it to a pass under way."""
    deadline = time.monotonic() + limit_s
    with locked("summaries", wait=wait) as held:
        if held:
            _transfers_reread()
        if not (held and (marks := dict(PricedDay.objects.values_list("pk", "day")))):
            return
        zone, sensors = Organisation.current().zone, Sensors()
        done: set[date] = set()
        for days in stretches(set(marks.values()), zone):
            for jobs in batches(jobs_touched(days, zone), BATCH):
                _batch_summarise(jobs, sensors, zone)
            done |= days
            if time.monotonic() > deadline:
                break
        anomalies_refresh(done)
        PricedDay.objects.filter(pk__in=among(pk for pk, day in marks.items() if day in done)).delete()


def turn_take() -> None:
    """For the timer. A backlog is taken a minute at a time, so that today's runs never wait behind it.

    Today is priced again and again, so with no backlog it then rests, and keeps to a small share of a core.
    """
    began = timezone.now()
    if pending() or not Rest.objects.filter(until__gt=began).exists():
        summarise(wait=False, limit_s=_TURN.total_seconds())
        now = timezone.now()
        Rest.objects.update_or_create(id=1, defaults={"until": now + min((now - began) * _REST_PER_TAKEN, _TURN)})


def pending() -> bool:
    """Whether runs of past days are still being summarised. The latest days' always are."""
    return PricedDay.objects.filter(day__lt=timezone.now().date() - 2 * DAY).exists()


def _transfers_reread() -> None:
    """Stalls are too dear to read for a fingerprint, so the runs whose transfers may have changed are named instead."""
    if marks := dict(RereadJob.objects.values_list("pk", "job_id")):
        zone, sensors = Organisation.current().zone, Sensors()
        summarised = RunSummary.objects.filter(job__in=among(set(marks.values()))).values_list("job", flat=True)
        for jobs in batches(list(summarised), BATCH):
            _batch_summarise(jobs, sensors, zone, afresh=True)
        RereadJob.objects.filter(pk__in=among(marks)).delete()


@snapshot()
def _batch_summarise(jobs: Sequence[int], sensors: Sensors, zone: ZoneInfo, *, afresh: bool = False) -> None:
    """Today is priced again and again, so only the runs whose inputs have changed are worked out anew."""
    digests = digests_of(jobs, zone)
    stays = stays_of(digests)
    stored = RunSummary.objects.filter(job__in=among(jobs)).values_list("job", "fingerprint", "power_limit_watts")
    before = {job: (fingerprint, limit) for job, fingerprint, limit in stored}
    changed = {}
    for job, (digest, size) in digests.items():
        own, (was, limit) = stays.get(job, []), before.get(job, (None, None))
        heat = sensors.heat(own)
        # A limit is read once, as its raw samples expire.
        limit = (limit or sensors.power_limit(own)) if size else None
        sensed = heat, limit or 0, *throttled_spans(own)
        if (fingerprint := hash((digest, *sensed))) != was or (afresh and size):
            changed[job] = Seen(fingerprint, size, own, heat, limit)
    if replaced := changed.keys() | (before.keys() - digests.keys()):
        summaries_replace(replaced, outcomes_of(changed, zone))
