import csv
import io
from datetime import date
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

from gridcost.accounts.models import Team
from gridcost.errors import Refused
from gridcost.exchange.exports import export, exports
from gridcost.exchange.writer import MEDIA_TYPES
from tests import builders as build

JANUARY = date(2026, 1, 1), date(2026, 2, 1)


def exported(kind, *names, period=JANUARY, **options):
    build.costs()
    rows = csv.DictReader(io.StringIO(b"".join(export(kind, *period, **options)).decode()))
    return [tuple(row[name] for name in names) for row in rows]


@pytest.fixture
def three_teams(db):
    """A host that costs $100 in January, of which three teams used a chip-hour each."""
    build.host(purchase_price=100, retired="2026-02-01")
    for team in "abc":
        build.job(team, host="gpu-1", team=team, workload="resnet")


def test_chargeback_has_idle_on_its_own_line_and_totals_the_ledger(three_teams):
    Team.objects.filter(name="a").update(cost_centre="4711")
    lines = exported("chargeback", "team", "cost_centre", "use", "amount", "exact_amount")
    assert [line[:3] for line in lines] == [("a", "4711", "job"), ("b", "", "job"), ("c", "", "job"), ("", "", "idle")]
    assert sum(Decimal(line[3]) for line in lines) == sum(Decimal(line[4]) for line in lines) == build.total() == 100


def test_idle_can_be_spread_and_the_cents_still_add_up(three_teams):
    assert sorted(exported("chargeback", "amount", spread_idle=True)) == [("33.33",), ("33.33",), ("33.34",)]


def test_chargeback_shows_usage_that_has_no_price(db):
    build.job(hours=10)
    assert exported("chargeback", "team", "amount", "unpriced_chip_hours") == [("vision", "0.00", "10.0")]


def test_scorecards_cover_the_runs_that_ended_in_the_period(db):
    build.rate(2)
    for name, start in [("in", "2026-01-05T12:00"), ("out", "2026-02-05T12:00")]:
        build.epochs(build.job(name, start, hours=4, workload="resnet"), [1, 2], start)
    assert exported("scorecards", "vendor", "runs", "cost_per_epoch") == [("Cloud", "1", "4.000000")]


def test_the_asset_register_rolls_forward(db):
    build.host("bought", per_hour=1)
    build.host("sold", purchase_price=62, in_service="2025-12-01", life_months=2, retired="2026-01-11")
    columns = "opening_value", "additions", "depreciation", "disposals", "closing_value"
    rows = exported("assets", *columns, period=(date(2026, 1, 1), date(2026, 1, 21)))
    assert [tuple(map(Decimal, row)) for row in rows] == [(0, 744, 480, 0, 264), (31, 0, 10, 21, 0)]


@pytest.mark.parametrize("format", MEDIA_TYPES)
def test_every_export_can_be_written_in_every_format(three_teams, format):
    build.costs()
    sizes = {kind: len(b"".join(export(kind, *JANUARY, format))) for kind in exports()}
    assert sizes.pop("scenarios") > 0  # None is saved.
    assert min(sizes.values()) > 200


def test_a_period_that_ends_before_it_starts_is_refused(db):
    with pytest.raises(Refused, match="must be after the start"):
        export("chargeback", *reversed(JANUARY))


def test_only_scenarios_need_no_period(cli):
    assert cli("export", "scenarios").stdout.lstrip("\ufeff").startswith("scenario,")
    assert "needs a start and an end" in cli("export", "chargeback").stderr


def test_the_command_writes_to_standard_output(three_teams, cli):
    build.costs()
    result = cli("export", "chargeback", "--start", "2026-01-01", "--end", "2026-02-01", "--format", "parquet")
    assert sum(pq.read_table(io.BytesIO(result.stdout_bytes))["amount"].to_pylist()) == 100
