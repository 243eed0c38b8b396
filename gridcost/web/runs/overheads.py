"""What a run paid for beside its epochs, where that is the first thing to know about it."""

from operator import itemgetter
from typing import NamedTuple

from gridcost.analytics.runs import Run
from gridcost.ledger.model.charges import Component
from gridcost.web.runs.comparison import Comparison

NOTABLE_SHARE = 0.2


class Overhead(NamedTuple):
    name: str
    amount: int
    share: float  # Of the run's cost.


def leading_overhead(run: Run, comparison: Comparison | None) -> Overhead | None:
    """The largest, if it is a notable part of the cost and more than the run's dearer epochs came to."""
    amounts = {"Egress": run.components.get(Component.EGRESS, 0), "Lost work": run.lost_cost or 0}
    name, amount = max(amounts.items(), key=itemgetter(1))
    dearer = (comparison and comparison.extra_cost) or 0
    if run.figures.unpriced or run.figures.amount <= 0 or amount <= max(dearer, NOTABLE_SHARE * run.figures.amount):
        return None
    return Overhead(name, amount, amount / run.figures.amount)
