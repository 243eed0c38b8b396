from datetime import date
from decimal import Decimal

import pytest
from django.core.exceptions import PermissionDenied

from gridcost.accounts.models import AuditEvent, Role, Team
from gridcost.accounts.roles import Actor
from gridcost.errors import Refused
from gridcost.exchange.kinds import kinds
from gridcost.exchange.services import import_run
from gridcost.fleet.models import Change, Pool, Rate
from gridcost.jobs.models import Job
from gridcost.ledger.closing import month_close
from gridcost.ledger.models import DayTotal
from tests import builders as build

RATE = "pool,model,site,vendor,price_per_chip_hour;;cloud,h100,region,Cloud,{}"
JOB = "job,start,end,team,pool,chips;;train,2026-01-05T00:00Z,2026-01-05T10:00Z,vision,cloud,8"
TABLES = {
    "sites": "site,timezone,pue,electricity_per_kwh;;dc,europe/berlin,1.4,0.1234567890123456",
    "tariffs": "site,start,price_per_mwh,months,days,from_time,to_time;;dc,2026-01-01,81.5,nov-feb,Mon-Fri,8:00,20:00",
    "hosts": "host,site,pool,model,chips,purchase_price,in_service,life_months;;a,dc,own,H100,8,1000,2026-12-01,1",
    "rates": RATE.format(0.95),
    "pools": "pool,backend,chips,Namespace;;gke,Kubernetes,8,ml",
    "teams": "team,cost center;;nlp,4711",
    "jobs": JOB,
    "epochs": "job,epoch,start,end;;train,1,2026-01-05T00:00Z,2026-01-05T01:00Z",
    "measurements": "workload,model,seconds_per_epoch;;resnet,v100,61.5",
    "egress-rates": "site,destination,from_gib,price_per_gib;;dc,Internet,0,0.12",
    "egress": "time,site,destination,bytes;;2026-01-05 01:00,dc,internet,1e9",
    "budgets": "budget,amount,period,mode,team;;Vision,$1000.50,Monthly,enforce,vision",
    "exchange-rates": "month,currency,rate;;2026-01,eur,1.10",
}


def counts(outcome):
    return outcome.added, outcome.changed, outcome.unchanged


def test_every_table_is_added_once_and_a_repeat_changes_nothing(load):
    assert {kind: counts(load(kind, text)) for kind, text in TABLES.items()} == dict.fromkeys(TABLES, (1, 0, 0))
    earlier = DayTotal.objects.filter(day__year=2026).order_by("id")
    entries, events = list(earlier.values()), AuditEvent.objects.count()

    assert {kind: counts(load(kind, text)) for kind, text in TABLES.items()} == dict.fromkeys(TABLES, (0, 0, 1))
    assert AuditEvent.objects.count() == events
    assert list(earlier.values()) == entries


def test_an_import_returns_once_the_ledger_shows_it(load):
    load("rates", RATE.format(0.95))
    load("jobs", JOB)
    assert DayTotal.objects.get().amount == 76_000_000


def test_an_import_that_corrects_a_closed_month_says_so(load):
    load("rates", RATE.format(1))
    assert load("jobs", JOB).notes == []
    month_close(date(2026, 1, 1))
    said = "2026-01 is closed, so its change of {} USD is posted as a correction in the next open month."
    notes = [load("rates", RATE.format(price)).notes for price in (1.5, 1.5, 1)]
    assert notes == [[said.format("+40.000000")], [], [said.format("-40.000000")]]


def test_a_price_column_with_no_unit_is_refused(load):
    with pytest.raises(Refused, match="'price' does not say what unit"):
        load("rates", RATE.format(0.95).replace("price_per_chip_hour", "price"))


def test_a_fault_in_the_last_file_leaves_nothing_of_the_first(load):
    with pytest.raises(Refused, match=r"2\.csv, row 2, column price_per_chip_hour"):
        load("rates", RATE.format(1), RATE.format("free"))
    assert not Pool.objects.exists()
    assert not AuditEvent.objects.exists()


