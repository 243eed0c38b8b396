"""The main paths in a real browser, against `gridcost up`."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import PATIENCE_MS

EXAMPLE = Path(__file__).parents[2] / "examples" / "h100-resnet"
PASSWORD = "correct horse battery"
RECORDING = "first=2027-01-02&last=2027-01-02"


def upload(page, kind, supplied=""):
    page.get_by_role("link", name=kind, exact=True).click()
    expect(page.get_by_role("link", name=kind, exact=True)).to_have_attribute("aria-current", "true")
    page.get_by_text("What the file does not say").click()
    page.get_by_label("Supply a column").fill(supplied)
    page.get_by_label("Supply a column").blur()
    page.get_by_label("Files", exact=True).set_input_files(EXAMPLE / f"{kind}.csv")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text(f"Imported {kind} from {kind}.csv")).to_be_visible()


@pytest.fixture(scope="module")
def session(live, browser):
    """An admin follows the printed link, chooses a password, uploads the H100 recording and signs in again."""
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.goto(live.sign_in_link)
        page.get_by_role("link", name="Set a password").click()
        page.get_by_label("New password", exact=True).fill(PASSWORD)
        page.get_by_label("New password confirmation").fill(PASSWORD)
        page.get_by_role("button", name="Set password").click()
        page.get_by_role("link", name="Import sites", exact=True).click()
        upload(page, "sites")
        upload(page, "hosts")
        upload(page, "nvidia-smi", "host=h100-1")
        upload(page, "jobs", "host=h100-1\nchips=1\nteam=vision\nworkload=resnet50")
        upload(page, "epochs")
        page.get_by_role("button", name="Sign out").click()
        page.get_by_label("Name").fill("admin")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url(f"{live.url}/")
        return context.cookies()


@pytest.fixture
def admin(session, page):
    page.context.add_cookies(session)
    return page


def test_the_starved_run_is_seen_to_be_slow_and_its_cost_is_explained(admin, live):
    admin.goto(f"{live.url}/?{RECORDING}")
    admin.get_by_role("link", name="resnet50-starved").click()
    expect(admin.get_by_text("An epoch took 2.56 times as long")).to_be_visible()
    expect(admin.locator(".chart .bars")).to_have_count(3)  # Capital, energy and cooling.
    admin.get_by_role("link", name="Explain this cost").click()
    expect(admin.get_by_role("row").filter(has_text="Capital")).to_contain_text("Purchase price")


def test_a_filter_redraws_the_list_and_lives_in_the_address(admin, live):
    admin.goto(f"{live.url}/teams?{RECORDING}")
    admin.get_by_role("navigation", name="Main").get_by_role("link", name="Jobs").click()
    admin.get_by_label("State", exact=True).select_option("failed")
    expect(admin.get_by_text("No job matches")).to_be_visible()
    admin.reload()
    expect(admin.get_by_label("State", exact=True)).to_have_value("failed")


def test_a_bad_file_is_refused_in_the_preview(admin, live):
    admin.goto(f"{live.url}/imports?kind=rates")
    admin.get_by_label("Files", exact=True).set_input_files(EXAMPLE / "sites.csv")
    expect(admin.get_by_text("Nothing was imported.")).to_be_visible()
    expect(admin.get_by_role("button", name="Import")).to_have_count(0)


def test_a_refusal_unfolds_its_field_and_import_takes_a_click_straight_from_it(admin, live):
    rates = b"pool,model,site,vendor,price_per_chip_hour,start\nzoneless,h100,nowhere,Cloud,2,2026-12-30 10:00\n"
    admin.goto(f"{live.url}/imports?kind=rates")
    admin.get_by_label("Files", exact=True).set_input_files({"name": "r.csv", "mimeType": "text/csv", "buffer": rates})
    expect(admin.get_by_text("Fill in “Time zone”")).to_be_visible()
    zone, button = admin.get_by_label("Time zone"), admin.get_by_role("button", name="Import")
    expect(zone).to_be_focused()
    zone.fill("UTC")
    zone.blur()
    expect(button).to_be_visible()
    zone.fill("Europe/Berlin")
    button.click(delay=100)
    expect(admin.get_by_text("Imported rates from r.csv")).to_be_visible()


def test_the_menu_opens_on_a_phone(admin, live):
    admin.set_viewport_size({"width": 375, "height": 800})
    admin.goto(f"{live.url}/jobs")
    admin.get_by_role("button", name="Menu").click()
    admin.get_by_role("navigation", name="Main").get_by_role("link", name="Teams").click()
    expect(admin.get_by_role("heading", level=1)).to_have_text("Teams")


def test_the_remote_write_block_is_copied_whole(admin, live):
    admin.context.grant_permissions(["clipboard-read", "clipboard-write"])
    admin.goto(f"{live.url}/start")
    admin.get_by_role("button", name="Copy").click()
    expect(admin.get_by_role("button", name="Copied")).to_be_visible()
    assert admin.evaluate("navigator.clipboard.readText()").startswith(
        f"remote_write:\n  - url: {live.url}/api/v1/write"
    )


def test_the_menu_scrolls_to_the_open_page_on_a_laptops_screen(live, admin):
    admin.set_viewport_size({"width": 1366, "height": 768})
    admin.goto(f"{live.url}/tokens")
    expect(admin.locator(".menu [aria-current]")).to_be_in_viewport(ratio=1)
