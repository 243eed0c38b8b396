"""A workload's curves, from runs and from measurements."""

import pytest

from gridcost.exchange.files import File, Options
from gridcost.exchange.services import import_run
from gridcost.fleet.catalogue import Catalogue
from gridcost.fleet.services import rows_save
from gridcost.jobs.models import Measurement
from gridcost.ledger import posting
from tests import builders as given
from tests.telemetry.feeds import DAY, HOUR, every, feed, series
from tests.web.clients import signed_in, with_token
from tests.web.reading import table_of, text_of

pytestmark = pytest.mark.django_db
OWNED, RENTED = "h100 in owned, owned at dc", "h100 in cloud, on demand"


def curves(by, workload="resnet"):
    posting.sync()
    return with_token().get("/api/v1/curves", {"workload": workload, "by": by}).json()


def points(reply, x):
    return {row["name"]: [(p[x], float(p["cost_per_epoch"])) for p in row["points"]] for row in reply["rows"]}


def measured(seconds, **fields):
    rows_save([Measurement(workload="resnet", model="h100", seconds_per_epoch=seconds, **fields)])


@pytest.fixture
def buy_or_rent():
    """Owned, and long written off: $8 an hour, and an epoch of an hour draws 5 kWh at $0.30. Rented: $24 an hour."""
    given.site(electricity_per_kwh="0.2", pue="1.5")
    given.host(base_watts=1000)
    given.rate(3)
    given.epochs(given.job(hours=2, chips=8, host="gpu-1", workload="resnet"), [1, 2])
    given.readings([5000] * 121, every_minutes=1)


@pytest.mark.usefixtures("buy_or_rent")
def test_owning_breaks_even_where_its_curve_crosses_the_rent():
    idle = (8 * Catalogue()["h100"].idle_watts + 1000) / 1000 * 0.3
    reply = curves("utilisation")
    found = points(reply, "utilisation")
    assert dict(found[OWNED]) == pytest.approx({u: (8 + (1 - u) * idle) / u + 1.5 for u, _ in found[OWNED]})
    assert {cost for _, cost in found[RENTED]} == {24}
    assert reply["break_evens"] == [
        {
            "utilisation": pytest.approx((8 + idle) / (24 - 1.5 + idle)),
            "cost_per_epoch": "24.000000",
            "cheaper_above": OWNED,
            "cheaper_below": RENTED,
        }
    ]


@pytest.mark.usefixtures("buy_or_rent")
def test_the_page_says_which_is_cheapest_and_from_when():
    given.rate(2, terms="committed", chips=8, start="2026-02-01", end="2126-01-01")
    share = curves("utilisation")["break_evens"][0]["utilisation"]
    page = signed_in().get("/curves")
    assert f"{RENTED} is the cheapest for hardware that is seldom busy. From {share:.0%} of the time" in text_of(page)
    assert [(row["Speed from"], row["At 100%"]) for row in table_of(page, "curves")] == [
        ("1 run", "$9.50"),
        ("1 run in owned", "$16.00"),
        ("1 run in owned", "$24.00"),
    ]
    assert table_of(page, "break-evens")[-1]["Break-even"] == "67%"


def test_a_cpus_cores_are_not_called_chips():
    given.rate(1, "cores", "cpu")
    given.epochs(given.job("on-cores", pool="cores", chips=0, cores=32, workload="trees"), [1])
    given.costs()
    assert table_of(signed_in().get("/curves?workload=trees"), "curves")[0]["Run with"] == "32 cores"


def test_a_pools_own_runs_beat_those_elsewhere_and_runs_beat_measurements():
    for pool, hours in [("quick", 1), ("slow", 3)]:
        given.rate(1, pool)
        given.epochs(given.job(pool, hours=hours, pool=pool, workload="resnet"), [1], hours=hours)
    given.rate(1, "untried")
    measured(1)
    assert [(row["pool"], row["points"][0]["cost_per_epoch"]) for row in curves("utilisation")["rows"]] == [
        ("quick", "1.000000"),
        ("untried", "2.000000"),
        ("slow", "3.000000"),
    ]


