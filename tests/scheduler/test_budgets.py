from datetime import timedelta
from decimal import Decimal
from importlib import import_module

from django.db import connection

from gridcost.jobs.models import Attempt
from gridcost.policy.models import Budget, Hold
from gridcost.policy.services import budget_save
from tests.builders import egress_rate, host, job, rate, readings, site, tariff
from tests.policy.builders import NOW, budget, figures, micros
from tests.scheduler.driving import CHECKPOINTS, pool


def amend(amount):
    stored = Budget.objects.get()
    stored.amount = micros(amount)
    budget_save(stored)


def test_of_five_jobs_racing_for_a_budget_exactly_one_starts_and_what_it_does_not_use_comes_back(grid):
    pool(price=10)
    budget(1000)
    job("earlier", hours=70)
    assert figures() == (700, 0, 300)
    names = [grid.submit(max_runtime="20h") for _ in range(5)]
    grid.turn()
    assert grid.states(*names) == ["running", *["queued"] * 4]
    assert "has $100.00 left, and this job could take $200.00" in grid.reason(names[1])

    grid.turn(hours=15)
    grid.cancel(names[0])
    grid.turn()
    assert figures(now=grid.now) == (850, 0, 150)
    assert grid.states(*names[1:]) == ["queued"] * 4


def test_a_job_that_fits_to_the_micro_starts_and_ends_at_its_time_limit(grid):
    pool(price="0.95")
    budget(76)
    name = grid.start(hardware="h100:8", max_runtime="10h")
    grid.turn(days=2)
    assert (grid.states(name), grid.cost(name)) == (["succeeded"], 76)


def test_the_hold_covers_notice_teardown_and_declared_egress(grid):
    pool(price=60, teardown="3m")
    egress_rate("0.12")
    egress_rate("0.08", from_gib=100)
    grid.start(preemption={"notice": "2m"}, egress_gib=50)
    assert Hold.objects.get().amount == micros(65 + 6)


def test_declared_egress_with_no_rate_waits_under_an_enforced_budget(grid):
    pool(price=1)
    budget(1000)
    name = grid.start(egress_gib=50)
    assert grid.states(name) == ["queued"]
    assert "has no egress rate" in grid.reason(name)
    egress_rate("0.12")
    grid.turn()
    assert grid.states(name) == ["running"]


def test_the_hold_shrinks_at_the_end_before_the_ledger_has_priced_it(grid):
    pool(price=10)
    name = grid.start(max_runtime="10h")
    grid.turn(hours=1)
    grid.cancel(name)
    grid.turn()
    assert Hold.objects.get().amount == micros(10)


def test_a_job_must_fit_every_budget_above_it(grid):
    pool(price=10)
    budget(1000)
    budget(5, "detector", project="detector")
    inside, outside = grid.start(project="detector"), grid.start()
    assert grid.states(inside, outside) == ["queued", "running"]
    assert "“detector”" in grid.reason(inside)


def test_an_unpriced_pool_takes_jobs_only_outside_enforced_budgets(grid):
    pool()
    free = grid.start()
    budget(1000)
    bound = grid.start()
    assert grid.states(free, bound) == ["running", "queued"]
    assert "has no price. No rate for h100 in pool cloud." in grid.reason(bound)


def test_a_budget_that_only_alerts_holds_nothing_back(grid):
    pool(price=10)
    budget(1, mode="alert")
    assert grid.states(grid.start()) == ["running"]


def test_a_job_that_can_checkpoint_runs_for_as_long_as_its_budget_pays_and_resumes_when_it_is_raised(grid):
    pool(price=10)
    budget(25)
    name = grid.start(max_runtime="10h", preemption={"notice": "0s"})
    assert "shortened" in grid.reason(name)
    grid.turn(hours=3)
    assert grid.states(name) == ["queued"]
    assert [(attempt.outcome, attempt.reason) for attempt in grid.attempts(name)] == [("stopped", "budget")]
    assert Decimal("24.9") < grid.cost(name) <= 25

    as_released = Attempt.objects.filter(job__name=name)
    as_released.update(state="failed", reason="timeout")
    connection.cursor().execute(import_module("scheduler.migrations.0004_waits").BUDGET_STOPS)
    assert as_released.get().outcome == "stopped"

    amend(200)
    grid.turn()
    grid.turn(hours=8)
    assert grid.states(name) == ["succeeded"]
    assert abs(grid.cost(name) - 100) < Decimal("0.0001")


