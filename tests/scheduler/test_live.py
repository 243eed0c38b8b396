"""The whole loop, on the real `gridcost up`."""

from playwright.sync_api import expect

from tests.support.live import eventually

SPEC = """\
name: resnet
team: vision
command: [python, train.py]
hardware: ["h100:8"]
max_runtime: 10m
"""


def load(live, **tables):
    for kind, text in tables.items():
        response = live.client().post(f"/imports/{kind}", files={"file": (f"{kind}.csv", text)})
        assert response.status_code == 200, response.text


def test_a_job_waits_for_its_budget_and_starts_when_that_is_raised(live, page):
    rates = "pool,model,site,vendor,price_per_chip_hour\nsim,h100,region,Cloud,3"
    load(live, teams="team\nvision", rates=rates, pools="pool,backend,chips\nsim,simulated,8")
    page.goto(live.sign_in_link)

    page.get_by_role("link", name="Budgets", exact=True).click()
    page.get_by_role("link", name="New budget").click()
    page.get_by_label("Name").fill("Vision")
    page.get_by_label("Team").select_option("vision")
    page.get_by_label("Mode").select_option("enforce")
    page.get_by_label("Amount").fill("1")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved Vision.")).to_be_visible()
    budget_url = page.url

    page.get_by_role("link", name="Queue", exact=True).click()
    page.get_by_role("link", name="Submit a job").click()
    page.get_by_label("Job spec").fill(SPEC)
    page.get_by_role("button", name="Submit job").click()
    expect(page.locator("#waiting-table")).to_contain_text("has $1.00 left, and this job could take $4.00")

    page.goto(budget_url)
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Amount").fill("100")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Queue", exact=True).click()
    expect(page.locator("#running-table")).to_contain_text("Running")

    page.locator("#running-table td a").click()
    page.get_by_role("button", name="Cancel job").click()
    eventually(lambda: live.client().get("/jobs", params={"state": "cancelled"}).json()["rows"])
