import pytest

from telemetry import selectors
from telemetry.errors import Rejected
from telemetry.meters import Quantity
from telemetry.models import Mapping
from telemetry.services import mapping_save, raw_expire
from telemetry.times import now_ms
from tests.telemetry.feeds import DAY, HOUR, KWH, every, feed, ms, series

pytestmark = pytest.mark.django_db
TIMES = every(60, 0, HOUR)
NO_HOST = {"Hostname": None, "gpu": None}


def mapped(metric, subject, quantity, unit, **more):
    mapping_save(Mapping(metric=metric, subject=subject, quantity=quantity, unit=unit, **more))


def test_a_racks_feeds_add_up_and_its_replicas_do_not():
    mapped("pdu_kw", "rack", "power_watts", "kW", subject_label="Cabinet", match="phase=tot*")
    feeds = [{"instance": pdu, "prometheus_replica": replica} for pdu in ("pdu-a", "pdu-b") for replica in (0, 1)]
    feed(
        *(
            series("pdu_kw", TIMES, 6, Cabinet="r1", phase=phase, **one, **NO_HOST)
            for one in feeds
            for phase in ("total", "L1")
        )
    )
    [(rack, vitals)] = selectors.vitals_read("rack", ms([0, DAY]))
    assert (rack, vitals.whole_joules.tolist()) == ("r1", [pytest.approx(12 * KWH)])
    assert [reading.value for reading in selectors.latest_readings(Quantity.POWER_WATTS, 0, "rack")] == [12_000]
    assert selectors.hosts_seen() == []


def test_a_racks_inlet_is_its_warmest_sensor():
    mapped("probe", "rack", "inlet_temperature_celsius", "dCel")
    feed(*(series("probe", [0], tenths, rack="r1", height=tenths, **NO_HOST) for tenths in (215, 268)))
    [reading] = selectors.latest_readings(Quantity.INLET_TEMPERATURE_CELSIUS, 0, "rack")
    assert (reading.subject, reading.value) == ("r1", 26.8)


def test_bytes_are_egress_only_where_their_destination_is_known_and_are_kept_for_good():
    mapped("sent", "host", "egress_bytes", "By", destination_label="class")
    flows = [({"class": "internet", "pod": "p", "namespace": "n"}, 10), ({"class": "zone"}, 1), ({}, 500)]
    receipt = feed(*(series("sent", TIMES, rate * TIMES, gpu=None, **labels) for labels, rate in flows))
    assert receipt.unknown == len(TIMES)
    for _ in range(2):
        found = selectors.egress_read({"a": ms([0, 900, DAY])})
        assert {(one.destination, one.namespace, one.pod): one.sent_bytes.tolist() for one in found} == {
            ("internet", "n", "p"): pytest.approx([9000, 27_000]),
            ("zone", "", ""): pytest.approx([900, 2700]),
        }
        raw_expire(now_ms() + 91 * DAY * 1000, lambda *window: {})


def test_a_mapping_goes_before_the_built_in_rule():
    mapped("DCGM_FI_DEV_POWER_USAGE", "device", "power_watts", "W", subject_label="machine")
    feed(series("DCGM_FI_DEV_POWER_USAGE", [0], 1, machine="mine"))
    assert [host.name for host in selectors.hosts_seen()] == ["mine"]


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"metric": 'x{a="b"}'}, "name alone"),
        ({"subject": "room"}, "device, host, rack, site"),
        ({"subject": "rack", "quantity": "egress_bytes"}, "For a rack"),
        ({"unit": "kWh"}, "W, mW, kW"),
        ({"quantity": "egress_bytes", "unit": "By"}, "needs a destination"),
        ({"destination": "internet"}, "Only egress_bytes"),
        ({"match": 'name=~"a.*"'}, "label=value"),
        ({"match": "name!=a"}, "label=value"),
        ({"metric": "taken"}, "already has"),
    ],
)
def test_a_mapping_that_could_not_work_is_rejected(fields, says):
    mapped("taken", "host", "power_watts", "W")
    with pytest.raises(Rejected, match=says):
        mapped(**{"metric": "x", "subject": "host", "quantity": "power_watts", "unit": "W"} | fields)
