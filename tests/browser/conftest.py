import os

import pytest
from playwright.sync_api import Error, sync_playwright

from tests.browser.driving import Visitor, launch, serving


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        try:
            chromium = launch(playwright)
        except Error:
            if os.environ.get("PHOTOZ_REQUIRE_BROWSER"):
                raise
            pytest.skip("needs Chromium or Chrome on PATH, or `playwright install chromium`")
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def address(browser):
    with serving() as running:
        yield running


@pytest.fixture
def visitor(browser, address):
    tab = Visitor(browser, address)
    yield tab
    tab.page.close()
    assert tab.complaints == []
