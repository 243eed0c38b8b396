from gridcost.analytics.models.contracts import Contract, Order
from gridcost.analytics.models.pilots import Pilot
from gridcost.analytics.models.records import Record
from gridcost.analytics.models.savings import Saving, SavingsReport, SyncCount
from gridcost.analytics.models.scenarios import Scenario
from gridcost.analytics.models.summaries import Anomaly, Cohort, PricedDay, RereadJob, Rest, RunSummary, RunTotal

__all__ = [
    "Anomaly",
    "Cohort",
    "Contract",
    "Order",
    "Pilot",
    "PricedDay",
    "Record",
    "RereadJob",
    "Rest",
    "RunSummary",
    "RunTotal",
    "Saving",
    "SavingsReport",
    "Scenario",
    "SyncCount",
]
