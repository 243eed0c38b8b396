import json

import pytest

from gridcost.errors import Refused
from gridcost.fleet.models import Host
from telemetry import selectors
from telemetry.meters import Quantity
from tests import builders as build

GIVEN = {"host": "gpu-1", "time": "2026-01-05T12:00Z"}
BOXES = """TPU Chips
┏━━━━━━━━━━━━━┳━━━━━━━━━━━━━┓
┃ Chip        ┃ Type        ┃
┡━━━━━━━━━━━━━╇━━━━━━━━━━━━━┩
│ /dev/accel0 │ TPU v3 chip │
│ /dev/accel1 │ TPU v3 chip │
└─────────────┴─────────────┘
TPU Runtime Utilization
┃ Device ┃ Duty cycle ┃
│ 0      │     10.00% │
│ 1      │     20.00% │
│ 2      │        N/A │
│ 3      │     40.00% │
"""


def latest(quantity):
    return [reading.value for reading in sorted(selectors.latest_readings(quantity, 0))]


def card(watts):
    return json.dumps({"card0": {"Average Graphics Package Power (W)": watts}, "system": {"Driver version": "6"}})


def test_a_real_run_of_rocm_smi(load, shared):
    load("rocm-smi", shared / "exporters/amd/mi100_rocm602.json", set=GIVEN)
    assert list(Host.objects.values_list("name", "chips")) == [("gpu-1", 4)]
    assert "MI100" in selectors.hosts_seen()[0].model_name
    assert sum(latest(Quantity.POWER_WATTS)) == 162
    assert max(latest(Quantity.TEMPERATURE_CELSIUS)) == 58


def test_a_real_run_of_tpu_info(load, shared):
    load("tpu-info", shared / "exporters/tpu/tpu-info_v6e.txt", set=GIVEN)
    assert list(Host.objects.values_list("name", "model", "chips")) == [("gpu-1", "v6e", 4)]
    assert latest(Quantity.UTILIZATION_PERCENT) == [100] * 4
    assert latest(Quantity.TENSOR_UTILIZATION_PERCENT) == [13.60, 14.81, 14.36, 13.60]
    assert sum(latest(Quantity.MEMORY_USED_BYTES)) / 2**30 == pytest.approx(49.65)
    assert latest(Quantity.POWER_WATTS) == []


def test_runs_minutes_apart_give_energy_on_the_sites_clock(load):
    build.site()
    build.host(retired="2026-02-01")
    for minute, watts in [(0, "200.0"), (3, "400.125"), (3, "400.000")]:
        load("rocm-smi", card(watts), set=GIVEN | {"time": f"2026-01-05 12:0{minute}"})
    assert build.costs().total.measured_kwh == pytest.approx(0.015)


@pytest.mark.parametrize("space", [" ", "\N{NO-BREAK SPACE}"])
def test_tpu_infos_boxes_are_read_and_a_chips_cores_are_one_chip(load, space):
    load("tpu-info", BOXES.replace(" ", space), set=GIVEN)
    assert latest(Quantity.UTILIZATION_PERCENT) == [20, 40]


@pytest.mark.parametrize(
    ("kind", "files", "given", "says"),
    [
        ("rocm-smi", [card("1")], {"host": "gpu-1"}, "--set time="),
        ("tpu-info", [BOXES], GIVEN | {"host": ""}, "--host NAME"),
        ("rocm-smi", [card("1")], GIVEN | {"time": "noon"}, "value given for time"),
        ("rocm-smi", [card("1"), card("2")], GIVEN, "one file of rocm-smi at a time"),
        ("rocm-smi", [card("1")[:-9]], GIVEN, "not one run of rocm-smi"),
        ("rocm-smi", [card("1") * 2], GIVEN, "not one run of rocm-smi"),
        ("rocm-smi", ["[1]"], GIVEN, "not one run of rocm-smi"),
        ("rocm-smi", [card("N/A")], GIVEN, "has no reading"),
        ("tpu-info", [card("1")], GIVEN, "0 tables of TPU chips"),
        ("tpu-info", [BOXES * 2], GIVEN, "2 tables of TPU chips"),
        ("tpu-info", [BOXES[:-6]], GIVEN, "cut short"),
    ],
)
def test_what_is_not_one_whole_run_with_its_host_and_time_is_refused(load, kind, files, given, says):
    with pytest.raises(Refused, match=says):
        load(kind, *files, set=given)
