"""Headless Chromium, for the tests of the lab and of the web book."""

import contextlib
import os
import shutil

import pytest

CHROMIUM = os.environ.get("WARPWISE_CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
LAPTOP = {"width": 1366, "height": 768}
PATIENCE = 120
"""Seconds that one thing may take. Nothing waits for a fixed time, so a quick machine spends none of it."""


@contextlib.contextmanager
def chromium():
    if CHROMIUM is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("there is no Chromium: install it, or set WARPWISE_CHROMIUM to its path")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()
