"""Errors outside any test are named with their location, and are not mistaken for test failures."""

import json

import pytest

from tests.support.ci_log_formats import CI_LOG_FORMATS
from tests.support.labeled_logs import LOGS_DIRECTORY, list_labeled_logs, parse_log_text
from tests.support.projects import run_healer

DIRECTORY = LOGS_DIRECTORY / "outside-tests"
SIGN_IN = "getByRole('button', { name: 'Sign in' })"
CLICK_TIMEOUT = "locator.click: Timeout 200ms exceeded."
EXPECTED_ERRORS = {
    "pw166-global-setup.log": ("global-setup.js", 5, SIGN_IN, CLICK_TIMEOUT),
    "pw166-global-setup.json": ("global-setup.js", 5, SIGN_IN, CLICK_TIMEOUT),
    "pw141-global-setup.log": ("global-setup.js", 5, SIGN_IN, CLICK_TIMEOUT),
    "pw166-global-teardown.log": ("global-teardown.js", 5, SIGN_IN, CLICK_TIMEOUT),
    "pw166-teardown-and-failure.log": ("global-teardown.js", 5, SIGN_IN, CLICK_TIMEOUT),
    "pw166-worker-teardown.log": ("a.spec.js", 6, "locator('#sign-out')", CLICK_TIMEOUT),
    "pw166-worker-teardown.json": ("a.spec.js", 6, "locator('#sign-out')", CLICK_TIMEOUT),
    "pw141-worker-teardown.log": ("a.spec.js", 6, "locator('#sign-out')", CLICK_TIMEOUT),
    "pw166-config.log": ("playwright.config.js", 1, None, "Set SHOP_KEY first"),
    "pw141-config.log": ("playwright.config.js", 1, None, "Set SHOP_KEY first"),
    "pw166-spec-import.log": ("a.spec.js", 2, None, "Cannot find module './missing'"),
    "pw166-spec-syntax.log": ("a.spec.js", 2, None, "Unexpected token (2:6)"),
    "pw166-spec-syntax.json": ("a.spec.js", 2, None, "Unexpected token (2:6)"),
    "cy14-config.log": ("cypress.config.js", 1, None, "Set SHOP_KEY first"),
    "cy14-specs.log": ("cypress/e2e/[shop]/a.cy.js", None, None, "Unexpected token (1:6)"),
}


def read_fixture(name):
    return (DIRECTORY / name).read_text()


@pytest.mark.parametrize("name", EXPECTED_ERRORS)
def test_error_has_its_location_locator_and_message(name):
    summary = parse_log_text(read_fixture(name))
    (error,) = summary.run_errors
    *expected, message = EXPECTED_ERRORS[name]
    assert [error.file, error.line, error.locator] == expected
    assert error.message.endswith(message)
    assert "It was not healed, because" in summary.notes[0]
    assert not any("No test failed" in note for note in summary.notes)


@pytest.mark.parametrize("ci_format", CI_LOG_FORMATS)
@pytest.mark.parametrize("name", ["pw166-global-setup.log", "pw166-teardown-and-failure.log", "pw166-config.log"])
def test_ci_formatting_does_not_change_the_error(name, ci_format):
    log = read_fixture(name)
    assert parse_log_text(CI_LOG_FORMATS[ci_format](log)).run_errors == parse_log_text(log).run_errors


def test_test_failure_is_kept_apart_from_the_teardown_error():
    assert [failure.test for failure in parse_log_text(read_fixture("pw166-teardown-and-failure.log")).failures] == [
        "adds"
    ]


def test_cypress_spec_that_throws_while_loading_is_named(tmp_path):
    expected = "outside any test at `cypress/e2e/b.cy.js:1`: `Set SHOP_KEY first`. It was not healed"
    assert expected in run_healer(tmp_path, "triage", DIRECTORY / "cy14-specs.log").stdout


@pytest.mark.parametrize(
    ("name", "expected"),
    [("pw166-global-setup.xml", "lists 0 tests"), ("pw166-global-teardown.xml", "omits errors outside any test")],
)
def test_junit_report_is_reported_to_omit_the_error(name, expected):
    assert expected in parse_log_text(read_fixture(name)).notes[-1]


def test_errors_within_tests_are_not_run_errors():
    logs = [
        log for directory in (LOGS_DIRECTORY, LOGS_DIRECTORY / "relatives") for log, _ in list_labeled_logs(directory)
    ]
    assert len(logs) > 20
    assert [log.name for log in logs if parse_log_text(log.read_bytes()).run_errors] == []


def test_error_that_a_passing_test_prints_is_not_a_run_error():
    log = read_fixture("pw166-global-teardown.log")
    assert parse_log_text(log[: log.index("  1 error was not")]).run_errors == ()


def test_max_failures_stop_is_not_a_run_error():
    message = "Testing stopped early after 1 maximum allowed failures."
    log = f"Running 2 tests using 1 worker\n{message}\n\n  1 did not run\n  1 error was not a part of any test\n"
    assert parse_log_text(log).run_errors == ()
    assert parse_log_text(json.dumps({"config": {}, "errors": [{"message": message}]})).run_errors == ()


def test_triage_names_the_error(tmp_path):
    output = run_healer(tmp_path, "triage", DIRECTORY / "pw166-global-setup.log").stdout
    assert all(
        text in output for text in ("global-setup.js:5", SIGN_IN, CLICK_TIMEOUT, "healed only while a test runs")
    )
