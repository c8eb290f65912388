"""The settings that the suites' configs share, and their page behind mendwright's wrapper."""

import os

import mendwright
import pytest
from playwright.sync_api import expect

TIMEOUT_MS = 3000

expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="session")
def base_url():
    return os.environ["BASE_URL"]


@pytest.fixture(scope="session")
def browser_type_launch_args():
    return {
        "executable_path": os.environ["CHROMIUM_PATH"],
        "args": ["--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"],
    }


@pytest.fixture
def api(context):
    return context.request


@pytest.fixture
def page(page):
    page.set_default_timeout(TIMEOUT_MS)
    page.set_default_navigation_timeout(20_000)
    return mendwright.open(page, timeout_ms=TIMEOUT_MS, heal_get_by=True, heal_across_pages=True).page