def test_lowering_a_budget_stops_only_as_many_jobs_as_it_must_and_only_those_that_can_checkpoint(grid):
    pool(price=10)
    budget(1000)
    fixed = grid.start(max_runtime="10h", priority="exploratory")
    first, second = (grid.start(max_runtime="10h", preemption={"notice": "0s", "min_run": "9h"}) for _ in range(2))
    grid.turn(hours=1)
    amend(250)
    grid.turn()
    assert grid.states(fixed, first, second) == ["running", "running", "queued"]
    assert [(attempt.outcome, attempt.reason) for attempt in grid.attempts(second)] == [("stopped", "budget")]
    grid.cancel(first)
    grid.turn()
    assert grid.attempts(first)[0].outcome == "cancelled"


def test_a_tariff_that_rises_within_a_jobs_reach_is_held_for_and_does_not_block_the_job_behind(grid):
    site(pue=1)
    tariff("0.10")
    tariff(10, start="2026-01-10T20:00")
    host(per_hour=0)
    pool("owned")
    budget(100)
    long, short = grid.submit(hardware="h100:8", max_runtime="10h"), grid.submit(hardware="h100:8")
    grid.turn()
    assert grid.states(long, short) == ["queued", "running"]
    assert "could take $720.00" in grid.reason(long)


def test_a_rate_that_ends_before_the_job_does_is_no_price(grid):
    pool()
    rate(10, end="2026-01-10T15:00")
    budget(1000)
    long, short = grid.start(max_runtime="6h"), grid.start(max_runtime="2h")
    assert grid.states(long, short) == ["queued", "running"]
    assert "The rate for h100 in pool cloud ends on 10 Jan 2026, 15:00." in grid.reason(long)


def test_a_budget_in_kwh_counts_chips_at_their_peak(grid):
    pool(price=1)
    budget(1, unit="kwh")
    assert grid.states(grid.start(), grid.start()) == ["running", "queued"]


def test_a_forecast_past_the_amount_holds_exploratory_jobs_and_sends_others_to_the_lowest_full_cost(grid):
    site(pue=1, electricity_per_kwh="0.1")
    host(per_hour=80)
    pool("owned")
    pool(price=2)
    for day in range(1, 10):
        job(f"day-{day}", f"2026-01-0{day}T01:00", hours=20)
    relaxed = grid.start()
    budget(800)
    figures()
    careful, exploring = grid.start(), grid.start(priority="exploratory", **CHECKPOINTS)
    assert (grid.pools(relaxed), grid.pools(careful), grid.pools(exploring)) == (["owned"], ["cloud"], [])
    assert "forecast to run out" in grid.reason(exploring)


def test_the_hold_outlasts_pricing_until_late_telemetry_has_told_the_true_energy(grid):
    site(pue=1, electricity_per_kwh=10)
    host(per_hour=0, chips=1, base_watts=0)
    pool("owned")
    readings([70, 70], "2026-01-10T11:59", 1, device=0)
    budget(12)
    first, second = grid.start(), grid.start()
    grid.now += timedelta(hours=2)
    grid.reconcile()
    assert figures(now=grid.now) == (Decimal("3.85"), Decimal("3.15"), 5)
    grid.turn()
    assert grid.states(first, second) == ["succeeded", "queued"]

    readings([700] * 61, NOW, 1, device=0)
    readings([70], "2026-01-10T13:01", device=0)
    spent, held, _ = figures(now=grid.now)
    assert (round(spent), held) == (7, 0)
