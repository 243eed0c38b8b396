"""Finding jobs among millions."""

from django.db import connection
from django.db.models import Q

from gridcost.accounts.models import Team

_LABELS = ("workload", "project", "user")
# Each step leaps along the column's index to its next value.
_VALUES = """
    (WITH RECURSIVE found AS (
        SELECT min("{0}") AS value FROM jobs_job
        UNION ALL SELECT (SELECT min("{0}") FROM jobs_job WHERE "{0}" > value) FROM found WHERE value IS NOT NULL
    ) SELECT '{0}', value FROM found WHERE strpos(upper(value), upper(%(text)s)) > 0)
"""


def of_team(name: str) -> Q:
    """By its id, since PostgreSQL chooses an index by how many jobs that id has."""
    return Q(team__in=list(Team.objects.filter(name=name).values_list("pk", flat=True)))


def mentioning(text: str) -> Q:
    """Jobs with this text in their name, workload, project or user, in either case. Indexes answer all of it."""
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(map(_VALUES.format, _LABELS)), {"text": text})
        found = cursor.fetchall()
    values = {label: [value for name, value in found if name == label] for label in _LABELS}
    return Q(Q(name__icontains=text), *((f"{label}__in", values[label]) for label in _LABELS), _connector=Q.OR)
