import numpy as np
import pytest
from django.utils import timezone

from gridcost.fleet.models import Rack, Site
from gridcost.plant.selectors import racks_in_trouble
from telemetry import services
from telemetry.models import Mapping
from telemetry.times import now_ms
from tests import builders as given
from tests.plant.surveys import surveyed
from tests.telemetry.feeds import feed
from tests.web.clients import signed_in
from tests.web.reading import table_of, text_of

pytestmark = pytest.mark.django_db
JANUARY = "first=2026-01-01&last=2026-01-31"


def racked(name, rack, limit_kw=None):
    given.host(name, rack=rack, base_watts=0, retired="2026-01-07")
    Rack.objects.update_or_create(site=given.one(Site, "dc"), name=rack, defaults={"power_limit_kw": limit_kw})


def now(metric, values, **labels):
    times = now_ms() - 60_000 * np.arange(len(values))[::-1]
    return services.LabelledSeries(metric, labels, times, values)


def device(host, watts, celsius, reasons=0):
    readings = {"POWER_USAGE": watts, "GPU_TEMP": celsius, "CLOCKS_EVENT_REASONS": reasons}
    feed(*(now(f"DCGM_FI_DEV_{name}", [value] * 3, host=host, gpu="0") for name, value in readings.items()))


def test_the_map_shows_which_racks_are_hot_or_near_their_limits_now():
    for host, rack, limit_kw in [("a", "r1", 1), ("b", "r1", 1), ("c", "r2", 1), ("d", "r3", None), ("e", "r4", 1)]:
        racked(host, rack, limit_kw)
    device("a", 500, 60), device("b", 450, 70), device("c", 300, 88, reasons=0x20), device("d", 200, 85)
    surveyed(priced=False)

    text = text_of(signed_in("finops").get("/racks"))
    assert (
        "r1 70 °C 0.950 of 1 kW Near limit r2 88 °C 0.300 of 1 kW Throttled r3 85 °C 0.200 kW Hot r4 — No power" in text
    )
    assert "Power now 1.45 kW" in text
    assert "Racks in trouble now 3 r2 at dc: throttled" in text
    assert [rack.place.rack for rack in racks_in_trouble(timezone.localdate())] == ["r2", "r3", "r1"]


def test_a_racks_own_meter_goes_before_its_hosts_and_a_counter_tells_power_too():
    racked("a", "r1", 10)
    services.mapping_save(Mapping(metric="pdu", subject="rack", quantity="power_watts", unit="W"))
    feed(now("pdu", [10_500] * 3, rack="r1"), now("hw_host_ambient_temperature", [27], host="a"))
    feed(now("gridcost_device_energy_joules", [0, 30_000, 60_000], host="a", gpu="0"))
    surveyed(priced=False)

    text = text_of(signed_in().get("/racks/rack?site=dc&rack=r1"))
    assert "Power now 10.5 of 10 kW At its peak, 10.5 of 10 kW" in text
    assert "Over limit. " in text
    assert "Inlet 27 °C" in text
    assert "Hosts now a — 0.500 kW" in text


def test_imported_hourly_readings_show_each_rack_at_its_worst_and_what_throttling_cost():
    given.site(electricity_per_kwh=0)
    racked("gpu-1", "r1", 2)
    for metric, values in {"power_watts": [500] * 4, "temperature_celsius": [60, 90, 90, 60]}.items():
        given.readings(values, device=0, metric=metric)
    given.readings([0, 0x20, 0x20, 0], device=0, metric="throttle_reasons")
    given.job(hours=4, host="gpu-1", devices=[0])
    surveyed()

    page = signed_in().get("/racks")
    figures = ["Throttled", "90", "0.500"]
    assert "Racks at their worst, January 2026" in text_of(page)
    assert [list(row.values()) for row in table_of(page, "racks")] == [
        ["r1", "dc", *figures, "25%", "1.50", "2", "$2.00"]
    ]
    for period in (JANUARY, "first=2025-06-01&last=2026-01-31"):
        [host] = table_of(signed_in().get(f"/racks/rack?site=dc&rack=r1&{period}"), "hosts")
        assert list(host.values()) == ["gpu-1", *figures, "1.50", "2", "$2.00"]


def test_with_no_readings_it_says_where_they_come_from():
    assert "No power or heat has been read" in text_of(signed_in().get("/racks"))
    assert signed_in().get("/racks/rack?site=dc&rack=nowhere").status_code == 404
