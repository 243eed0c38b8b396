"""A file of every kind of import, for benchmarks.pages. Import it once Django is set up."""

import json
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.utils import timezone

from benchmarks.pages_addresses import values
from gridcost.accounts.models import Team
from gridcost.analytics.models import Contract
from gridcost.clock import DAY, month_of
from gridcost.fleet.models import Host
from gridcost.jobs.models import Job

ROWS = 2000  # In a file of events. A table of terms has a tenth as many.


def import_files() -> dict[str, tuple[str, Iterable[str]]]:
    """For each kind, its `set` options and its lines."""
    today, known = timezone.localdate(), values()
    began = timezone.now().replace(microsecond=0) - DAY
    known |= {"day": str(today), "contract": Contract.objects.earliest("pk").name, "first": str(month_of(today))}

    def table(header: str, line: str, rows: int = ROWS // 10, start: datetime = began, step_s: int = 10) -> list[str]:
        times = [f"{start + timedelta(seconds=step_s * n):%FT%TZ}" for n in range(rows + 1)]
        return [header, *(line.format(n=n + 1, at=times[n], then=times[n + 1], **known) for n in range(rows))]

    def as_json(fields: dict[str, object]) -> str:
        return json.dumps(fields).replace("{", "{{").replace("}", "}}").replace("<", "{").replace(">", "}")

    flow = {"reporter": "SRC", "bytes_sent": 9, "start_time": "<at>", "dest_google_service": {}}
    flow_entry = as_json({"insertId": "<n>", "jsonPayload": flow | {"src_instance": {"region": "new"}}})
    events = [
        ("run_start", 0),
        *((key, n) for n in range(ROWS) for key in ("epoch_start", "epoch_stop")),
        ("run_stop", ROWS),
    ]
    log = [
        {"time_ms": int(began.timestamp() + at) * 1000, "key": key, "metadata": {"epoch_num": n + 1}}
        for at, (key, n) in enumerate(events)
    ]
    cards = {f"card{n}": {"Average Graphics Package Power (W)": "300"} for n in range(8)}
    chips = ["| Chip | Type |", "| 0 | TPU v6e chip |", "Use", "| Device | Duty cycle |", "| 0 | 90% |"]
    racks = Host.objects.exclude(rack="").values_list("site__name", "rack").distinct()
    job = Job.objects.get(name=known["job"])
    snapshot = f"host=new time={began:%FT%TZ}"
    tables = {
        "budgets": table("budget,amount,period,mode,team,project", "new-{n},900,month,alert,{team},new-{n}"),
        "contracts": table("contract,vendor,start,end", "new-{n},New,{day},2099-01-01"),
        "egress": table("time,site,destination,bytes", "{at},new,internet,{n}", ROWS),
        "egress-rates": table("site,destination,from_gib,price_per_gib", "new,internet,{n},0.09"),
        "epochs": table(
            "job,epoch,start,end", "{job},{n},{at},{then}", ROWS // 10, job.start + timedelta(seconds=1), 1
        ),
        "exchange-rates": table("month,currency,rate", "{month},CHF,1.25", 1),
        "flow-logs": table("", flow_entry, ROWS),
        "focus": table(
            "ProviderName,BilledCost,BillingCurrency,BillingPeriodStart", "New,{n},USD,{first}T00:00Z", ROWS
        ),
        "hosts": table("host,site,pool,model,chips", "new-{n},new,new,h100,8"),
        "jobs": table("job,start,end,team,pool,chips", "new-{n},{at},{then},{team},{pool},1", ROWS),
        "measurements": table("workload,model,seconds_per_epoch", "new-{n},h100,{n}"),
        "orders": table("order,contract,model,chips,ordered", "new-{n},{contract},h100,8,{day}"),
        "pools": table("pool,backend", "new-{n},observe"),
        "quotas": ["team,chips", *(f"{name},64" for name in Team.objects.values_list("name", flat=True))],
        "racks": ["site,rack,power_limit_kw", *(f"{site},{rack},40" for site, rack in racks)],
        "rates": table("pool,model,site,vendor,price_per_chip_hour", "new-{n},h100,new,New,2.5"),
        "readings": table("time,host,device,metric,value", "{at},new,0,power_watts,300", ROWS),
        "sacct": table(
            "JobID|Account|Partition|State|Start|End|AllocTRES",
            "{n}|{team}|{pool}|COMPLETED|{at}|{then}|gres/gpu=1",
            ROWS,
        ),
        "sites": table("site,timezone,pue", "new-{n},UTC,1.25"),
        "tariffs": table("site,start,end,price_per_kwh", "new,{at},{then},0.25", ROWS),
        "teams": table("team,cost_centre", "new-{n},{n}"),
    }
    return {kind: ("", lines) for kind, lines in tables.items()} | {
        "mllog": (
            f"job=new team={known['team']} pool={known['pool']} chips=8",
            [f":::MLLOG {json.dumps(e)}" for e in log],
        ),
        "nvidia-smi": ("host=new", table("timestamp, index, power.draw [W]", "{at}, 0, 300 W", ROWS)),
        "rocm-smi": (snapshot, [json.dumps(cards)]),
        "tpu-info": (snapshot, chips),
    }
