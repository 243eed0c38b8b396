import io
import json
from decimal import Decimal

import pandas as pd
import pytest

from gridcost.accounts.models import AuditEvent
from gridcost.analytics.models import Contract, Order, Scenario
from gridcost.fleet.models import Pool
from gridcost.ledger import posting
from gridcost.web.formats import MISSING
from tests import builders as given
from tests.web.clients import signed_in, with_token
from tests.web.reading import link_of, table_of, text_of

pytestmark = pytest.mark.usefixtures("grid")
CONTRACT = {"name": "msa", "vendor": "Acme", "start": "2025-01-01", "end": "2199-01-01", "delivery_days": 30}
ORDER = {"name": "po-1", "kind": "purchase", "model": "NVIDIA A100", "chips": 8, "value": 1000, "ordered": "2025-01-01"}


def rows(route):
    return with_token("procurement").get(f"/api/v1/{route}").json()["rows"]


def started(client, **changes):
    """The form as it is first shown, sent back."""
    form = client.get("/scenarios/new?model=h100&chips=8&workload=resnet").context["form"]
    return {field.name: field.value() for field in form if field.value() is not None} | changes


def test_the_penalty_on_an_order_of_unknown_value_is_not_shown_as_nothing():
    client = signed_in("finops")
    client.post("/contracts/new", CONTRACT | {"late_percent_per_week": 1})
    page = client.post(
        "/contracts/orders/new", ORDER | {"contract": Contract.objects.get().pk, "value": ""}, follow=True
    )
    assert [row["Penalty due"] for row in table_of(page, "breaches")] == [MISSING]
    assert f"Penalties due to you {MISSING}" in text_of(page)


def test_an_overdue_order_shows_its_penalty_and_its_substitutes_and_every_edit_is_audited():
    client = signed_in("finops")
    client.post("/contracts/new", CONTRACT | {"late_percent_per_week": 1, "late_cap_percent": 10})
    contract = Contract.objects.get()
    page = client.post("/contracts/orders/new", ORDER | {"contract": contract.pk}, follow=True)
    assert table_of(page, "breaches")[-1]["Penalty due"] == "$100.00"
    assert table_of(page, "orders")[0]["Value"] == "$1,000.00"
    assert table_of(client.get(link_of(page, "Substitutes")), "substitutes")[0]["How"] == "Rent now, in cloud"
    assert [(row["order"], row["state"], row["value"]) for row in rows("orders")] == [
        ("po-1", "overdue", "1000.000000")
    ]
    assert (rows("breaches")[0]["penalty"], rows("contracts")[0]["spent"]) == ("100.000000", "1000.000000")
    assert rows("substitutes?model=a100")[0]["rent_per_chip_hour"] == "10.000000"

    assert "still has orders" in client.post(f"/contracts/{contract.pk}/remove").text
    edit = link_of(page, "po-1")
    assert 'value="1000"' in client.get(edit).text
    client.post(edit, ORDER | {"contract": contract.pk, "delivered": "2025-02-07"})
    assert rows("breaches")[0]["penalty"] == "10.000000"
    client.post(f"/contracts/orders/{Order.objects.get().pk}/remove")
    trail = AuditEvent.objects.filter(subject__in=["msa", "po-1"]).order_by("pk").values_list("action", flat=True)
    assert list(trail) == ["contract added", "order added", "order changed", "order removed"]


def test_committed_chips_are_listed_with_their_use():
    given.rate(2, pool="reserved", terms="committed", chips=1, start="2026-01-01", end="2026-01-02")
    posting.sync()
    assert table_of(signed_in().get("/contracts"), "commitments")[0]["Paid and unused"] == "$48.00"
    assert (rows("commitments")[0]["used"], rows("commitments")[0]["pool"]) == (0, "reserved")


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_a_scenario_reads_the_same_on_its_page_in_the_api_and_in_every_export():
    client = signed_in("finops")
    page = client.post("/scenarios/new", started(client, name="=1+1", lead_time_weeks=10), follow=True)
    [scenario] = rows("scenarios")
    tcos = [Decimal(way["tco"]) for way in scenario["ways"]]
    assert [row["TCO"] for row in table_of(page, "ways")] == [f"${tco:,.0f}" for tco in tcos]
    assert len(scenario["ways"][0]["sensitivity"]) == len(table_of(page, "sensitivity"))
    readers = {
        "csv": pd.read_csv,
        "xlsx": lambda file: pd.read_excel(file, engine="calamine"),
        "parquet": pd.read_parquet,
    }
    readers["json"] = lambda file: pd.DataFrame(json.load(file)["rows"])
    for format, read in readers.items():
        table = read(io.BytesIO(client.get(f"/exports/scenarios?format={format}").getvalue()))
        assert list(map(float, table["tco"])) == list(map(float, tcos))
        assert table["scenario"][0].lstrip("'") == "=1+1"


def test_a_copy_stands_beside_its_original_with_what_differs():
    client = signed_in("finops")
    client.post("/scenarios/new", started(client, name="three", years=3))
    client.post(f"/scenarios/{Scenario.objects.get().pk}/edit", started(client, name="five", years=5, copy=""))
    assert table_of(client.get("/scenarios"), "assumptions") == [{"Assumption": "Years", "five": "5", "three": "3"}]


def test_procurement_may_try_a_scenario_but_not_save_it():
    client = signed_in("procurement")
    assert len(table_of(client.post("/scenarios/new", started(client, preview="")), "ways")) == 2
    assert client.post("/scenarios/new", started(client)).status_code == 403
    assert not Scenario.objects.exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"way": "spot"}, "The plan needs this price."),
        ({"electricity_per_kwh": ""}, "This is needed with price per chip."),
        ({"utilisation_percent": 0}, "greater than or equal to 1"),
        ({"pue": "nan"}, "Enter a number."),
        ({"lead_time_weeks": 250}, "would not arrive"),
    ],
)
def test_a_faulty_scenario_is_refused_with_its_cause(changes, cause):
    client = signed_in("finops")
    assert cause in text_of(client.post("/scenarios/new", started(client, **changes)))
    assert not Scenario.objects.exists()


def test_a_saving_leads_to_its_job_and_totals_the_same_in_the_api():
    given.epochs(given.job("full", hours=30, workload="resnet", precision="fp32"), [1, 2], hours=15)
    posting.sync()
    page = signed_in("engineer").get("/savings?first=2026-01-01&last=2026-01-31")
    assert [row["Saving"] for row in table_of(page, "savings")] == ["$275.00", "$275.00"]
    reply = with_token("engineer").get("/api/v1/savings?start=2026-01-01&end=2026-02-01").json()
    assert (reply["total"], reply["rows"][0]["link"], link_of(page, "full")) == ("275.000000", *["/jobs/full"] * 2)


def test_a_pilot_with_one_run_has_too_little_evidence():
    pools = {"pool": Pool.objects.get(name="cloud").pk, "baseline": Pool.objects.get(name="owned").pk}
    client, pilot = signed_in("finops"), {"name": "trial", "workload": "resnet", **pools}
    assert "Give at least one threshold." in client.post("/pilots/new", pilot).text
    page = client.post("/pilots/new", pilot | {"min_throughput_percent": 100}, follow=True)
    assert "At least 100% 64% — 1 100% 1 Too little evidence" in text_of(page)
    assert rows("pilots")[0]["gates"][0]["pilot"] == {
        "value": pytest.approx(0.64),
        "runs": 1,
        "low": None,
        "high": None,
    }
