from urllib.parse import parse_qsl, urlsplit

import pytest

from gridcost.accounts.models import AuditEvent
from gridcost.ledger import posting
from gridcost.plant.survey import survey
from gridcost.web.monitoring.mapping_forms import QUANTITIES
from telemetry.intake.mappings import MAPPABLE
from telemetry.models import Mapping
from tests import builders as given
from tests.telemetry.feeds import HOUR, every, feed, series
from tests.web.clients import signed_in
from tests.web.reading import link_of, table_of, text_of

pytestmark = pytest.mark.django_db


@pytest.fixture
def admin():
    return signed_in()


def start_from(admin, usual, **fields):
    url = link_of(admin.get("/mappings"), usual)
    return admin.post(url, dict(parse_qsl(urlsplit(url).query)) | fields, follow=True)


def test_every_quantity_that_can_be_mapped_is_offered():
    assert set(QUANTITIES) == {quantity.name.lower() for some in MAPPABLE.values() for quantity in some}


def test_dropped_metrics_are_offered_with_the_likely_first_until_they_are_mapped(admin):
    feed(series("go_threads", [0], 1), series("pdu_outlet_watts", [0], 1), source="snmp")
    page = admin.get("/mappings")

    assert [(row["Metric"], row["From"]) for row in table_of(page, "candidates")] == [
        ("pdu_outlet_watts", "snmp"),
        ("go_threads", "snmp"),
    ]
    assert 'value="pdu_outlet_watts"' in admin.get(link_of(page, "Map it")).text.partition("<datalist")[0]
    page = start_from(admin, "Rack PDU power", metric="pdu_outlet_watts")
    assert [row["Metric"] for row in table_of(page, "candidates")] == ["go_threads"]


def test_a_mapped_pdus_outlets_add_up_to_its_racks_energy(admin):
    start_from(admin, "Rack PDU power", metric="pdu_watts", subject_label="cabinet")
    feed(*(series("pdu_watts", every(60, 0, 2 * HOUR), 1500, cabinet="r7", outlet=outlet) for outlet in (1, 2)))
    posting.sync()
    survey()

    [rack] = table_of(admin.get("/racks?first=2026-01-01&last=2026-01-01"), "racks")
    assert (rack["Rack"], rack["Own meter’s kWh"], rack["Peak kW"]) == ("r7", "6", "3")


def test_mapped_egress_is_billed(admin):
    given.host("a")
    given.egress_rate("0.10", site="dc")
    start_from(admin, "Egress bytes", metric="nat_bytes_total")
    feed(series("nat_bytes_total", [0, 60], [0, 20 * 2**30]))

    assert given.total(component="egress") == 2


def test_a_mapping_that_cannot_work_is_refused_in_words(admin):
    page = start_from(admin, "Egress bytes", metric="nat_bytes_total", destination="")

    assert "Egress needs a destination" in text_of(page)
    assert not AuditEvent.objects.filter(action="mapping added").exists()


def test_a_mapping_is_changed_and_removed_with_an_audit_trail(admin):
    url = link_of(start_from(admin, "Inlet temperature", metric="inlet"), "inlet")
    changed = {"metric": "inlet", "subject": "rack", "measures": "inlet_temperature_celsius dCel"}

    [row] = table_of(admin.post(url, changed, follow=True), "mappings")
    assert row["Measures"] == "Inlet temperature, tenths of °C"
    admin.post(f"{url}/remove")
    event = AuditEvent.objects.get(action="mapping changed")
    assert (event.before["unit"], event.after["unit"], Mapping.objects.count()) == ("Cel", "dCel", 0)
