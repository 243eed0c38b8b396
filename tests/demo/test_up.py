"""The real `gridcost up --demo`. Each story must be found by the analysis that any grid gets."""

from datetime import UTC, datetime, timedelta

import pytest

from gridcost.demo.budgets import GRANT
from gridcost.demo.grid import HOSTS, HOT_RACK
from gridcost.demo.lanes import IDLE_POOL, LEAKING, STARVED
from tests.support.live import Installation, eventually

TODAY = datetime.now(UTC).date()
RECENT = {"start": TODAY - timedelta(days=29), "end": TODAY + timedelta(days=2)}  # Midnight may pass meanwhile.


@pytest.fixture(scope="module")
def get(demo):
    return lambda path, **query: demo.client().get(path, params=query).raise_for_status().json()


def saving(get, kind):
    """The largest of its kind."""
    return eventually(lambda: [row for row in get("/savings", **RECENT, limit=1000)["rows"] if row["kind"] == kind])[0]


def test_a_home_with_real_data_is_refused_and_left_as_it_was(tmp_path, migrated):
    installation = Installation(tmp_path, database=migrated)
    (installation.folder / "teams.csv").write_text("team,cost_centre\nvision,ours\n")
    installation.run("import", "teams", "teams.csv")

    refusal = installation.run("up", "--demo", "--port", 0, check=False)

    assert refusal.returncode == 1
    assert f"{installation.home} holds real data" in refusal.stderr
    assert installation.processes() == []
    assert installation.run("import", "teams", "teams.csv").stdout == "teams: 0 added, 0 changed, 1 unchanged.\n"


def test_it_has_a_folder_of_its_own_and_says_how_to_use_it(demo):
    assert f"export GRIDCOST_HOME={demo.home}\n" in demo.output
    assert not (demo.folder / "gridcost").exists()


def test_three_months_are_priced_for_three_sites_and_six_teams_and_marked_as_a_sample(get):
    today = datetime.now(UTC).date()

    def groups(name, **where):
        found = get("/costs", start=today - timedelta(days=90), end=today, group_by=name, **where)
        assert (found["sample"], found["unpriced_chip_hours"], found["unpriced_kwh"]) == (True, 0, 0)
        return {row[name] for row in found["rows"]}

    assert len(groups("day")) == 90
    assert (len(groups("site", use="job")), len(groups("team", use="job"))) == (3, 6)
    assert groups("model", use="job") >= {"cpu", "h100", "mi300x", "v5p", "v6e"}


def test_only_the_hot_rack_has_thermal_events(get):
    events = get("/thermal-events", **RECENT)["rows"]
    assert {HOSTS[event["host"]].rack for event in events} == {HOT_RACK}
    assert "throttled" in {event["kind"] for event in events}


def test_the_starved_job_is_a_saving_that_was_measured(get):
    found = saving(get, "starved job")
    assert found["subject"].startswith(STARVED.name)
    assert found["measured"]


def test_the_egress_spike_is_an_anomaly(get):
    found = eventually(lambda: [row for row in get("/anomalies", **RECENT)["rows"] if row["component"] == "egress"])
    assert [row["job"].rpartition("-")[0] for row in found] == [LEAKING.name]


def test_the_idle_commitment_is_a_saving(get):
    assert IDLE_POOL in saving(get, "unused commitment")["subject"]


def test_one_budget_is_about_to_freeze_and_all_have_a_forecast(get):
    budgets = {row["budget"]: row for row in get("/budgets")["rows"]}
    assert all(row["forecast"] for row in budgets.values())
    assert budgets[GRANT]["signal"] == "conserve"
    assert 0.9 < float(budgets[GRANT]["spent"]) / float(budgets[GRANT]["amount"]) < 1


def test_early_months_are_closed_and_the_last_bill_differs_for_reasons_that_are_named(get):
    running, last, *earlier = get("/months")["rows"]
    assert ([running["state"], last["state"]], {row["state"] for row in earlier}) == (["running", "open"], {"closed"})
    (vendor,) = get(f"/months/{last['month']}/reconciliation")["rows"]
    assert {cause["cause"] for cause in vendor["reasons"]} == {
        *("A different price", "Services that are not modelled", "Credits")
    }


def test_readings_arrive_by_remote_write(get):
    def sending():
        return [row for row in get("/data-health", **RECENT)["rows"] if row["state"] == "sending"]

    eventually(lambda: len(sending()) == 2)
    assert [(row["unknown"], len(row["set_aside"])) for row in sending() if "oslo" in row["source"]] == [(0, 1)]


def test_jobs_are_dispatched_and_report_epochs_while_others_wait_with_reasons(get):
    def jobs(state):
        return get("/jobs", **RECENT, state=state)["rows"]

    quick = eventually(lambda: [job for job in jobs("running") if job["job"].startswith("merge-tpu")])
    eventually(lambda: get(f"/jobs/{quick[0]['job']}/epochs")["rows"])
    reasons = " ".join(job["reason"] for job in jobs("queued"))
    assert all(word in reasons for word in ("tpu-v5p", "quota", GRANT))


def test_exports_say_that_they_are_a_sample(demo):
    answer = demo.client().get("/exports/chargeback", params=RECENT)
    assert "gridcost-sample-chargeback" in answer.headers["Content-Disposition"]


def test_the_ledger_verifies_and_nothing_has_failed(demo):
    assert demo.run("verify").returncode == 0
    assert "Traceback" not in demo.output
    assert "try again" not in demo.output


# Last, since the tests above watch the first minutes.
from tests.web.sweep import *  # noqa: E402, F403
