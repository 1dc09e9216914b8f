"""A real browser."""

import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """It must load nothing but its own file, and raise no error or dialog."""
    opened, events = browser.new_page(offline=True), []
    opened.set_default_timeout(10_000)
    for kind in ("pageerror", "dialog", "console"):
        opened.on(kind, lambda event: events.append(event))
    opened.on("request", lambda request: request.url.endswith(".html") or events.append(request))
    yield opened
    opened.close()
    assert events == []
