"""Bytes that need not have been paid for."""

from collections.abc import Iterator, Mapping, Sequence

from django.db.models import Sum

from gridcost.analytics.savings.findings import Finding, Kind
from gridcost.analytics.savings.work import Paid
from gridcost.analytics.wording import counted
from gridcost.ledger.model.charges import Component
from gridcost.ledger.models import Entry

# Traffic within a cloud, as flow logs class it. It is free once a job and its data share a zone.
INTERNAL = ("inter-zone", "inter-region")
_UNUSUAL = 2


def findings(judged: Sequence[Paid], usual: Mapping[str, tuple[float, int]]) -> Iterator[Finding]:
    """`usual` is what `yardsticks.usual_egress` gives."""
    if senders := {paid.name: paid for paid in judged if paid.part(Component.EGRESS)}:
        yield from _internal(senders)
        for paid in senders.values():
            yield from _unusual(paid, *usual[paid.workload]) if paid.workload in usual else ()


def _internal(senders: Mapping[str, Paid]) -> Iterator[Finding]:
    entries = Entry.objects.filter(component=Component.EGRESS, job__among=senders).exclude(job="")
    # An entry names its destination only in the source of its rate.
    internal = entries.filter(source__iregex=f"egress to ({'|'.join(INTERNAL)}):")
    for job, amount, gib in internal.values_list("job").annotate(Sum("amount"), Sum("egress_gib")):
        evidence = f"It sent {gib:,.1f} GiB to other zones or regions. This assumes that it could run beside its data."
        yield senders[job].finding(Kind.EGRESS, amount, amount, evidence, measured=False)


def _unusual(paid: Paid, usual_gib: float, runs: int) -> Iterator[Finding]:
    if paid.egress_gib > _UNUSUAL * usual_gib:
        amount = paid.part(Component.EGRESS) * (1 - usual_gib / paid.egress_gib)
        evidence = (
            f"It sent {paid.egress_gib:,.1f} GiB. The median of {counted(runs, 'run')} "
            f"that succeeded is {usual_gib:,.1f} GiB."
        )
        yield paid.finding(Kind.EGRESS, amount, amount, evidence, compared=True)
