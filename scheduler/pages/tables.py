"""The queue's tables."""

import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.html import format_html

from gridcost.accounts.models import Team
from gridcost.jobs.models import State
from gridcost.web import formats
from gridcost.web.columns import Column, Duration, Moment, Money, Number, Prose, Share, Text, unpriced_marked
from gridcost.web.tables import Table
from scheduler import backlog, running
from scheduler.models import Submission
from scheduler.planner.obstacles import Obstacle
from scheduler.planner.wording import hardware

PAGE_SIZE = 25


@dataclass(frozen=True)
class _Noted(Column):
    """With a second line, in small print."""

    _: KW_ONLY
    note: Callable[[Any], str]

    css = "whole"

    def marked(self, row: Any, text: str) -> str:
        return format_html('{}<span class="interval">{}</span>', text, self.note(row))


class _Progress(Share, _Noted):
    css = "progress"


@dataclass(frozen=True)
class _Told(Prose):
    """After a badge."""

    _: KW_ONLY
    badge: Callable[[Any], tuple[str, str]]  # Its tone and its words.

    def marked(self, row: Any, text: str) -> str:
        return format_html('<span class="badge {}">{}</span> {}', *self.badge(row), text if self.of(row) else "")


class _Spent(Money):
    def marked(self, row: Any, text: str) -> str:
        if _is_unpriced(row):
            return unpriced_marked(text, row.spent)
        if row.spent is None or not (hold := _hold(row)):
            return text
        used = min(round(100 * row.spent / hold), 100)
        return format_html('{}<span class="meter under"><span style="width: {}%"></span></span>', text, used)


def job_url(name: str) -> str:
    return name and reverse("job", args=[name])


def tone_of(obstacle: Obstacle) -> str:
    return "warn" if obstacle.needs_someone else "good" if obstacle is Obstacle.SOON else ""


def waiting_table(team: Team | None, only: Obstacle | None, now: datetime) -> Table:
    rows: QuerySet[Submission] = backlog.waiting_of(team).select_related("job__team", "promise")
    places = backlog.places(team)
    columns = [
        Number("Turn", lambda row: places.get(row.pk)),
        Text("Job", "job.name", link=lambda row: job_url(row.job.name), order="job__name"),
        Text("Team", "job.team.name", order="job__team__name", on_page=not team),
        Text("User", "job.user", on_page=False),
        _Noted("Asks for", _asked, note=lambda row: f"for up to {_limit(row.step.max_runtime)}"),
        _Noted("Priority", lambda row: row.read.priority.capitalize(), note=_due),
        Moment("Deadline", "read.deadline", on_page=False),
        Moment("Submitted", "submitted", on_page=False),
        Duration("Waited", lambda row: max((now - row.waiting_since).total_seconds(), 0)),
        Text("Waiting for", lambda row: Obstacle(row.obstacle).label, on_page=False),
        _Told("Why", _why, badge=lambda row: (tone_of(kind := Obstacle(row.obstacle)), kind.label.capitalize())),
    ]
    if only is None:
        return Table("waiting", columns, rows, empty="No job is waiting.", page_size=PAGE_SIZE)
    empty = f"No job is waiting for {only.label}."
    return Table("waiting", columns, rows.filter(obstacle=only), empty=empty, page_size=PAGE_SIZE)


def running_table(team: Team | None, now: datetime) -> Table:
    def progress(row: Any) -> running.Progress:
        return running.progress_of(row, row.epochs, now.timestamp())

    columns = [
        Text("Job", "order.job", link=lambda row: job_url(row.order.job), order="submission__job__name"),
        Text("Team", "order.team", order="submission__job__team__name", on_page=not team),
        _Noted(
            "Hardware",
            lambda row: hardware(row.order.shape),
            note=lambda row: f"in {row.pool.name}{', spot' * row.order.spot}",
        ),
        Text("Pool", "pool.name", on_page=False),
        _Progress("Progress", lambda row: (it := progress(row)).done / it.whole, note=lambda row: _told(progress(row))),
        _Spent("Spent", lambda row: None if _is_unpriced(row) and not row.spent else row.spent),
        Money("Hold", _hold, order="attempt__hold__amount"),
        Text("Status", "submission.job.state", on_page=False),
        _Told("State", lambda row: "" if row.is_quiet else row.submission.job.reason, badge=_state),
    ]
    return Table(
        "running", columns, running.running_of(team), empty="No submitted job is running.", page_size=PAGE_SIZE
    )


def _asked(row: Submission) -> str:
    step = row.step
    any_of = " or ".join(step.hardware[:3]) + " …" * (len(step.hardware) > 3) or f"{step.memory:,g} GB of memory"
    return f"{step.slices} × {any_of}" if step.slices > 1 else any_of


def _limit(seconds: float) -> str:
    """Limits are mostly round, and "12 h" is plainer than "12 h 00 min"."""
    return re.sub(r" 0+ \w+$", "", formats.duration(seconds))


def _due(row: Submission) -> str:
    return f"due {formats.when(row.read.deadline)}" if row.read.deadline else ""


def _why(row: Submission) -> str:
    if not (hasattr(row, "promise") and (promise := row.promise).by):
        return row.job.reason
    return f"{row.job.reason} It is next for {promise.hardware}, which comes free by {formats.when(promise.by)}."


def _told(progress: running.Progress) -> str:
    if progress.in_epochs:
        return f"{progress.done:,} of {progress.whole:,} epochs"
    return f"of its {_limit(progress.whole)} limit"


def _state(row: Any) -> tuple[str, str]:
    state = row.submission.job.state
    return ("warn", "Needs a look") if state == State.RUNNING and not row.is_quiet else ("info", state.capitalize())


def _is_unpriced(row: Any) -> bool:
    job = row.submission.job
    return hasattr(job, "total") and job.total.figures.unpriced


def _hold(row: Any) -> int | None:
    """Of an unpriced attempt it is only a part of the worst case, and so is not shown."""
    return row.attempt.hold.amount or None if hasattr(row.attempt, "hold") and not _is_unpriced(row) else None
