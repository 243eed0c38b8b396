"""The tables of a job's page."""

from collections import Counter
from collections.abc import Mapping, Sequence
from operator import itemgetter

from django.urls import reverse

from gridcost.analytics.overruns import Overrun
from gridcost.analytics.parts import PARTS
from gridcost.analytics.runs import EpochRun, Run
from gridcost.jobs.models import Attempt
from gridcost.ledger.model.charges import Component
from gridcost.web.columns import Badge, Cost, Duration, Keyed, Moment, Money, Number, Prose, Ratio, Share, Text
from gridcost.web.placements import Placement
from gridcost.web.runs.comparison import Comparison
from gridcost.web.runs.reasons import name_of, reasons
from gridcost.web.scope import Scope
from gridcost.web.tables import Table


def components_table(run: Run, scope: Scope) -> Table:
    def entries(row: tuple[str, int]) -> str:
        return scope.url("entries", component=row[0] or None)

    columns = [
        Keyed("Component", lambda row: row[0].capitalize(), entries, colour=itemgetter(0)),
        _share_of(run.figures.amount),
        Money("Cost", itemgetter(1), entries),
    ]
    rows = [(name, amount) for name, amount in run.components.items() if amount]
    return Table("components", columns, rows, ("", run.figures.amount), "Nothing is priced for this job yet.")


def parts_table(run: Run, scope: Scope) -> Table:
    """Each part leads to where it can be seen."""
    links = {
        "productive": "#epochs-table",
        "start_up": "#attempts-table",
        "gaps": "?epochs-sort=-Gap+after+it#epochs-table",
        "lost": "?epochs-sort=-Outcome#epochs-table" if any(each.lost for each in run.epochs) else "#attempts-table",
        "throttling": "?epochs-sort=-Throttled#epochs-table",
        "stalls": "?epochs-sort=-In+transfers#epochs-table",
        "egress": scope.url("entries", component=Component.EGRESS),
        "since": "#epochs-table",
        "": scope.url("entries"),
    }
    columns = [
        Text("Part", lambda row: PARTS.get(row[0], "Since its last epoch"), lambda row: links[row[0]]),
        _share_of(run.figures.amount),
        Money("Cost", itemgetter(1), lambda row: links[row[0]]),
    ]
    parts = Counter(run.parts)
    parts.update(gaps=-run.since_last_epoch, since=run.since_last_epoch)
    rows = [(name, amount) for name, amount in parts.items() if amount]
    return Table("parts", columns, rows, ("", run.figures.amount), "Nothing is priced for this job yet.")


def _share_of(total: int) -> Share:
    return Share("Share", lambda row: row[1] / total if total else None)


def runs_table(run: Run, runs: Sequence[Run], best: Run, placed: Mapping[int, Placement]) -> Table:
    def url(each: Run) -> str:
        return reverse("job", args=[each.job.name])

    columns = [
        Text("Job", "job.name", url),
        Text("Held", lambda each: placed[each.attempts[-1].pk].hardware if each.attempts else None),
        Text("Precision", "job.precision"),
        Number("Epochs", "epochs_completed"),
        Duration("Time per epoch", "median_epoch_seconds"),
        Ratio("Time against the best", lambda each: Comparison(each, best).time_ratio),
        Money("An epoch's own cost", "median_epoch_cost", url),
        Money("All-in per epoch", "cost_per_epoch", on_page=False),
        Money("Extra cost", lambda each: Comparison(each, best).extra_cost or None, url),
        Cost("Cost", "figures", url),
    ]
    ranked = sorted(runs, key=lambda each: (each is not best, each.median_epoch_cost is None, each.median_epoch_cost))
    return Table("runs", columns, ranked, is_current=lambda each: each is run)


def overruns_table(run: Run, found: Sequence[Overrun], currency: str) -> Table:
    columns = [
        Text("Which", lambda each: name_of(each.kept or each.lost[0])),
        Prose("Why", lambda each: reasons(each, run, currency)),
        Ratio("Against the usual", "ratio"),
        Money("Extra cost", "excess"),
        Money("Cost", "cost"),
    ]
    return Table("overruns", columns, found, page_size=5)


def epochs_table(run: Run) -> Table:
    def outcome(each: EpochRun) -> str:
        return "lost" if each.lost else "completed" if each.epoch.end else "running"

    def given(title: str, name: str) -> Number:
        values = [getattr(each.epoch, name) for each in run.epochs]
        return Number(title, f"epoch.{name}", on_page=any(value is not None for value in values))

    columns = [
        Text("First step" if run.by_steps else "Epoch", "epoch.number"),
        Number("Attempt", "attempt", on_page=len(run.attempts) > 1),
        Badge("Outcome", outcome),
        Moment("Started", "epoch.start"),
        Duration("Took", "seconds"),
        *(given(name.capitalize(), name) for name in ("steps", "samples", "tokens", "loss")),
        Number("Measured kWh", lambda each: each.measured_kwh or None, on_page=bool(run.figures.measured_kwh)),
        Number("Estimated kWh", lambda each: each.estimated_kwh or None, on_page=bool(run.figures.estimated_kwh)),
        *(
            Duration(title, f"slowdown.{name}", on_page=any(getattr(each.slowdown, name) for each in run.epochs))
            for title, name in (("Throttled", "throttled_seconds"), ("In transfers", "transfer_seconds"))
        ),
        Money("Gap after it", lambda each: each.gap_cost or None, on_page=any(each.gap_cost for each in run.epochs)),
        Money("Cost", "cost"),
    ]
    return Table("epochs", columns, run.epochs, page_size=20)


def attempts_table(attempts: Sequence[Attempt], placed: Mapping[int, Placement]) -> Table:
    columns = [
        Text("Attempt", lambda attempt: attempts.index(attempt) + 1),
        Badge("State", "outcome"),
        Text("Reason", "reason", on_page=any(attempt.reason for attempt in attempts)),
        Text("Held", lambda attempt: placed[attempt.pk].hardware),
        Text("Pool", lambda attempt: placed[attempt.pk].pool),
        Text("Hosts", lambda attempt: ", ".join(placed[attempt.pk].hosts)),
        Moment("Started", "start"),
        Duration("Charged for", lambda attempt: (attempt.end - attempt.start).total_seconds()),
    ]
    return Table("attempts", columns, attempts, empty="It has not started.", page_size=20)
