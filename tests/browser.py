"""Opens pages in headless Chromium. `conftest.py` loads these fixtures."""

import shutil

import pytest

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def chromium():
    # Not for the whole session: Playwright's event loop would get in the way of other tests.
    playwright = pytest.importorskip("playwright.sync_api")
    found = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    executable = next(found, None) or pytest.skip("no Chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=executable, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """`open_page(path)` gives a Playwright Page.

    The test fails if a page logs an error, opens a dialog or asks for any other resource.
    """
    context = chromium.new_context(viewport={"width": 1100, "height": 900}, offline=True)
    context.set_default_timeout(20_000)
    faults = []

    def open_file(path):
        address = path.resolve().as_uri()
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda entry: entry.type == "error" and faults.append(entry.text))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url != address and faults.append(request.url))
        page.goto(address)
        return page

    yield open_file
    context.close()
    assert faults == []
