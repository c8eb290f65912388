"""Errors that the sample logs lack, in the wording of the runners' source code."""

import pytest

from locator_healer.logs import cypress_errors, playwright_errors
from tests.support.labeled_logs import parse_log_text, read_sample_log

RETRYING = "Timed out retrying after 4000ms: "


@pytest.mark.parametrize(
    ("error", "locator", "use", "symptom"),
    [
        ('page.click: Timeout 500ms exceeded.\n=== logs ===\nwaiting for selector "#go"', "#go", "action", "not_found"),
        (
            "TimeoutError: locator.click: Timeout 500ms exceeded.\nCall log:\n  - waiting for locator('#go')\n"
            "  - found getByText('Cookies'), intercepting action to run the handler\n"
            "  - locator handler has finished, waiting for getByText('Cookies') to be hidden",
            "locator('#go')",
            "action",
            "not_found",
        ),
        (
            "Error: locator.click: Page crashed\nCall log:\n  - waiting for locator('#go')",
            "locator('#go')",
            "action",
            "other",
        ),
        (
            "Error: Timed out 500ms waiting for expect(locator).toMatchAriaSnapshot(expected)\n\n"
            "Locator: locator('nav')\nReceived: <element not found>\nCall log:\n  - waiting for locator('nav')",
            "locator('nav')",
            "assertion",
            "not_found",
        ),
        ("Error: Screenshot comparison failed:\n\n  12 pixels are different.", None, "assertion", "value_mismatch"),
        ("Error: page.goto: NS_ERROR_CONNECTION_REFUSED", None, None, "network"),
        ("Error: page.goto: Could not connect to 127.0.0.1: Connection refused", None, None, "network"),
        ("TypeError: fetch failed", None, None, "network"),
        ("TypeError: x is undefined\n    at Cart (webpack-internal:///./src/Cart.tsx:3:9)", None, None, "app_error"),
        ('"beforeAll" hook timeout of 30000ms exceeded.', None, None, "timeout_unknown"),
    ],
)
def test_playwright_error_is_classified(error, locator, use, symptom):
    parsed_error = playwright_errors.parse_playwright_error(error)
    assert (parsed_error.locator, parsed_error.usage, parsed_error.symptom, parsed_error.frames) == (
        locator,
        use,
        symptom,
        (),
    )


@pytest.mark.parametrize(
    ("error", "locator", "use", "symptom"),
    [
        (
            f"AssertionError: {RETRYING}Not enough elements found. Found '0', expected '2'.",
            None,
            "assertion",
            "not_found",
        ),
        ("AssertionError: expected '.row' to exist in the DOM", ".row", "assertion", "not_found"),
        (
            f"CypressError: {RETRYING}`cy.click()` failed because it requires a DOM element.",
            None,
            "action",
            "not_found",
        ),
        (
            f"CypressError: {RETRYING}`cy.find()` failed because it requires a DOM element or document.\n\n"
            "No elements in the current DOM matched your query:\n\n  > cy.get(.row)",
            None,
            None,
            "not_found",
        ),
        ("CypressError: `cy.scrollIntoView()` can only be used to scroll to 1 element", None, "action", "ambiguous"),
        ("CypressError: `cy.click()` cannot be called on a `<select>` element.", None, "action", "not_actionable"),
        (
            "CypressError: `cy.click()` could not be issued because this element is currently animating:",
            None,
            "action",
            "not_actionable",
        ),
        ("CypressError: Timed out after waiting `60000ms` for your remote page to load.", None, None, "network"),
        (f"AssertionError: {RETRYING}Unable to find an element with the display value: Red.", "Red", None, "not_found"),
        (
            f"AssertionError: {RETRYING}Unable to find an element with the text: Pay. This could be because the text",
            "Pay",
            None,
            "not_found",
        ),
    ],
)
def test_cypress_error_is_classified(error, locator, use, symptom):
    parsed_error = cypress_errors.parse_cypress_error(error)
    assert (parsed_error.locator, parsed_error.usage, parsed_error.symptom) == (locator, use, symptom)