def test_more_chips_cost_more_when_they_do_not_scale_and_a_pool_has_only_the_sizes_that_fit():
    given.site(electricity_per_kwh=0)
    given.host()
    given.rate(3)
    for chips, seconds in [(16, 900), (2, 3600), (8, 1200)]:
        measured(seconds, chips=chips, power_limit_watts=700)
    measured(1800, chips=8, power_limit_watts=300)
    expected = {OWNED: [(2, 2), (8, 2.666667)], RENTED: [(2, 6), (8, 8), (16, 12)]}
    assert points(curves("chips"), "chips") == expected
    frontier = [(point["pool"], point["chips"]) for point in curves("time")["frontier"]]
    assert frontier == [("cloud", 16), ("owned", 8), ("owned", 2)]
    for by in ("chips", "power_limit", "time"):
        assert 'class="chart"' in signed_in().get("/curves", {"by": by}).text


def test_a_runs_power_limit_is_read_from_its_devices():
    given.rate(1)
    for day, hours, watts in [(0, 2, 400), (1, 1, 700)]:
        start = f"2026-01-0{day + 1}"
        run = given.job(f"at-{watts}", start, hours, host="a", pool="cloud", devices=[0], workload="resnet")
        given.epochs(run, [1], start, hours)
        feed(series("DCGM_FI_DEV_POWER_MGMT_LIMIT", every(60, day * DAY, day * DAY + hours * HOUR), watts))
    assert points(curves("power_limit"), "power_limit_watts") == {RENTED: [(400, 2), (700, 1)]}
    assert points(curves("chips"), "chips") == {RENTED: [(1, 1)]}


def test_hardware_with_no_price_has_no_cost_and_the_page_says_why():
    given.site()
    given.host()
    measured(3600, power_limit_watts=700, average_watts=500)
    assert curves("utilisation")["rows"] == []
    [point] = curves("power_limit")["rows"][0]["points"]
    assert (point["cost_per_epoch"], point["kwh_per_epoch"]) == (None, 0.5)
    assert f"Left out, as a price is missing: {OWNED}" in text_of(signed_in().get("/curves"))


def test_an_unknown_workload_or_axis_is_refused():
    measured(1)
    statuses = [
        with_token().get(f"/api/v1/curves?{query}").status_code for query in ("workload=x", "workload=resnet&by=x", "")
    ]
    assert statuses == [404, 422, 422]


def test_zeus_sweeps_give_the_least_energy_of_an_imagenet_epoch(shared):
    columns = {
        "workload": "dataset",
        "variant": "optimizer",
        "seconds_per_epoch": "time_per_epoch",
        "average_watts": "average_power",
        "power_limit_watts": "power_limit",
    }
    for model in ("v100", "a40"):
        sweep = File.open(shared / f"throughput/zeus_summary_power_{model}.csv")
        import_run("measurements", [sweep], Options(columns=columns, values={"model": model}))
    least = curves("power_limit", "imagenet")["least_energy"]
    assert [(p["model"], round(p["kwh_per_epoch"], 4), p["batch_size"], p["power_limit_watts"]) for p in least] == [
        ("v100", 0.1666, 256, 150),
        ("a40", 0.1988, 128, 200),
    ]
    page = text_of(signed_in().get("/curves?workload=imagenet&by=power_limit"))
    assert "the least energy, 0.1666 kWh , on v100 with 1 chip, adadelta, batch 256, 150 W" in page


def test_hardware_has_one_colour_in_both_power_charts_and_the_rest_is_listed_by_cost():
    for model, price, watts in [("h100", 3, 100), ("a100", 1, 300)]:
        given.rate(price, pool=model, model=model)
        for limit, seconds in [(200, 10_800), (300, 7200), (400, 3600)]:
            sweep = {"seconds_per_epoch": seconds, "average_watts": watts, "power_limit_watts": limit}
            rows_save([Measurement(workload="resnet", model=model, **sweep)])
    page = signed_in().get("/curves?by=power_limit")
    cost, energy = (
        [(trace["name"], trace["line"]["color"]) for trace in page.context[name].traces]
        for name in ("chart", "energy_chart")
    )
    assert cost == energy[::-1]
    assert cost[0][1] != cost[1][1]
    assert [float(row["Cost per epoch"][1:]) for row in table_of(page, "curves")] == [1, 3, 2, 3, 6, 9]


def test_an_engineer_opens_on_a_workload_of_their_own():
    measured(60)
    given.rate(3)
    given.job(workload="vit")
    posting.sync()
    assert signed_in("engineer").get("/curves").context["workload"] == "vit"
