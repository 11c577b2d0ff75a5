import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from tests.servers import Product, services_available

QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def launch(browser_type, *flags):
    """The headless shell is Chromium without its toolbars, and opens a page much sooner."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser")
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, "These tests need chromium on PATH."
    return browser_type.launch(executable_path=path, args=[*QUIET_CHROMIUM, *flags])


def _products(tmp_path_factory):
    with ExitStack() as stack:

        def make(**options):
            wanted = any(options.get(name) for name in ("services", "postgres", "redis"))
            if wanted and not services_available():
                pytest.skip("needs DATABASE_URL (PostgreSQL) and REDIS_URL")
            return stack.enter_context(Product(tmp_path_factory.mktemp("product"), **options))

        yield make


@pytest.fixture
def make_product(tmp_path_factory):
    """Takes Product's options; everything started is stopped after the test."""
    yield from _products(tmp_path_factory)


@pytest.fixture(scope="module")
def make_module_product(tmp_path_factory):
    """The same, for a server that a module's tests share."""
    yield from _products(tmp_path_factory)


# Not for the whole session: Playwright keeps an event loop running in this thread, beside which
# asyncio.run() and the ORM refuse to work.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = launch(playwright.chromium)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    with browser.new_context(locale="en-US") as context:
        yield context.new_page()


@pytest.fixture
def look(tmp_path):
    """Checks that a page is no wider than its window, and saves a screenshot of it."""

    def take(page, name):
        page.screenshot(path=tmp_path / f"{name}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")

    return take