def test_a_dry_run_reports_and_changes_nothing(load):
    load("rates", RATE.format(1))
    text = RATE.format(2).replace("hour", "hour,note") + ";;cloud,NVIDIA A100-SXM4-80GB,region,Cloud,1.5"

    outcome = load("rates", text, dry_run=True)

    assert (counts(outcome), outcome.ignored, outcome.sample[1]["model"]) == ((1, 1, 0), ["note"], "a100")
    assert Rate.objects.get().price_per_chip_hour == 1
    assert not Change.objects.exists()


def test_a_changed_rate_is_in_the_audit_trail(load):
    load("rates", RATE.format(1))
    load("rates", RATE.format("2.50"))
    event = AuditEvent.objects.get(action="rate changed")
    assert (event.actor, event.subject) == ("command line", "cloud h100 on_demand")
    assert (event.before["price_per_chip_hour"], event.after["price_per_chip_hour"]) == ("1", "2.5")


def test_names_in_another_letter_case_are_the_same_names(load):
    load("rates", RATE.format(1))
    load("jobs", JOB + ";;other,2026-01-06T00:00Z,2026-01-06T01:00Z,Vision,CLOUD,1")
    assert build.amounts("team") == {"vision": Decimal(81)}
    assert Team.objects.count() == Pool.objects.count() == 1


def test_local_times_follow_the_site_of_the_rows_pool_or_job(load):
    load("sites", "site,timezone;;region,Asia/Tokyo")
    load("rates", RATE.format(1))
    load("jobs", JOB.replace("Z", ""))
    load("epochs", TABLES["epochs"].replace("Z", ""))
    job = Job.objects.get()
    assert job.start == job.epochs.get().start == build.at("2026-01-04T15:00")


def test_local_times_are_refused_where_the_site_has_no_zone(load):
    load("rates", RATE.format(1))
    with pytest.raises(Refused, match="--timezone"):
        load("jobs", JOB.replace("Z", ""))


def test_only_those_who_may_import_can(db):
    with pytest.raises(PermissionDenied):
        import_run("teams", [], actor=Actor("pat", Role.PROCUREMENT))


def test_the_command_reports_what_it_understood(cli, tmp_path):
    path = tmp_path / "rates.csv"
    path.write_text("Pool;GPU;Preis;Notiz\ncloud;H100;2,50;x\n")
    options = "--column model=GPU --column price_per_chip_hour=Preis --set site=region --set vendor=Cloud --dry-run"

    lines = cli("import", "rates", path, *options.split()).stdout.splitlines()

    assert lines[:2] == ["rates: 1 added, 0 changed, 0 unchanged.", "Ignored columns: Notiz."]
    assert lines[3].split() == ["cloud", "h100", "region", "Cloud", "2.50", "on_demand"]


def test_the_command_fails_with_the_cause(cli, tmp_path):
    result = cli("import", "rates", tmp_path / "absent.csv")
    assert result.exit_code == 1
    assert "absent.csv cannot be read: No such file" in result.stderr


def test_the_commands_help_lists_every_kind(cli):
    assert set(kinds()) <= set(cli("import", "--help").stdout.replace(",", " ").split())


def test_hosts_and_pools_that_a_job_named_first_are_added_by_their_own_tables(load):
    load("jobs", "job,start,end,team,host,pool,chips;;train,2026-01-05T12:00Z,2026-01-05T13:00Z,vision,gpu-1,cloud,1")
    for chips, expected in ((4, (1, 0)), (8, (0, 1))):
        hosts = load("hosts", f"host,site,pool,model,chips;;gpu-1,dc,cloud,h100,{chips}")
        pools = load("pools", f"pool,chips;;cloud,{chips}")
        assert (hosts.added, hosts.changed) == (pools.added, pools.changed) == expected
