"""Tables of budgets, whose figures may be money or kWh."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.html import format_html

from gridcost.accounts.roles import Actor
from gridcost.exchange.writer import Field
from gridcost.money import to_decimal
from gridcost.policy.models import Budget, SignalChange, Unit
from gridcost.policy.rules import KWH, Signal, Standing
from gridcost.web import formats
from gridcost.web.budgets.reading import costs_behind
from gridcost.web.columns import Column, Day, Moment, Prose, Text, Wrapped
from gridcost.web.periods import Period
from gridcost.web.tables import Table

TONES = {Signal.OK: "good", Signal.WARN: "warn", Signal.CONSERVE: "warn", Signal.FREEZE: "bad", Signal.STOP: "bad"}


def figure(millionths: int | None, unit: str) -> str:
    if millionths is not None and unit == KWH:
        return f"{formats.number(to_decimal(millionths))}\N{NO-BREAK SPACE}{KWH}"
    return formats.money(millionths, unit)


def signal_badge(signal: str) -> str:
    known = Signal(signal)
    return format_html('<span class="badge {}">{}</span>', TONES[known], known.label)


class SignalColumn(Column):
    css = "whole"

    def write(self, value: Any) -> str:
        return signal_badge(value)


class Figure(Column):
    """Millionths, and their unit."""

    css = "number"

    def of(self, row: Any) -> Any:
        millionths, unit = super().of(row)
        return None if millionths is None else (millionths, unit)

    def write(self, value: Any) -> str:
        return figure(*value)

    def field(self, currency: str) -> Field:
        return Field(self.title, Decimal)

    def exported(self, value: Any) -> Any:
        return value and to_decimal(value[0])


class Spent(Figure):
    def marked(self, row: Any, text: str) -> str:
        return format_html('<span class="badge warn">{}</span> {}', row.gap.capitalize(), text) if row.gap else text


def standings_table(actor: Actor, standings: Sequence[Standing], **options: Any) -> Table:
    def amount(name: str) -> Callable[[Standing], tuple[int, str]]:
        return lambda standing: (getattr(standing, name), standing.unit)

    columns = [
        Text("Budget", "name", lambda standing: reverse("budget", args=[standing.budget_id])),
        SignalColumn("Signal", "signal"),
        Wrapped("Covers", lambda standing: str(standing.scope)),
        Wrapped("Period", lambda standing: str(Period(standing.start, standing.end))),
        Wrapped("Mode", lambda standing: f"{'Enforced' if standing.enforced else 'Alerts'}, {standing.period}"),
        Text("Unit", "unit", on_page=False),
        Figure("Amount", amount("amount")),
        Spent("Spent", amount("spent"), lambda standing: costs_behind(actor, standing).url("costs")),
        Text("Leaves out", "gap", on_page=False),
        Figure("Held", amount("held")),
        Figure("Remaining", amount("remaining")),
        Figure("Forecast", lambda s: (s.forecast and s.forecast.final.expected, s.unit)),
        Day("Runs out", "runs_out", on_page=False),
    ]
    return Table("budgets", columns, standings, **options)


def signals_table(changes: QuerySet[SignalChange], *, named: bool) -> Table:
    columns = [
        Moment("When", "at"),
        Text("Budget", "budget.name", lambda change: reverse("budget", args=[change.budget_id]), on_page=named),
        SignalColumn("Signal", "signal"),
        Prose("Reason", "reason"),
    ]
    return Table("signals", columns, changes, page_size=10, empty="No signal has been recorded yet.")


def versions_table(versions: Sequence[Budget], currency: str, *, editable: bool) -> Table:
    def edit(version: Budget) -> str | None:
        return reverse("budget-edit", args=[version.pk]) if editable else None

    columns = [
        Text("From", lambda version: formats.when(version.start) if version.start else "The beginning", edit),
        Day("Until", "end"),
        *(Text(name.capitalize(), name) for name in ("period", "mode")),
        Figure("Amount", lambda version: (version.amount, KWH if version.unit == Unit.KWH else currency)),
    ]
    return Table("versions", columns, versions)
