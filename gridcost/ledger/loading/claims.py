"""What attempts held within a window, cut into their epochs and the gaps between."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import BigIntegerField, Func, QuerySet
from django.db.models.functions import Coalesce

from gridcost.clock import from_ms
from gridcost.fleet.models import Terms
from gridcost.jobs.models import Attempt, Epoch, Holding
from gridcost.ledger.model.inputs import Claim, Part, Payer
from gridcost.ledger.model.rates import Window
from gridcost.storage import is_among


class EpochSpan(NamedTuple):
    id: int
    start_ms: int
    end_ms: int | None


class _Ms(Func):
    """`to_ms` in the database, which spares making a datetime of each."""

    template = "floor(extract(epoch FROM %(expressions)s) * 1000)::bigint"
    output_field = BigIntegerField()


def attempts_between(start: datetime, end: datetime) -> QuerySet[Attempt]:
    return Attempt.objects.filter(start__lt=end, end__gt=start)


def claims_load(window: Window) -> Iterator[Claim]:
    attempts = attempts_between(from_ms(window.start_ms), from_ms(window.end_ms))
    epochs = defaultdict(list)
    rows = Epoch.objects.filter(is_among("job", attempts.values("job"))).order_by("start", "number")
    for job_id, pk, start, end in rows.values_list("job", "pk", _Ms("start"), _Ms("end")):
        epochs[job_id].append(EpochSpan(pk, start, end))
    held = defaultdict(list)
    holdings = Holding.objects.filter(attempt__in=attempts).order_by("id")
    pool = Coalesce("attempt__pool__name", "host__pool__name")
    for pk, *holding in holdings.values_list("attempt", "host__name", "host__model", pool, "chips", "cores", "devices"):
        held[pk].append(holding)

    columns = ("pk", "job", "job__name", "job__team__name", "job__project", _Ms("start"), _Ms("end"), "model", "terms")
    for pk, job_id, job, team, project, start_ms, end_ms, model, terms in attempts.order_by("pk").values_list(*columns):
        payer = Payer(job, pk, team or "", project)
        parts = tuple(parts_of(epochs[job_id], start_ms, end_ms)) if job_id in epochs else ()
        for host, host_model, pool_name, chips, cores, devices in held[pk]:
            yield Claim(
                payer=payer,
                start_ms=start_ms,
                end_ms=end_ms,
                chips=chips,
                cores=cores,
                host=host or "",
                devices=tuple(devices),
                pool=pool_name or "",
                model=model or host_model or "",
                spot=terms == Terms.SPOT,
                parts=parts,
            )


def parts_of(epochs: Sequence[EpochSpan], start_ms: int, end_ms: int) -> Iterator[tuple[int, Part]]:
    """Where each part of an attempt starts. An epoch lasts until the next one starts, at the latest."""
    own = [e for e in epochs if e.start_ms < end_ms and (e.start_ms >= start_ms or (e.end_ms or 0) > start_ms)]
    for epoch, next_ms in zip(own, [*(epoch.start_ms for epoch in own[1:]), end_ms], strict=False):
        yield epoch.start_ms, Part(epoch.id)
        if epoch.end_ms is not None and epoch.end_ms < next_ms:
            yield epoch.end_ms, Part(epoch.id, after=True)
