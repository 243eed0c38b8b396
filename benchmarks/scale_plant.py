"""Power, heat and egress for the large grid's whole history. Import it once Django is set up."""

from datetime import date

from django.db import connection

from gridcost.accounts.models import Organisation
from gridcost.plant import models
from gridcost.plant.layout import Layout
from gridcost.plant.staleness import settings_note
from gridcost.plant.survey import survey

# Every thirtieth host throttles once in each of three of its jobs a day, and every host sends traffic.
_MORE = """
    INSERT INTO plant_heatshare (host, device, kind, start, "end", day, job_id, amount)
    SELECT host.name, 0, 'throttled', start, start + interval '10 min', start::date, job_id, 200000
    FROM jobs_attempt attempt JOIN jobs_holding ON attempt_id = attempt.id JOIN fleet_host host ON host.id = host_id
    WHERE "end" >= %(day)s AND start::date = %(day)s AND host.id %% 30 = 0 AND attempt.id %% 5 = 0;
    INSERT INTO plant_heatevent (host, device, kind, start, "end", peak_celsius)
    SELECT host, device, kind, start, "end", 88 FROM plant_heatshare WHERE day = %(day)s;
    UPDATE plant_rackday SET throttled_seconds = 1800 WHERE day = %(day)s
        AND rack IN (SELECT rack FROM fleet_host WHERE id %% 30 = 0);
    UPDATE plant_meterday SET sent_bytes = 1e12 * random() WHERE day = %(day)s;
    UPDATE plant_siteday SET sent_bytes = 3e14 WHERE day = %(day)s
"""


def plant_add(first: date, yesterday: date) -> None:
    """Survey yesterday and today, and copy yesterday over the days before it."""
    settings_note(Layout(), Organisation.current().zone)
    models.Unsurveyed.objects.filter(day__lt=yesterday).delete()
    survey()
    models.EgressDay.objects.filter(day__lt=yesterday).delete()
    with connection.cursor() as cursor:
        cursor.execute(_MORE, {"day": yesterday})
        for model in (
            models.MeterDay,
            models.RackDay,
            models.SiteDay,
            models.EgressDay,
            models.HeatEvent,
            models.HeatShare,
        ):
            cursor.execute(_copies(model), {"day": yesterday, "days": (yesterday - first).days})
            cursor.execute(f"VACUUM ANALYZE {model._meta.db_table}")


def _copies(model: type) -> str:
    moved = {"day": "day - back", **{name: f"\"{name}\" - back * interval '24 hours'" for name in ("start", "end")}}
    names = [field.column for field in model._meta.concrete_fields if field.column != "id"]
    table, day = model._meta.db_table, "day" if "day" in names else "start::date"
    return f"""WITH original AS MATERIALIZED (SELECT * FROM {table} WHERE {day} = %(day)s)
        INSERT INTO {table} ({", ".join(map(connection.ops.quote_name, names))})
        SELECT {", ".join(moved.get(name, name) for name in names)}
        FROM generate_series(%(days)s, 1, -1) back, original"""
