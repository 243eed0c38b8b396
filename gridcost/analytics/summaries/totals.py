"""Storing runs' summaries, with their totals by day, week, month and ever, in the caller's transaction."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date
from operator import itemgetter

from django.db import connection
from django.db.models import Exists, OuterRef

from gridcost.analytics.models import Cohort, RunSummary, RunTotal
from gridcost.analytics.parts import PARTS
from gridcost.analytics.results import PRODUCTS, UNITS, Setup
from gridcost.analytics.spans import Grain, span_of
from gridcost.analytics.summaries.outcomes import Outcome
from gridcost.ledger.figures import FIGURES
from gridcost.storage import among, copy_rows

_PROGRESSED = "(epochs > 0 OR work_seconds > 0 OR steps > 0 OR samples > 0 OR tokens > 0)"
# A run that succeeded and reported no progress did not waste its time: how it spent it is unknown.
_REPORTED = f"({_PROGRESSED} OR NOT succeeded)"
_METERED = "(measured_kwh <> 0 AND epochs > 0)"
_AS_THEY_ARE = (*FIGURES, *PARTS, *UNITS, "wall_seconds", "work_seconds", "thermal_events", "watched_hours")
# What one run adds to each sum.
_SUMS = {name: name for name in _AS_THEY_ARE} | {
    "runs": "1",
    "succeeded": "succeeded::int",
    "progressed": f"{_PROGRESSED}::int",
    "reported": f"{_REPORTED}::int",
    "reported_seconds": f"held_seconds * {_REPORTED}::int",
    "watched": "(watched_hours > 0)::int",
    "training_hours": "coalesce(nullif(chip_hours, 0), core_hours) * (epochs > 0 OR NOT succeeded)::int",
    "metered_runs": f"{_METERED}::int",
    "metered_epochs": f"epochs * {_METERED}::int",
    "metered_kwh": f"measured_kwh * {_METERED}::int",
}
_FACTORS = _SUMS | {"kwh": "measured_kwh + estimated_kwh"}
_PRODUCTS = (f"sum(({_FACTORS[one]})::float * ({_FACTORS[other]}))" for one, other in PRODUCTS)
_LACKING = " + ".join(f"{1 << bit} * ({unit} = 0)::int" for bit, unit in enumerate(UNITS))

_SPANS = "unnest(%(cohorts)s::bigint[], %(starts)s::date[], %(ends)s::date[]) AS span (cohort, start, stop)"
_DELETE = f"""
    DELETE FROM analytics_runtotal total USING {_SPANS}
    WHERE cohort_id = cohort AND grain = %(grain)s AND total.start = span.start
"""
_INSERT = f"INSERT INTO analytics_runtotal (cohort_id, grain, start, {', '.join(_SUMS)}, lacking, products, times)"
_FROM_RUNS = f"""{_INSERT}
    SELECT cohort, %(grain)s, span.start, {", ".join(f"sum({each})" for each in _SUMS.values())},
        bit_or(({_LACKING}) * {_PROGRESSED}::int), ARRAY[{", ".join(_PRODUCTS)}],
        coalesce(string_agg(float8send(wall_seconds), '') FILTER (WHERE succeeded), '')
    FROM {_SPANS} JOIN analytics_runsummary ON cohort_id = cohort AND day = span.start
    GROUP BY cohort, span.start
"""
# All of a cohort's times would be megabytes to write again for each new run, so they go no higher than months.
_FROM_FINER = f"""{_INSERT}
    SELECT cohort, %(grain)s, span.start, {", ".join(f"sum({name})" for name in _SUMS)},
        bit_or(lacking), ARRAY[{", ".join(f"sum(products[{n}])" for n, _ in enumerate(PRODUCTS, 1))}],
        coalesce(string_agg(times, '') FILTER (WHERE grain < {Grain.MONTH}), '')
    FROM {_SPANS} JOIN analytics_runtotal finer
        ON cohort_id = cohort AND grain = %(grain)s - 1 AND finer.start >= span.start AND finer.start < stop
    GROUP BY cohort, span.start
"""


def summaries_replace(jobs: Collection[int], outcomes: Iterable[Outcome]) -> None:
    """Of these jobs, those with no outcome are left with no summary."""
    old, new = RunSummary.objects.filter(job__in=among(jobs)), list(outcomes)
    left = set(old.values_list("cohort", "day").distinct())
    old.delete()
    cohorts = _cohorts(new)
    if new:
        values = itemgetter(*(columns := list(new[0].fields)))
        rows = ((cohort, *values(each.fields)) for cohort, each in zip(cohorts, new, strict=True))
        copy_rows(RunSummary, ["cohort_id", *columns], rows)
    totals_write(left | {(cohort, each.fields["day"]) for cohort, each in zip(cohorts, new, strict=True)})
    if left:
        emptied = ~Exists(RunTotal.objects.filter(cohort=OuterRef("pk")))
        Cohort.objects.filter(emptied, pk__in=among(cohort for cohort, _ in left)).delete()


def totals_write(changed: Collection[tuple[int, date]]) -> None:
    """For each (cohort id, day). Every grain is summed afresh from the one below it, so no error can build up."""
    with connection.cursor() as cursor:
        for grain in Grain if changed else ():
            spans = {day: span_of(day, grain) for day in {day for _, day in changed}}
            cohorts, starts, ends = map(list, zip(*{(cohort, *spans[day]) for cohort, day in changed}, strict=True))
            parameters = {"grain": grain.value, "cohorts": cohorts, "starts": starts, "ends": ends}
            cursor.execute(_DELETE, parameters)
            cursor.execute(_FROM_FINER if grain else _FROM_RUNS, parameters)


def _cohorts(outcomes: Sequence[Outcome]) -> list[int]:
    """The id of each one's cohort, which is made if it is new."""
    keys, fields = [(each.team_id, *each.setup) for each in outcomes], ("team_id", *Setup._fields)
    stored = Cohort.objects.filter(workload__among={each.setup.workload for each in outcomes})
    ids = {tuple(key): pk for pk, *key in stored.values_list("pk", *fields)}
    new = {key: Cohort(**dict(zip(fields, key, strict=True))) for key in dict.fromkeys(keys) if key not in ids}
    Cohort.objects.bulk_create(new.values())
    return [ids.get(key) or new[key].pk for key in keys]
