"""The built site, on a plain static server and under a sub-path, in headless Chromium.

WARPWISE_SITE names a site that is already built. With WARPWISE_EVERY_PUZZLE set, no test takes a sample.
"""

import contextlib
import os
from pathlib import Path

import pytest

from tests.browser.reader import Reader, serving
from tests.chromium import LAPTOP, chromium
from warpwise.site.building import build


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    if built := os.environ.get("WARPWISE_SITE"):
        return Path(built).resolve()
    folder = tmp_path_factory.mktemp("a site")
    build(folder, chapters=[9])  # which has the most kinds of cell
    return folder


@pytest.fixture(scope="session")
def address(site):
    with serving(site) as address:
        yield address


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def new_reader(browser, address):
    """Each has a profile of its own. No page may raise an error, or ask for anything outside the site."""
    requests, errors = [], []
    with contextlib.ExitStack() as stack:

        def new_reader(with_checker=True, **options):
            context = browser.new_context(**{"viewport": LAPTOP} | options)
            stack.callback(context.close)
            context.on("request", lambda request: requests.append(request.url))
            context.on("weberror", lambda error: errors.append(error.error))
            if not with_checker:  # It would only keep a core busy.
                context.route("**/worker.js", lambda route: route.fulfill(content_type="text/javascript"))
            return Reader(context.new_page(), address)

        yield new_reader
    assert [url for url in requests if not url.startswith((address, "data:", "blob:"))] == []
    assert [error for error in errors if "page.js" in (error.stack or "")] == []
