import pytest

from gridcost.analytics.models import Pilot
from gridcost.analytics.pilots import MET, NOT_MET, UNDECIDED, trials
from gridcost.fleet.models import Pool
from gridcost.ledger import posting
from tests import builders as given

pytestmark = pytest.mark.django_db


def runs(pool, price, hours):
    given.rate(price, pool=pool)
    for number, length in enumerate(hours):
        given.epochs(given.job(f"{pool}-{number}", hours=length, pool=pool, workload="w"), [1], hours=length)


def trial(**thresholds):
    posting.sync()
    Pilot.objects.all().delete()
    pools = {"pool": given.one(Pool, "new"), "baseline": given.one(Pool, "old")}
    Pilot.objects.create(name="p", workload="w", **pools, **thresholds)
    return trials()[0]


def test_a_gate_is_decided_only_when_its_interval_clears_the_threshold():
    runs("old", 3, [0.95, 1, 1.05])
    runs("new", 2, [0.95, 1, 1.05])
    assert trial(min_throughput_percent=110).gates[0].pilot.value == pytest.approx(1.5)
    verdicts = [trial(min_throughput_percent=percent).verdict for percent in (110, 145, 200)]
    assert verdicts == [MET, UNDECIDED, NOT_MET]
    assert [trial(min_success_percent=percent).verdict for percent in (40, 95)] == [MET, UNDECIDED]


def test_two_good_runs_are_too_little_evidence():
    runs("old", 3, [1, 1, 1])
    runs("new", 1, [1, 1])
    assert trial(min_throughput_percent=100).verdict == UNDECIDED


def test_chips_that_report_no_heat_do_not_pass_as_cool_and_one_failed_gate_fails_the_pilot():
    runs("old", 1, [1, 1, 1])
    runs("new", 3, [1, 1, 1])
    result = trial(min_throughput_percent=100, max_thermal_events=5)
    assert ([gate.verdict for gate in result.gates], result.verdict) == ([NOT_MET, UNDECIDED], NOT_MET)


def test_a_device_that_overheats_in_every_run_fails_the_thermal_gate():
    given.site(electricity_per_kwh=0, pue=1)
    given.host(chips=1, pool="new", retired="2026-02-01")
    for day in (2, 3, 4):
        given.job(f"hot-{day}", f"2026-01-0{day}", host="gpu-1", workload="w")
        given.readings([60, 95, 95, 60, 60], f"2026-01-0{day}", 15, device=0, metric="temperature_celsius")
    assert trial(max_thermal_events=5).verdict == NOT_MET
