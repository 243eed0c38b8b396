"""The scenarios and the pilot that the sample grid's buyers have saved."""

from datetime import datetime

from django.db import transaction

from gridcost.analytics.models import Pilot, Scenario
from gridcost.analytics.records import record_save
from gridcost.analytics.scenarios.starting import starting_figures
from gridcost.demo.importing import DEMO
from gridcost.demo.workloads import LLM
from gridcost.fleet.models import Pool


@transaction.atomic
def plans_save(now: datetime) -> None:
    if Scenario.objects.exists() or Pilot.objects.exists():
        return
    figures = {field: start.value for field, start in starting_figures("h100", LLM.name, now).items()}
    figures |= {"committed_per_chip_hour": 2.6, "spares_percent": 3, "failure_percent": 4}
    base = {"model": "h100", "workload": LLM.name, "chips": 64, **figures}
    pools = Pool.objects.in_bulk(field_name="name")
    for record in (
        Scenario(name="Buy 64 H100s", way="buy", **base),
        Scenario(name="Commit to 64 H100s", way="commit", **base),
        Scenario(name="Buy 64 H100s, if demand halves", way="buy", **base | {"utilisation_percent": 40}),
        Pilot(
            **{"name": "MI300X for fine-tuning", "workload": LLM.name},
            **{"pool": pools["oslo-mi300x"], "baseline": pools["oslo-h100"]},
            **{"min_throughput_percent": 100, "min_success_percent": 80, "max_thermal_events": 5},
        ),
    ):
        record.full_clean()
        record_save(record, DEMO)
