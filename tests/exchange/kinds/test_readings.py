import pytest

from gridcost.errors import Refused
from telemetry.meters import Quantity
from telemetry.selectors import hosts_seen, latest_readings
from telemetry.services import compact
from telemetry.times import DAY_MS, now_ms
from tests import builders as build

GIVEN = {"set": {"host": "gpu-1"}, "timezone": "UTC"}


def polls(line, cards=(0,)):
    """An hour of polls, a minute apart."""
    times = (f"2026/01/05 {12 + minute // 60}:{minute % 60:02}:00" for minute in range(61))
    return "".join(f"{time}.{card:03}, {line.format(card)};;" for time in times for card in cards)


def measured_kwh():
    return pytest.approx(build.costs().total.measured_kwh, rel=1e-4)


@pytest.fixture(autouse=True)
def host(db):
    build.site()
    build.host(retired="2026-02-01")


def test_a_table_of_readings_gives_energy_however_often_it_is_imported(load):
    rows = [f"2026-01-05 {12 + n}:00,GPU-1,Energy_Joules,{joules}," for n, joules in enumerate([0, "", 7_200_000])]
    for _ in range(2):
        outcome = load("readings", "time,host,metric,value,device;;" + ";;".join(rows))
    assert measured_kwh() == 2
    assert "1 row had no value, and was left out." in outcome.notes[0]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("timestamp, index, power.draw [W], fan.speed [%];;" + polls("{}, 500.00 W, [N/A]", (0, 1)), ()),
        ("timestamp, uuid, power.draw.instant [W];;" + polls("GPU-{}, 500.00", (0, 1)), ()),
        ("timestamp, power.draw [W];;" + polls("1000 W") + "2026/01/05 13:0", ()),
        (polls("{}, 500.00", (0, 1)), ("timestamp", "index", "power.draw")),
    ],
    ids=["units", "no units or index", "one card, cut short", "no header"],
)
def test_nvidia_smi_is_read_however_it_was_asked(load, text, fields):
    load("nvidia-smi", text, fields=fields, **GIVEN)
    assert measured_kwh() == 1


def test_several_cards_that_are_not_told_apart_are_refused(load):
    with pytest.raises(Refused, match="Query index too"):
        load("nvidia-smi", "timestamp, power.draw [W];;" + polls("500 W", (0, 1)), **GIVEN)


@pytest.mark.parametrize(
    ("name", "watts", "celsius", "percent"),
    [("h100_idle", 69.85, 41, [0]), ("h100_load", 631.95, 59, [100]), ("h100_mig_load", 433.78, 53, [])],
)
def test_real_queries_of_every_field_are_read(load, shared, name, watts, celsius, percent):
    outcome = load("nvidia-smi", shared / f"exporters/nvidia-smi/{name}.csv", **GIVEN)
    quantities = Quantity.POWER_WATTS, Quantity.TEMPERATURE_CELSIUS, Quantity.UTILIZATION_PERCENT
    assert [[one.value for one in latest_readings(each, 0)] for each in quantities] == [[watts], [celsius], percent]
    assert outcome.added == 3 + len(percent)
    assert [host.model_name for host in hosts_seen()] == ["NVIDIA H100 80GB HBM3"]


@pytest.mark.parametrize("sealed", [False, True])
def test_readings_are_counted_against_those_that_are_stored(load, sealed):
    def counted(*watts, dry_run=False):
        rows = (f"2026-01-05 12:0{minute},gpu-1,power_watts,{value}" for minute, value in enumerate(watts))
        outcome = load("readings", "time,host,metric,value;;" + ";;".join(rows), dry_run=dry_run)
        return outcome.added, outcome.changed, outcome.unchanged

    assert counted(500.1, 1 / 3) == (2, 0, 0)
    if sealed:
        compact(now_ms() + 2 * DAY_MS)
    assert counted(500.1, 1 / 3) == (0, 0, 2)
    assert counted(500.1, 400, 300, dry_run=True) == counted(500.1, 400, 300) == (1, 1, 1)


def test_a_repeated_log_of_nvidia_smi_is_unchanged(load):
    text = "timestamp, uuid, power.draw [W], temperature.gpu;;" + polls("GPU-{}, 500.00, 61", (0, 1))
    outcomes = [load("nvidia-smi", text, **GIVEN) for _ in range(2)]
    assert [(each.added, each.changed, each.unchanged) for each in outcomes] == [(244, 0, 0), (0, 0, 244)]
