"""Closing a month, and the amounts that are posted by hand before it."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date

from django.db import transaction
from django.db.models import F, Sum
from django.utils import timezone

from gridcost.accounts.audit import audit_record
from gridcost.accounts.models import Organisation
from gridcost.accounts.roles import COMMAND_LINE, Actor
from gridcost.clock import midnight, next_month
from gridcost.errors import Refused
from gridcost.fleet.services import changes_record
from gridcost.ledger.figures import DUST, Totals
from gridcost.ledger.models import Adjustment, ClosedMonth, Entry
from gridcost.ledger.months import is_over
from gridcost.ledger.posting import POSTING, sync
from gridcost.ledger.selectors import costs
from gridcost.money import to_decimal
from gridcost.storage import locked


def month_close(month: date, actor: Actor = COMMAND_LINE) -> ClosedMonth:
    """Fix a month's figures for good. `month` is its first day."""
    with locked(POSTING):
        sync()
        if obstacles := close_obstacles(month):
            raise Refused(f"{month:%Y-%m} cannot be closed. {' '.join(obstacles)}")
        total = costs(month, next_month(month)).total.amount
        with transaction.atomic():
            Organisation.objects.update_or_create(id=1, defaults={"settled": True})
            audit_record(actor, "month closed", f"{month:%Y-%m}", after={"total": to_decimal(total)})
            return ClosedMonth.objects.create(month=month, total=total, closed_at=timezone.now(), closed_by=actor.name)


def close_obstacles(month: date) -> list[str]:
    """Why the month cannot be closed, in a sentence or two for each cause."""
    if ClosedMonth.objects.filter(month=month).exists():
        return ["It is closed already."]
    if not is_over(month):
        return ["It is not over yet."]
    unpriced = [row for row in costs(month, next_month(month), ["pool", "site"]).rows if row.figures.unpriced]
    causes = _unpriced_causes(month) if unpriced else {}
    return [
        f"{unpriced_words(figures)} unpriced in {_place_words(**keys)}.{causes.get((keys['pool'], keys['site']), '')}"
        for keys, figures in unpriced
    ]


def _unpriced_causes(month: date) -> dict[tuple[str, str], str]:
    """For each pool and site, the sentences in which its entries say what is missing."""
    entries = Entry.objects.filter(day__gte=month, day__lt=next_month(month), rate=None)
    quantity = Sum(F("unpriced_chip_hours") + F("unpriced_kwh") + F("unpriced_gib"))
    sources = entries.values_list("pool", "site", "source").annotate(missing=quantity).filter(missing__gt=DUST)
    causes: defaultdict[tuple[str, str], str] = defaultdict(str)
    for pool, site, source, _ in sources.order_by("source"):
        causes[pool, site] += f" {source}."
    return causes


@transaction.atomic
def adjustments_post(adjustments: Iterable[Adjustment]) -> None:
    """Save new adjustments. One that is dated in a closed month is posted as a correction."""
    zone = Organisation.current().zone
    saved = Adjustment.objects.bulk_create(adjustments)
    changes_record((midnight(row.day, zone), midnight(row.day, zone)) for row in saved)


def unpriced_words(figures: Totals) -> str:
    quantities = {"chip-hours": figures.unpriced_chip_hours, "kWh": figures.unpriced_kwh, "GiB": figures.unpriced_gib}
    return " and ".join(f"{round(value, 6):,.10g} {unit}" for unit, value in quantities.items() if value > DUST)


def _place_words(pool: str, site: str) -> str:
    return f"pool {pool}" if pool else f"site {site}" if site else "hosts that have no pool"
