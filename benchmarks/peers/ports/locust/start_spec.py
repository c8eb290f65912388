"""The Locust suite's tests/start.spec.ts."""

import pytest
from support import StartForm, expect_state, reset


@pytest.fixture(autouse=True)
def _open(page, api):
    reset(api)
    page.goto("/")


def test_starts_a_run(page, api):
    StartForm(page).start(3, 20)
    expect_state(api, form={"user_count": "3", "spawn_rate": "20"})


def test_starts_a_run_from_the_keyboard(page, api):
    page.get_by_label("Number of users").first.fill("2")
    page.keyboard.press("Enter")
    expect_state(api, form={"user_count": "2"})


def test_accepts_a_fractional_spawn_rate(page, api):
    rate = page.get_by_label("Spawn rate").first
    rate.fill("0.5")
    rate.press("Enter")
    expect_state(api, form={"spawn_rate": "0.5"})


def test_sends_the_host(page, api):
    page.fill("#swarm_form #host", "http://127.0.0.1/staging")
    page.keyboard.press("Enter")
    expect_state(api, form={"host": "http://127.0.0.1/staging"})


def test_limits_the_run_time(page, api):
    page.get_by_role("link", name="Advanced options").click()
    page.locator('input[name="run_time"]').fill("9h")
    page.keyboard.press("Enter")
    expect_state(api, form={"run_time": "9h"})


def test_sends_a_custom_parameter(page, api):
    page.locator("#basket_name").fill("weekly")
    page.keyboard.press("Enter")
    expect_state(api, form={"basket_name": "weekly"})
