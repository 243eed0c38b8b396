"""What does an epoch cost?"""

from functools import partial

from django.urls import reverse

from gridcost.accounts.models import Team
from gridcost.analytics.workloads import Outline, workloads_in
from gridcost.web.addresses import address
from gridcost.web.columns import Number, Text, UnitCost
from gridcost.web.scope import Scope
from gridcost.web.tables import Table


def epochs_table(scope: Scope, team: Team | None, outline: Outline, most: int) -> Table:
    """The workloads whose epochs have a cost, the largest spend first."""
    names, read = outline.with_epoch_cost, partial(workloads_in, *scope.period, team)
    columns = [
        Text("Workload", "name", lambda each: address(reverse("curves"), {"workload": each.name})),
        Number("Runs", "runs", on_page=False),
        Number("Epochs", "epochs", on_page=False),
        Text("Cheapest on", lambda each: each.cheapest and (each.cheapest.setup.pool or each.cheapest.setup.model)),
        UnitCost("Lowest", lambda each: each.cheapest and each.cheapest.cost_per_epoch),
        UnitCost("Average", "cost_per_epoch", lambda each: scope.url("workloads")),
    ]
    empty = "No run with a workload and epochs ended in this period. Import epochs, or report them with the client."
    shown, more = read(names[: most + 1]), scope.url("workloads")
    return Table("epochs", columns, shown, empty=empty, page_size=most, more=more, unabridged=partial(read, names))
