"""A real browser: Playwright, driving the chromium on PATH."""

import shutil

import pytest

# The first has no windows, tabs or toolbars to draw, which are half of the others' work.
PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# A test's page lives too briefly to repay optimising its scripts, or collecting their garbage.
BRIEF = "--js-flags=--no-turbofan --no-maglev --no-flush-bytecode --min-semi-space-size=64 --initial-old-space-size=512"
PATIENCE_MS = 120_000  # Only a failing test waits this long. Playwright's 5 s are too few on a busy machine.


# Not for the whole session: while Playwright runs it keeps an event loop in this thread.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    chromium = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if not chromium:
        pytest.skip("needs chromium on PATH")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Django takes that loop for async code, and refuses queries.
        expect.set_options(timeout=PATIENCE_MS)
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET, BRIEF])


@pytest.fixture
def console_errors():
    """What went wrong in the page. A test that expects an error, such as a 403, takes it out."""
    return []


@pytest.fixture
def page(browser, console_errors):
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and console_errors.append(message.text))
        page.on("pageerror", lambda error: console_errors.append(str(error)))
        yield page
    assert console_errors == []
