import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.conftest import unavailable
from tests.runner.leaderboard.report.reader import OFFLINE, Reader
from tests.runner.leaderboard.report.runs import write_judged_run


@pytest.fixture(scope="module")  # Playwright's event loop must not outlive these tests
def _window():
    chromium = shutil.which("chromium") or unavailable("chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield Reader(browser.new_page())
        browser.close()


@pytest.fixture
def reader(_window):
    """Every test also shows that the page raises no error and asks for nothing but files."""
    reader = _window
    reader.errors.clear()
    reader.requests.clear()
    reader.page.set_viewport_size({"width": 1360, "height": 900})
    reader.page.emulate_media(color_scheme="light")
    yield reader
    assert reader.errors == []
    assert [url for url in reader.requests if not url.startswith(("file:", "data:"))] == []


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    return write_judged_run(tmp_path_factory.mktemp("judged"))
