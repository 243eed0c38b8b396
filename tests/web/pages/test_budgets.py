import pytest

from gridcost.accounts.models import Team
from gridcost.accounts.roles import COMMAND_LINE
from gridcost.fleet.models import Backend, DeviceModel, Pool
from gridcost.policy.models import Budget, Override
from gridcost.policy.services import budget_save, sync
from gridcost.web.formats import MISSING
from scheduler.services import job_submit
from scheduler.spec import Spec
from tests.builders import job, one, rate
from tests.policy.builders import budget, clock_set, daily, launch
from tests.web.clients import signed_in
from tests.web.reading import csv_of, link_of, table_of, text_of

FORM = {"name": "vision", "team": "vision", "amount": "200", "period": "month", "mode": "enforce"}


@pytest.fixture(autouse=True)
def tenth_of_january(db, monkeypatch):
    clock_set(monkeypatch)
    rate(1)


def test_with_no_budget_the_page_says_what_to_do():
    assert link_of(signed_in().get("/budgets"), "New budget") == "/budgets/new"
    assert "An admin or someone in FinOps can set one" in text_of(signed_in("engineer").get("/budgets"))


def test_an_admin_sets_edits_and_removes_a_budget():
    one(Team, "vision")
    admin = signed_in()
    page = admin.post("/budgets/new", FORM, follow=True)
    assert "Enforced budget for vision, January 2026" in text_of(page)
    edit = link_of(page, "Edit")
    assert 'value="200"' in admin.get(edit).text
    assert '<option value="vision" selected>' in admin.get(edit).text
    admin.post(edit, FORM | {"amount": "0.25", "unit": "kwh", "warn_percent": "50", "team": ""})
    assert list(Budget.objects.values_list("amount", "unit", "warn_percent", "team")) == [(250_000, "kwh", 50, None)]
    remove = link_of(admin.get(edit), "Remove")
    assert (admin.get(remove).status_code, Budget.objects.count()) == (200, 1)
    assert "No budgets yet" in text_of(admin.post(remove, follow=True))


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"period": "fixed"}, "needs a start and an end"),
        ({"amount": "NaN"}, "Enter a number"),
        ({"team": "x"}, "valid"),
    ],
)
def test_a_mistake_is_named_and_the_rest_of_the_form_is_kept(typed, cause):
    one(Team, "vision")
    page = signed_in().post("/budgets/new", FORM | {"name": "typed"} | typed)
    assert (cause in text_of(page), 'value="typed"' in page.text, Budget.objects.count()) == (True, True, 0)


def test_the_pages_show_the_figures_their_costs_and_the_history_of_signals():
    daily([10] * 10, project="faces")
    saved = budget(200)
    launch("train", 25)
    sync()
    admin = signed_in()
    [row] = table_of(admin.get("/budgets"), "budgets")
    assert (row["Signal"], row["Period"]) == ("Conserve", "January 2026")
    assert list(row.values())[5:] == ["$200.00", "$100.00", "$25.00", "$75.00", "$315.00"]
    assert "$100.00" in text_of(admin.get(link_of(admin.get("/budgets"), "$100.00")))
    assert table_of(admin.get("/"), "budgets") == [row]
    assert csv_of(admin.get("/budgets?download=budgets"))[0]["Remaining"] == "75.000000"
    page = admin.get(f"/budgets/{saved.pk}")
    assert "passes the amount of $200.00 on 20 Jan 2026" in table_of(page, "signals")[0]["Reason"]
    assert table_of(page, "project")[0]["Project"] == "faces"
    assert "December 2025" in text_of(admin.get(f"/budgets/{saved.pk}{link_of(page, 'Earlier')}"))


def test_unpriced_usage_is_shown_beside_what_is_spent():
    job(pool="unknown", chips=3)
    saved = budget(200)
    sync()
    assert table_of(signed_in().get("/budgets"), "budgets")[0]["Spent"] == "Part unpriced $0.00"
    assert "3 chip-hours unpriced" in text_of(signed_in().get(f"/budgets/{saved.pk}"))


def test_an_engineer_learns_that_a_shared_budget_holds_them_back_but_not_its_figures():
    daily([777], team="speech")
    shared, theirs = budget(500, "everyone", team=None), budget(500, "speech", team="speech")
    sync()
    engineer = signed_in("engineer")
    page = text_of(engineer.get("/budgets"))
    assert ("The shared budget everyone signals stop" in page, "777" in page, "speech" in page) == (True, False, False)
    assert [engineer.get(f"/budgets/{each.pk}").status_code for each in (shared, theirs)] == [404, 404]


def test_a_budget_that_passes_to_another_team_does_not_take_its_history_along():
    daily([777], team="speech")
    saved = budget(500, team="speech")
    sync()
    saved.team = one(Team, "vision")
    budget_save(saved)
    sync()
    assert [row["Signal"] for row in table_of(signed_in("engineer").get(f"/budgets/{saved.pk}"), "signals")] == ["OK"]


def test_a_preview_shows_what_would_be_blocked_and_saves_nothing(valkey):
    Pool.objects.update(backend=Backend.SIMULATED)
    daily([10] * 41, "2025-12-01")
    for name, team in [("first", "vision"), ("theirs", "speech"), ("second", "vision")]:
        spec = {
            "name": name,
            "team": one(Team, team).name,
            "command": ["true"],
            "hardware": ["h100:1"],
            "max_runtime": "60h",
        }
        job_submit(Spec.model_validate(spec), COMMAND_LINE)
    sync()
    page = signed_in().post("/budgets/new", FORM | {"preview": ""})
    assert [(row["Job"].partition("-")[0], row["Outcome"][:5]) for row in table_of(page, "queue")] == [
        ("first", "Fits"),
        ("second", "Waits"),
    ]
    assert [row["With this amount"] for row in table_of(page, "past")] == ["It would have run out on 21 Dec 2025"]
    assert not Budget.objects.exists()
    DeviceModel.objects.create(name="h100")  # With no known draw.
    page = signed_in().post("/budgets/new", FORM | {"preview": "", "unit": "kwh"})
    assert {row["Worst case"] for row in table_of(page, "queue")} == {MISSING}


def test_an_override_shows_its_approver_and_reason_and_can_be_ended():
    url, finops = f"/budgets/{budget(200).pk}", signed_in("finops")
    typed = {"amount": "50", "expires_at": "2026-01-12T09:00", "reason": "<b>Deadline</b>"}
    page = finops.post(f"{url}/override", typed, follow=True)
    [row] = table_of(page, "overrides")
    assert (row["Approver"][:6], row["Reason"], row["Expires"]) == ("finops", "<b>Deadline</b>", "12 Jan 2026, 09:00")
    assert "of $250.00, with $50.00 of overrides" in text_of(page)
    assert "Expired" in text_of(finops.post(f"/budgets/overrides/{Override.objects.get().pk}/end", follow=True))


def test_an_anomaly_links_to_its_job_and_stays_within_an_engineers_team():
    daily([10] * 9 + [90])
    daily([10] * 9 + [70], team="speech")
    sync()
    page = signed_in("engineer").get("/anomalies")
    assert [(row["Spent"], row["Rise"]) for row in table_of(page, "anomalies")] == [("$90.00", "9.00×")]
    assert link_of(page, "vision-01-10") == "/jobs/vision-01-10"