def test_a_line_of_cypress_bundle_is_not_parsed_as_a_line_of_the_spec():
    log = read_sample_log("cy14-queries").replace("webpack://shop/./", "http://localhost:4731/__cypress/tests?p=")
    assert {(failure.file, failure.line) for failure in parse_log_text(log).failures} == {
        ("cypress/e2e/catalogue.cy.js", None)
    }


def test_cypress_with_quiet_prints_no_spec_names():
    log = read_sample_log("cy14-queries")
    quiet_log = log[log.index("(1 of 1)") : log.index("(Results)")]
    assert [(failure.test, failure.file, failure.line) for failure in parse_log_text(quiet_log).failures] == [
        (failure.test, failure.file, failure.line) for failure in parse_log_text(log).failures
    ]


def test_playwrights_failures_reporter_prints_each_retry_under_its_own_heading():
    heading = "  1) [chromium] › tests/a.spec.ts:3:1 › pays ───\n"
    error = (
        "\n    TimeoutError: locator.click: Timeout 5ms exceeded.\n    Call log:\n      - waiting for locator('#a')\n"
    )
    log = f"{heading}{error}\n{heading}\n    Retry #1 ───\n{error}\n{heading}    Passed on retry #2 (1s).\n"
    assert [(failure.test, failure.locator, failure.flaky) for failure in parse_log_text(log).failures] == [
        ("pays", "locator('#a')", True)
    ]


def test_an_error_that_quotes_a_summary_or_a_heading_is_one_error():
    quoted = "\n      2 failed\n      1) a.spec.ts:1:1 › quoted\n    Running 1 test using 1 worker"
    log = read_sample_log("pw166-list-actions")
    assert parse_log_text(log.replace("\n    Call log:", quoted + "\n    Call log:")) == parse_log_text(log)


def test_a_failure_has_the_fields_needed_to_rerun_its_test():
    first = parse_log_text(read_sample_log("relatives/pw166-list")).failures[0]
    assert (first.spec, first.spec_line, first.project) == ("tests/shapes.spec.js", 5, "Desktop Chrome")
    assert (first.suites, first.test, first.tags) == (("basket @shop",), "pays in steps", ("@shop",))
    assert parse_log_text(read_sample_log("pw141-dot-windows-gha")).failures[0].attachments == (
        "test-results/basket-flow-goes-to-checkout/test-failed-1.png",
    )
    hook_failure = next(
        failure for failure in parse_log_text(read_sample_log("cy14-network-compose")).failures if failure.in_hook
    )
    assert (hook_failure.test, hook_failure.spec, hook_failure.browser) == (
        "shows the name",
        "cypress/e2e/profile.cy.js",
        "electron",
    )


def test_pytest_failures_are_marked_as_python():
    assert {failure.language for failure in parse_log_text(read_sample_log("pytest-default-gha")).failures} == {
        "python"
    }


@pytest.mark.parametrize(
    ("name", "test", "is_ruled_out"),
    [
        ("pw166-dot-expect-gha", "has a heading", False),
        ("pw166-dot-expect-gha", "adds up the total", True),
        ("pw166-dot-expect-gha", "shows the checkout link", False),
        ("pw166-network-pnpm-gha", "opens the admin site", True),
        ("pw166-network-pnpm-gha", "waits for the history call", False),
        ("pw166-network-pnpm-gha", "has a product fixture", False),
        ("cy14-actionability-gha", "applies a voucher", True),
    ],
)
def test_only_a_log_that_shows_another_cause_rules_a_break_out(name, test, is_ruled_out):
    assert [
        failure.rules_out_locator_break
        for failure in parse_log_text(read_sample_log(name)).failures
        if failure.test == test
    ] == [is_ruled_out]
