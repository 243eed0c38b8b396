from datetime import date

import pytest

from gridcost.accounts.models import AuditEvent
from gridcost.analytics.contracts.breaches import breaches
from gridcost.analytics.contracts.commitments import reservations, spendings
from gridcost.analytics.contracts.deliveries import deliveries, lead_times
from gridcost.clock import UTC_ZONE
from gridcost.errors import Refused
from gridcost.exchange.files import File
from gridcost.exchange.services import import_run
from gridcost.ledger import posting
from tests import builders as given

pytestmark = pytest.mark.django_db
TODAY = date(2026, 3, 1)
CONTRACT = """contract,vendor,start,end,delivery_days,late_percent_per_week,late_cap_percent,replacement_days,\
replacement_penalty,workload,max_kwh_per_epoch,energy_penalty
msa,Acme,2025-01-01,2027-01-01,30,0.5%,5%,3,$40,w,0.4,2"""
ORDERS = """order,contract,kind,model,chips,value,ordered,promised,delivered
on-time,msa,,NVIDIA H100,8,"250,000.00",2026-01-01,,2026-01-31
late,msa,,h100,8,100000,2026-01-01,,2026-02-14
stuck,msa,,h100,8,100000,2025-01-01,2025-06-01,
expected,msa,,h100,8,,2026-01-01,2026-02-22,2026-04-01
rma,msa,replacement,h100,2,,2026-02-01,,2026-02-09"""


def load(kind, text):
    return import_run(kind, [File(f"{kind}.csv", text.encode())])


def penalties():
    return {each.subject: each.penalty and each.penalty / 1e6 for each in breaches(deliveries(TODAY))}


def test_late_orders_earn_their_penalties_up_to_the_cap():
    load("contracts", CONTRACT)
    load("orders", ORDERS)
    assert penalties() == {"stuck": 5000, "late": 1000, "rma": 2 * 5 * 40, "expected": None}
    assert sorted(lead_times(TODAY)) == [("Acme", "h100", 30, 30), ("Acme", "h100", 30, 44)]


def test_a_repeated_import_changes_nothing_and_a_change_is_audited():
    load("contracts", CONTRACT)
    load("orders", ORDERS)
    assert (load("contracts", CONTRACT).unchanged, load("orders", ORDERS).unchanged) == (1, 5)
    load("orders", ORDERS.replace("2025-06-01,", "2025-06-01,2026-02-01"))
    change = AuditEvent.objects.get(action="order changed")
    assert (change.subject, change.before["delivered"], change.after["delivered"]) == ("stuck", None, "2026-02-01")


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("orders", ORDERS.replace("late,msa", "late,other"), "row 3, column contract: there is no contract called"),
        ("orders", ORDERS.replace("2026-02-14", "2025-02-14"), "row 3, column delivered: this cannot be before"),
        ("contracts", CONTRACT.replace(",w,", ",,"), "row 2, column workload: this is needed"),
        ("contracts", CONTRACT.replace("0.5%", "150"), "row 2, column late_percent_per_week"),
    ],
)
def test_a_faulty_row_is_named(kind, text, cause):
    load("contracts", CONTRACT)
    with pytest.raises(Refused, match=cause):
        load(kind, text)


def test_only_measured_energy_breaches_an_energy_guarantee():
    load("contracts", CONTRACT)
    given.site(electricity_per_kwh=0.1, pue=1)
    given.host(chips=1, vendor="ACME", retired="2026-02-01")
    given.epochs(given.job(hours=4, host="gpu-1", workload="w"), [1, 2, 3, 4])
    posting.sync()
    assert penalties() == {}  # Estimated at 585 W.
    given.readings([650] * 5, device=0)
    posting.sync()
    assert penalties() == {"w": pytest.approx(4 * (0.65 - 0.4) * 2)}


def test_commitments_show_what_is_used_and_what_expires():
    load("contracts", "contract,vendor,start,end,committed_spend\ncloud,cloud,2026-01-01,2026-01-21,1500")
    given.rate(2, terms="committed", chips=2, start="2026-01-01", end="2026-01-11")
    given.job(hours=60, chips=2)
    posting.sync()
    [chips], [spend] = reservations(given.at("2026-01-20"), UTC_ZONE), spendings(date(2026, 1, 20))
    assert (chips.used, chips.unused_cost, chips.term.state) == (0.25, 720 * 10**6, "ended")
    assert (spend.spent, spend.shortfall, spend.term.state) == (960 * 10**6, 540 * 10**6, "expiring")


def test_what_orders_leave_is_no_shortfall_until_the_end_is_near():
    load("contracts", "contract,vendor,start,end,committed_spend\nmsa,Acme,2025-01-01,2027-01-01,1000")
    load("orders", "order,contract,model,chips,ordered,value\npo,msa,h100,8,2026-01-01,900")
    [early], [late] = spendings(TODAY), spendings(date(2026, 12, 1))
    assert (early.remaining, early.shortfall, late.shortfall) == (100 * 10**6, None, 100 * 10**6)


def test_a_shortfall_follows_the_recent_pace_of_bills():
    load("contracts", "contract,vendor,start,end,committed_spend\ncloud,cloud,2025-01-01,2026-02-10,1000")
    given.rate(1, terms="committed", chips=1, start="2026-01-01", end="2026-01-31")
    posting.sync()
    [spend] = spendings(date(2026, 1, 30))
    assert (spend.spent, spend.shortfall) == (30 * 24 * 10**6, (1000 - 40 * 24) * 10**6)


def test_an_order_finds_its_contract_in_any_case():
    load("contracts", CONTRACT)
    assert load("orders", ORDERS.replace("late,msa", "late,MSA")).added == 5
    assert penalties()["late"] == 1000
