"""The demo's pages, in a real browser. tests/demo/test_up.py runs these, so that the demo starts once."""

import os
import re
from collections import deque
from urllib.parse import parse_qs, urlsplit

import pytest
from django.urls import resolve
from playwright.sync_api import expect

from tests.support.accessibility import axe_install, serious_findings

LINKS = "links => links.map(link => link.href)"
DRAWN = "() => [...document.querySelectorAll('.chart .plot')].every(plot => plot.querySelector('svg'))"
FILES = {"export", "blank-table", "openapi-json"}
MAIN_PAGES = {"overview", "costs", "entries", "teams", "team", "job", "workloads", "curves", "scorecards", "scenario"}
MAIN_PAGES |= {"savings", "budget", "queue", "slices", "racks", "rack-detail", "traffic", "data-health", "month"}
MAIN_PAGES |= {"reconciliation", "audit", "summary", "start", "people", "openapi-view", "tokens", "months", "scenarios"}
# The other pages are made of the same parts, and would add minutes.
ALL_PAGES = bool(os.environ.get("GRIDCOST_SWEEP_ALL"))


@pytest.fixture(scope="module")
def cookies(demo, browser):
    with browser.new_context() as context:
        context.request.get(demo.sign_in_link)
        return context.cookies()


@pytest.fixture
def admin(cookies, page):
    page.context.add_cookies(cookies)
    return page


def every_page(page, origin):
    """Follow links from the first page, to one address of each page, and to each kind of curve."""
    seen, waiting = set(), deque([f"{origin}/"])
    while waiting:
        url = urlsplit(waiting.popleft())
        name = resolve(url.path).url_name
        key = (name, *parse_qs(url.query).get("by", [])) if name == "curves" and ALL_PAGES else name
        if key not in seen and name not in FILES and (ALL_PAGES or name in MAIN_PAGES):
            seen.add(key)
            assert page.goto(url.geturl()).ok, url.geturl()
            page.wait_for_function(DRAWN)
            links = page.locator("a[href]:not([download])").evaluate_all(LINKS)
            waiting += [link.partition("#")[0] for link in links if link.startswith(origin)]
            yield name


def test_pages_are_accessible_in_light_and_dark_fit_a_phone_and_need_no_other_host(demo, admin):
    requested, faults, reached = [], [], set()
    axe_install(admin)
    admin.on("request", lambda request: requested.append(request.url))
    for name in every_page(admin, demo.url):
        reached.add(name)
        faults += serious_findings(admin)
        admin.emulate_media(color_scheme="dark")
        admin.set_viewport_size({"width": 375, "height": 800})
        faults += serious_findings(admin, "color-contrast", "scrollable-region-focusable", "link-in-text-block")
        if admin.evaluate("document.documentElement.scrollWidth > innerWidth"):
            faults.append(f"{admin.url} is too wide")
        admin.goto(f"{demo.url}/healthz")  # Nothing to redraw, and unlike about:blank it keeps the compiled scripts.
        admin.emulate_media(color_scheme="light")
        admin.set_viewport_size({"width": 1440, "height": 900})
    assert faults == []
    assert reached >= MAIN_PAGES
    assert [url for url in requested if not url.startswith(demo.url)] == []


def test_the_first_screen_leads_to_each_story(demo, admin):
    admin.goto(demo.url)
    needs = admin.locator(".matters")
    for story in ("has been throttling", "× the usual", "Long-context grant"):
        expect(needs).to_contain_text(story)
    for story in ("Unused commitment", "Starved job"):
        expect(admin.locator("#savings-table")).to_contain_text(story)


def test_the_keyboard_alone_reaches_a_figure_and_follows_it(demo, admin):
    admin.goto(demo.url)
    admin.keyboard.press("Tab")
    admin.keyboard.press("Enter")  # Skips the menu.
    spent = admin.locator("a.stat").first
    for _ in range(30):
        admin.keyboard.press("Tab")
        if spent.evaluate("link => link === document.activeElement"):
            break
    expect(spent).to_have_css("outline-style", "solid")
    admin.keyboard.press("Enter")
    expect(admin.get_by_role("heading", level=1)).to_have_text("Cost explorer")


def test_the_chosen_theme_lasts_from_page_to_page(demo, admin):
    admin.goto(f"{demo.url}/tokens")
    admin.get_by_role("button", name="Switch between light and dark").click()
    admin.goto(f"{demo.url}/people")
    expect(admin.locator("html")).to_have_css("color-scheme", "dark")


def test_the_board_summary_prints_on_one_sheet(demo, admin):
    admin.goto(f"{demo.url}/summary")
    admin.wait_for_function(DRAWN)
    sheets = {paper: len(re.findall(rb"/Type /Page\b", admin.pdf(format=paper))) for paper in ("A4", "Letter")}
    assert sheets == {"A4": 1, "Letter": 1}
