"""The home-ground suite."""

from playwright.sync_api import expect


def test_saves_the_profile(page):
    page.goto("/")
    page.get_by_test_id("save-profile").click()
    expect(page.locator("#result")).to_have_text("saved")


def test_sends_an_invite(page):
    page.goto("/")
    page.locator('[data-testid="send-invite"]').click()
    expect(page.locator("#result")).to_have_text("invited")


def test_signs_in(page):
    page.goto("/")
    page.locator("text='Sign In'").click()
    expect(page.locator("#result")).to_have_text("signed in")


def test_gets_help(page):
    page.goto("/")
    page.locator("text='Get Help'").click()
    expect(page.locator("#result")).to_have_text("helped")


def test_exports_the_orders(page):
    page.goto("/")
    page.locator("#export-orders").click()
    expect(page.locator("#result")).to_have_text("exported")


def test_prints_the_receipt(page):
    page.goto("/")
    page.locator(".print-receipt").click()
    expect(page.locator("#result")).to_have_text("printed")
