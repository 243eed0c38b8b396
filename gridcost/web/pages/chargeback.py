"""What each team, project or cost centre is charged."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from django.http import HttpRequest, HttpResponseBase
from django.urls import path

from gridcost.accounts.models import Team
from gridcost.accounts.roles import Permission
from gridcost.ledger.figures import Totals, Use
from gridcost.ledger.months import are_closed
from gridcost.ledger.selectors import CostRow
from gridcost.web.access import requires
from gridcost.web.addresses import chosen
from gridcost.web.columns import Column, Cost, Money, Share, Text
from gridcost.web.cost_tables import in_use, quantity_columns
from gridcost.web.downloads import render_page
from gridcost.web.lines import key_of
from gridcost.web.navigation import Link, Section
from gridcost.web.scope import Scope
from gridcost.web.tables import Table

# The columns that name a line, in each view.
VIEWS = {
    "team": ("Team", "Cost centre"),
    "project": ("Team", "Project"),
    "pool": ("Team", "Pool"),
    "cost centre": ("Cost centre",),
}


class Payer(NamedTuple):
    names: tuple[str, ...]
    url: str
    is_team: bool = True
    idle_url: str | None = None  # Of what its share of idle is made of.


class Charge(NamedTuple):
    payer: Payer
    figures: Totals
    jobs: int
    idle: int


@requires(Permission.READ)
def chargeback(request: HttpRequest) -> HttpResponseBase:
    scope, by = Scope.of(request, by_month=True), chosen(request, "by", list(VIEWS))
    spread = scope.actor.can(Permission.READ_ALL) and request.GET.get("spread") == "idle"
    costs = scope.costs("team", "use", *{by} & {"project", "pool"}, spread_idle=spread)
    centres = dict(Team.objects.values_list("name", "cost_centre"))
    grouped = defaultdict(list)
    for row in costs.rows:
        grouped[_payer(scope, by, row, centres)].append(row)
    charges = [_charge(payer, rows) for payer, rows in grouped.items()]
    charges.sort(key=lambda charge: (not charge.payer.is_team, -charge.figures.amount))
    total = _charge(Payer((), scope.url("entries")), costs.rows)
    context = {
        "scope": scope,
        "groups": VIEWS,
        "by": by,
        "spread": "idle" if spread else None,
        "total": costs.total,
        "status": "closed" if are_closed(scope.period.start, scope.period.last) else "open",
        "charges": Table(
            "chargeback", _columns(by, total, spread), charges, total, "Nothing was spent in this period."
        ),
    }
    return render_page(request, "books/chargeback.html", context)


def _payer(scope: Scope, by: str, row: CostRow, centres: Mapping[str, str]) -> Payer:
    key = key_of("team", row)
    scope = scope.narrowed(**dict(key.filters))
    if not key.is_named:
        return Payer((key.label, ""), scope.url("entries"), is_team=False)
    centre = centres.get(key.label, "")
    if by == "cost centre":
        # The ledger does not know cost centres, so the rows behind one are its teams.
        teams = partial(scope.widened("team").url, "chargeback")
        return Payer((centre or "No cost centre",), teams() + "#chargeback-table", idle_url=teams(spread="idle"))
    own = scope.narrowed(**{by: row.keys[by]})
    if by == "pool":
        idle_url = own.widened("team").widened("project").widened("job").narrowed(use=Use.IDLE).url("entries")
    else:
        idle_url = own.url("chargeback", by="pool", spread="idle")
    return Payer((key.label, centre if by == "team" else row.keys[by]), own.url("entries"), idle_url=idle_url)


def _charge(payer: Payer, rows: Sequence[CostRow]) -> Charge:
    jobs, idle = (sum(row.figures.amount for row in rows if row.keys["use"] == use) for use in (Use.JOB, Use.IDLE))
    return Charge(payer, Totals.of(row.figures for row in rows), jobs, idle)


def _columns(by: str, total: Charge, spread: bool) -> list[Column]:
    def name(index: int) -> Text:
        return Text(VIEWS[by][index], lambda charge: charge.payer.names[index])

    def own_url(charge: Charge) -> str | None:
        # What is left of idle is no set of entries either, and nor is the total.
        return charge.payer.url if charge.payer.is_team and charge is not total else None

    whole = total.figures.amount
    return [
        *map(name, range(len(VIEWS[by]))),
        *quantity_columns(lambda charge: charge.figures, in_use(total.figures)),
        Share("Share", lambda charge: charge.figures.amount / whole if whole else None),
        # Spreading is a view, so no set of entries adds up to a spread charge. Each of its two parts has its rows.
        *[Money("Of which jobs", "jobs", own_url)] * spread,
        *[Money("Of which idle", "idle", lambda charge: charge.payer.idle_url)] * spread,
        Cost("Charge", "figures", None if spread else lambda charge: charge.payer.url),
    ]


urlpatterns = [path("chargeback", chargeback, name="chargeback")]
NAVIGATION = [Link("Chargeback", "chargeback", Section.BOOKS, order=10)]
