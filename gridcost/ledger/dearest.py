"""The jobs that cost most in a period, exactly, without summing every job's entries.

A job's total says the most that it can have cost in any period. So jobs are tried in that order, and summed from their
entries, until none that is left could overtake those found.
"""

from collections.abc import Sequence
from datetime import date
from math import inf
from typing import Any

from django.db.models import BigIntegerField, Expression, F, QuerySet
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast

from gridcost.jobs.models import Job
from gridcost.ledger.cuts import HARDWARE
from gridcost.ledger.figures import Use
from gridcost.ledger.models import SHORT_JOB, Entry, JobTotal, UnknownJob
from gridcost.ledger.sums import CostRow, Where, cost_row, entries_matching, entry_sums

Ranking = Sequence[tuple[int, int]] | QuerySet[Any, Any]  # Jobs' ids, with the most that each may have cost.

_FEW_DAYS = 3
_DEPTHS = (1, 8, 64)  # How many jobs are tried for each that is wanted, before all are summed after all.


def dearest_jobs(start: date, end: date, where: Where, count: int) -> list[CostRow]:
    """The dearest first. Which of the jobs that tie for last place are given is not defined."""
    if where.get("use", Use.JOB) != Use.JOB or where.get("job") == "":
        return []
    found = entries_matching(start, end, where).exclude(job="")
    if "job" not in where:
        unknown = list(UnknownJob.objects.filter(last_day__gte=start, first_day__lt=end).values_list("name", flat=True))
        rankings = _rankings(start, end, where, _DEPTHS[-1] * count + 1)
        for depth in _DEPTHS:
            names, rest_at_most = _candidates(rankings, depth * count)
            rows = _dearest(found.filter(job__among=[*names, *unknown]), count)
            if rest_at_most == -inf or (len(rows) == count and rows[-1].figures.amount >= rest_at_most):
                return rows
    return _dearest(found, count)


def _rankings(start: date, end: date, where: Where, length: int) -> list[Ranking]:
    """Between them, the dearest of the jobs that may match."""
    names = [where[name] for name in ("project", *HARDWARE) if name in where]
    jobs = JobTotal.objects.filter(last_day__gte=start, first_day__lt=end, names__contains=names)
    plain = jobs.filter(ceiling=None, last_day__lt=min(end, date.max - SHORT_JOB) + SHORT_JOB)
    others = jobs.exclude(ceiling=None)
    if "team" in where:
        plain, others = plain.filter(team=where["team"]), others.filter(names__contains=[where["team"]])
    # Down the index of amounts, a few days' jobs are far between, and those on cheap hardware are below millions of
    # others. So for those the period's totals are read instead, once. Adding 0 keeps PostgreSQL off that index.
    if "component" in where:
        amount = Cast(KeyTextTransform(where["component"], "components"), BigIntegerField())
        ranking: Ranking = list(_ranked(plain.filter(components__has_key=where["component"]), amount)[:length])
    elif (end - start).days < _FEW_DAYS or where.keys() & HARDWARE:
        ranking = list(_ranked(plain, F("amount") + 0)[:length])
    else:
        ranking = _ranked(plain, F("amount"))
    return [ranking, _ranked(others, F("ceiling"))]


def _ranked(jobs: QuerySet[JobTotal], most: Expression | F) -> QuerySet[Any, Any]:
    return jobs.annotate(most=most).order_by("-most").values_list("job_id", "most")


def _candidates(rankings: Sequence[Ranking], count: int) -> tuple[list[str], float]:
    """The first of each ranking, and the most that any other job can have cost."""
    heads = [dict(ranking[: count + 1]) for ranking in rankings]
    names = Job.objects.filter(pk__in=[pk for head in heads for pk in head]).values_list("name", flat=True)
    return list(names), max((min(head.values()) for head in heads if len(head) > count), default=-inf)


def _dearest(found: QuerySet[Entry], count: int) -> list[CostRow]:
    return [cost_row(["job"], row) for row in entry_sums(found, ["job"]).order_by("-amount__sum", "job")[:count]]
