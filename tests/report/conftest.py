import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.conftest import unavailable
from tests.report.reader import OFFLINE, Reader
from tests.report.runs import write_judged_run


@pytest.fixture(scope="module")  # Playwright's event loop must not outlive these tests
def browser():
    chromium = shutil.which("chromium") or unavailable("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def reader(browser):
    """Every test also shows that the page raises no error and asks for nothing but files."""
    with browser.new_context(viewport={"width": 1360, "height": 900}) as context:
        reader = Reader(context.new_page())
        yield reader
    assert reader.errors == []
    assert [url for url in reader.requests if not url.startswith(("file:", "data:"))] == []


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    return write_judged_run(tmp_path_factory.mktemp("judged"))
