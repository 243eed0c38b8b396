"""Finding jobs among millions."""

from django.db.models import Q, Value
from django.db.models.functions import StrIndex, Upper
from django.db.models.lookups import GreaterThan

from gridcost.accounts.models import Team
from gridcost.storage import rows_of

_LABELS = ("workload", "project", "user")
# Each step leaps along the column's index to its next value.
_VALUES = """
    (WITH RECURSIVE found AS (
        SELECT min("{0}") AS value FROM jobs_job
        UNION ALL SELECT (SELECT min("{0}") FROM jobs_job WHERE "{0}" > value) FROM found WHERE value IS NOT NULL
    ) SELECT '{0}', value FROM found WHERE strpos(upper(value), upper(%(text)s)) > 0)
"""
_SOME_NAMES = """
    SELECT upper(unnest(histogram_bounds::text::text[])) FROM pg_stats
    WHERE schemaname = current_schema AND tablename = 'jobs_job' AND attname = 'name'
"""
_MOST_TRIGRAMS = 6


def of_team(name: str) -> Q:
    """By its id, since PostgreSQL chooses an index by how many jobs that id has."""
    return Q(team__in=list(Team.objects.filter(name=name).values_list("pk", flat=True)))


def mentioning(text: str) -> Q:
    """Jobs with this text in their name, workload, project or user, in either case. Indexes answer all of it."""
    found = rows_of(" UNION ALL ".join(map(_VALUES.format, _LABELS)), {"text": text})
    values = {label: [value for name, value in found if name == label] for label in _LABELS}
    return Q(_in_name(text), *((f"{label}__in", values[label]) for label in _LABELS), _connector=Q.OR)


def _in_name(text: str) -> Q:
    """The index is slow for three letters that most names have. So of a long text it is asked only for the rarest."""
    trigrams = sorted({three for start in range(len(text) - 2) if (three := text[start : start + 3]).isalnum()})
    if len(trigrams) <= _MOST_TRIGRAMS:
        return Q(name__icontains=text)
    sample = "\n".join(name for (name,) in rows_of(_SOME_NAMES, {}))
    rarest = sorted(trigrams, key=lambda three: sample.count(three.upper()))[:_MOST_TRIGRAMS]
    whole = GreaterThan(StrIndex(Upper("name"), Upper(Value(text))), 0)
    return Q(whole, *(("name__icontains", three) for three in rarest))
