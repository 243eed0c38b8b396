import re

import pytest
from django.utils import timezone

from gridcost.accounts.models import Team
from scheduler.models import Quota
from tests.builders import epochs, host, job, one, rate, site
from tests.policy.builders import budget

TRACE = """\
job,submitted,model,chips,seconds,deadline,checkpoints
relaxed,2026-01-05 09:00,H100,2,3300,2026-01-06 09:00,no
relaxed,2026-01-05 09:00,a100,2,6900,2026-01-06 09:00,no
tight,2026-01-05 09:00,h100,1,3300,2026-01-05 10:30,no
tight,2026-01-05 09:00,a100,1,6900,2026-01-05 10:30,no
foreign,2026-01-05 09:00,v5p,4,60,,
"""


@pytest.fixture(autouse=True)
def prices(db):
    """Pools that only observe. Each start bills five minutes."""
    rate(4, "fast")
    rate(1, "slow", "a100")


def report(result):
    assert result.exit_code == 0, result.stderr
    return {
        cells[0]: (cells[1], cells[3]) for line in result.stdout.splitlines()[2:] if (cells := re.split(" {2,}", line))
    }


def test_a_trace_is_replayed_under_each_policy(cli, tmp_path):
    (trace := tmp_path / "trace.csv").write_text(TRACE)
    result = cli("simulate", trace, "--timezone", "UTC")
    rows = report(result)
    assert (rows["gridcost"], rows["fastest"], rows["cheapest"]) == (
        ("$8.00", "0%"),
        ("$12.00", "0%"),
        ("$6.00", "50%"),
    )
    assert "1 more fit no priced pool" in result.stdout


def test_history_may_move_only_to_hardware_on_which_its_workload_has_been_timed(cli):
    epochs(job("timed", "2026-01-01T00:00", hours=2, pool="slow", workload="resnet"), [1], "2026-01-01T00:00", hours=2)
    epochs(job("known", hours=55 / 60, pool="fast", workload="resnet"), [1], hours=55 / 60)
    job("unknown", hours=55 / 60, pool="fast")
    rows = report(cli("simulate", "--start", "2026-01-05", "--slack", 10))
    assert (rows["same hardware"], rows["gridcost"]) == (("$8.00", "0%"), ("$6.08", "0%"))


@pytest.mark.parametrize("limit", ["quota", "power", "budget"])
def test_every_policy_keeps_to_quotas_power_limits_and_enforced_budgets(cli, tmp_path, limit):
    site(pue=1, electricity_per_kwh=0, power_limit_kw=1.5 if limit == "power" else None)
    host(model="v100", per_hour=8, in_service=timezone.now().date().isoformat(), base_watts=0)
    if limit == "quota":
        Quota.objects.create(team=one(Team, "vision"), chips=4)
    if limit == "budget":
        budget(25)  # It holds one job's worst case at a time.
    rows = "".join(f"\n{name},Vision,2026-01-05 09:00,v100,4,3300,2026-01-05 10:30" for name in "ab")
    (trace := tmp_path / "trace.csv").write_text(f"job,team,submitted,model,chips,seconds,deadline{rows}")
    for option, late in (("--limits", "50%"), ("--no-limits", "0%")):
        assert {row[1] for row in report(cli("simulate", trace, "--timezone", "UTC", option)).values()} == {late}


def test_a_trace_with_a_fault_or_a_week_with_no_jobs_says_so(cli, tmp_path):
    (trace := tmp_path / "trace.csv").write_text(TRACE.replace("6900", "soon", 1))
    assert "row 3, column seconds" in cli("simulate", trace, "--timezone", "UTC").stderr
    assert "No job that has ended began in that period" in cli("simulate").stderr
