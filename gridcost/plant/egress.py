"""Egress by its destination, which the ledger gives only in the words of each entry's source."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import Any

from django.db import connection
from django.db.models import Sum

from gridcost.ledger.corrections import posting_days
from gridcost.ledger.figures import Totals
from gridcost.ledger.model.egress import DESTINATION
from gridcost.plant.models import EgressDay

_SUMMED = """
    INSERT INTO plant_egressday (day, site, team, destination, amount, egress_gib, unpriced_gib)
    SELECT day, site, team, coalesce(array_to_string(regexp_match(source, %s), ''), ''),
        sum(amount), sum(egress_gib), sum(unpriced_gib)
    FROM ledger_entry WHERE day = ANY(%s) AND component = 'egress' GROUP BY 1, 2, 3, 4
"""


def egress_days_write(days: Collection[date], **details: object) -> None:
    """In the ledger's own transaction, so that the two always agree."""
    changed = list(posting_days(days))
    EgressDay.objects.filter(day__in=changed).delete()
    with connection.cursor() as cursor:
        cursor.execute(_SUMMED, [DESTINATION, changed])


def egress_read(start: date, end: date, group_by: Sequence[str], where: Mapping[str, object]) -> dict[Any, Totals]:
    """By a tuple of any of day, site, team and destination."""
    rows = EgressDay.objects.filter(day__gte=start, day__lt=end, **where).values_list(*group_by)
    return {
        tuple(keys): Totals(int(amount), egress_gib=gib, unpriced_gib=unpriced)
        for *keys, amount, gib, unpriced in rows.annotate(Sum("amount"), Sum("egress_gib"), Sum("unpriced_gib"))
    }
