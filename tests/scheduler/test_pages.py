import pytest
import yaml

from gridcost.accounts.models import AuditEvent
from gridcost.errors import Refused
from scheduler.quotes import queued_worst_cases
from tests.builders import host
from tests.policy.builders import micros
from tests.scheduler.driving import SPEC, pool
from tests.web.clients import signed_in
from tests.web.reading import table_of, text_of


def test_the_form_begins_with_a_spec_that_can_be_quoted_and_submitted(grid):
    pool(price=3, model="l4")
    engineer = signed_in("engineer")
    spec = engineer.get("/queue/submit").context["form"]["spec"].value()
    [quote] = table_of(engineer.post("/queue/submit", {"spec": spec, "quote": ""}), "quotes")
    assert (quote["Hardware"], quote["Full cost"]) == ("l4:1", "$3.00")
    assert len(table_of(engineer.post("/queue/submit", {"spec": spec}, follow=True), "waiting")) == 1


def test_a_refused_spec_is_kept_in_the_form_with_the_cause(grid):
    page = text_of(signed_in().post("/queue/submit", {"spec": yaml.dump(SPEC | {"epoch": 3})}))
    assert "epoch: there is no such field" in page
    assert "max_runtime: 1h" in page


def test_a_job_can_be_submitted_again_as_it_was(grid):
    pool(price=1)
    name = grid.submit(max_runtime="90m", preemption={"notice": "30s"})
    spec = signed_in().get("/queue/submit", {"like": name}).context["form"]["spec"].value()
    assert yaml.safe_load(spec) == SPEC | {"max_runtime": "1h30m", "preemption": {"notice": "30s"}}


def test_quotas_and_racks_are_set_on_the_capacity_page_and_audited(grid):
    host(rack="r1")
    pool("owned")
    grid.start(hardware="h100:2")
    finance = signed_in("finops")
    finance.post("/capacity/quota", {"team": "vision", "chips": 4})
    page = finance.post("/capacity/rack", {"site": "dc", "rack": "r1", "power_limit_kw": 12.5}, follow=True)
    assert table_of(page, "quotas") == [
        {"Team": "vision", "Model": "All accelerators", "Chips in use": "2", "Quota": "4"}
    ]
    assert table_of(page, "racks")[0]["Power limit (kW)"] == "12.5"
    assert "No electricity price for site dc." in table_of(page, "pools")[0]["Note"]
    assert AuditEvent.objects.filter(action__in=["quota added", "rack added"]).count() == 2
    assert "No host is in rack 'r9'" in text_of(finance.post("/capacity/rack", {"site": "dc", "rack": "r9"}))


def test_a_budgets_preview_is_given_the_queue_in_its_order(grid):
    pool(price=2)
    later, first = grid.submit(), grid.submit(priority="production", hardware="h100:8")
    assert [(job.name, worst.amount) for job, worst, _ in queued_worst_cases(grid.now)] == [
        (first, micros(16)),
        (later, micros(2)),
    ]


def test_quotas_and_racks_can_be_imported_whole_or_not_at_all(grid):
    host(rack="r1")
    grid.load("quotas", "Team,Model,Chips\nvision,,64\nvision,NVIDIA H100,16")
    grid.load("racks", "site,rack,power_limit_kw,zone\ndc,r1,30.5,north")
    with pytest.raises(Refused, match="row 3: No host is in rack 'r2'"):
        grid.load("racks", "site,rack,power_limit_kw\ndc,r1,10\ndc,r2,10")
    assert [(row["model"], row["chips"]) for row in grid.api.get("/api/v1/quotas").json()["rows"]] == [
        ("", 64),
        ("h100", 16),
    ]
    assert grid.api.get("/api/v1/racks").json()["rows"] == [
        {"site": "dc", "rack": "r1", "hosts": 1, "power_limit_kw": 30.5, "zone": "north"}
    ]
