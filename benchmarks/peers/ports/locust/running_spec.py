"""The Locust suite's tests/running.spec.ts."""

import re

import pytest
from playwright.sync_api import expect
from support import Dashboard, expect_state, poll, start_run


@pytest.fixture(autouse=True)
def dashboard(page, api):
    start_run(api)
    page.goto("/")
    return Dashboard(page)


def either_way(*names):
    return list(names), list(reversed(names))


def test_stops_the_run(dashboard, api):
    dashboard.stop_button.click()
    expect_state(api, state="stopped")


def test_resets_the_statistics(page, api):
    page.get_by_role("link", name="Reset Stats").click()
    expect_state(api, state="running", requests=0)


def test_changes_the_number_of_users_mid_run(page, api):
    page.locator("#edit-test").click()
    page.locator("#new_user_count").fill("4")
    page.locator("#edit_form").get_by_role("button").click()
    expect_state(api, form={"user_count": "4"})


def test_lists_failed_requests(page, dashboard):
    dashboard.open_tab("Failures")
    expect(page.get_by_role("cell", name="card declined")).to_be_visible()


def test_lists_exceptions(page):
    page.locator('xpath=//nav[@class="menu"]/ul/li[4]/a').click()
    expect(page.get_by_role("cell", name="voucher not found").first).to_be_visible()


def test_downloads_the_request_statistics(page):
    page.get_by_text("Download Data").click()
    with page.expect_download(timeout=15_000) as download:
        page.get_by_role("link", name="Download request statistics CSV").click()
    assert re.search(r"requests.*\.csv$", download.value.suggested_filename)


def test_sorts_by_response_size(page, dashboard):
    page.locator('#stats th[data-sortkey="avg_content_length"]').click()
    poll(lambda: dashboard.row_order() in either_way("/checkout", "/basket", "/search", "/catalogue"))


def test_sorts_by_the_90th_percentile(page, dashboard):
    page.get_by_text("90%ile (ms)").click()
    poll(lambda: dashboard.row_order() in either_way("/catalogue", "/checkout", "/basket", "/search"))


def test_shows_that_the_run_is_in_progress(page):
    expect(page.locator("#status_text")).to_have_text(re.compile("running", re.IGNORECASE))
