"""The Chromium on `PATH`, driven by Playwright."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import DEADLINE_SECONDS

# Playwright turns background requests off, but for a few look-ups. Those end here.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "These tests need chromium on PATH."
    expect.set_options(timeout=DEADLINE_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser):
    """A tab with storage of its own."""
    with browser.new_context() as context:
        context.set_default_timeout(DEADLINE_SECONDS * 1000)
        yield context.new_page()
