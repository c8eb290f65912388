import pytest
from hypothesis import settings

lazy from locator_healer.browser.chromium import launch_chromium

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()
