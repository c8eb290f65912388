"""A log that yields no failures, or not all of them, says why and what to do."""

import gzip
import re

import pytest

from tests.support.labeled_logs import parse_log_text, read_sample_log

MOCHA = "  Cart\n    1) adds\n\n  0 passing (5ms)\n  1 failing\n\n  1) Cart\n       adds:\n     Error: no\n"
JEST_JUNIT = (
    '<testsuites><testsuite name="a"><testcase name="b" classname="c"><failure/></testcase></testsuite></testsuites>'
)


@pytest.mark.parametrize(
    ("log", "advice"),
    [
        ("", "It is empty. Capture"),
        ("\ufeff \r\n", "It is empty. Capture"),
        ("npm error Missing script: e2e\nJob 3 failed\n", "holds no Playwright or Cypress run. Pass"),
        (MOCHA, "holds no Playwright or Cypress run"),
        (JEST_JUNIT, "holds no Playwright or Cypress run"),
        ("=== FAILURES ===\n___ test_sum ___\nE   assert 1 == 2\n=== 1 failed in 0.1s ===", "holds no Playwright"),
        ('{"name": "shop"}', "holds no Playwright or Cypress run"),
        ('{"config": [], "suites": 3}', "structure of a Playwright or Mocha report"),
        (gzip.compress(b"log"), "It is not text. If it is an archive"),
        (b"PK\x03\x04\x14\x00", "It is not text"),
        (read_sample_log("pw166-green-gha"), r"No test failed \(\d+ passed\).*Pass the log of a failed run"),
        (read_sample_log("pw166-webserver-failed-gha"), "webServer did not start"),
        ("Error: No tests found\n", "found no tests. Check"),
        ("Cypress failed to verify that your server is running.\n", "could not reach its baseUrl"),
        ("Oops...we found an error preparing this test file:\n", "could not compile a spec"),
        ("Running 3 tests using 1 worker\n", "ends before the run's summary"),
        (
            '{"config": {}, "suites": [], "errors": [{"message": "Error: no .env"}]}',
            "outside any test: `Error: no .env`",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_log_without_failures_gets_one_short_message(log, advice):
    summary = parse_log_text(log)
    assert summary.failures == ()
    (note,) = summary.notes
    assert re.search(advice, note)
    assert len(note) < 250


@pytest.mark.parametrize(
    "name", ["pw166-list-actions", "cy14-queries", "pytest-default-gha", "pw166-json-report", "pw150-junit-report"]
)
def test_a_truncated_log_gets_a_note_and_no_false_failure(name):
    log = read_sample_log(name)
    all_failures = parse_log_text(log).failures
    for end in range(0, len(log), len(log) // 150):
        truncated = parse_log_text(log[:end])
        assert {failure.test for failure in truncated.failures} <= {failure.test for failure in all_failures}
        assert all(
            any((expected.locator or "").startswith(failure.locator or "") for expected in all_failures)
            for failure in truncated.failures
        )
        assert truncated.notes or truncated.failures == all_failures, f"cut at {end}"
        assert not any("No test failed" in note for note in truncated.notes)


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("pw166-list-actions", "› signs in thro"),
        ("pw166-github-retries-gha", "2 failed\n"),
        ("cy14-queries", "catalogue.cy.js:49:2"),
        ("cy14-retries-commands-gha", "with the rol"),
        ("pytest-default-gha", "::test_log_i"),
    ],
)
def test_half_a_line_is_not_parsed_as_a_title_a_locator_or_a_file(name, ending):
    log = read_sample_log(name)
    all_failures = parse_log_text(log).failures
    for match in re.finditer(re.escape(ending), log):
        truncated = parse_log_text(log[: match.end()])
        assert truncated.notes or truncated.failures == all_failures
        assert {failure.test for failure in truncated.failures} <= {failure.test for failure in all_failures}
        assert {failure.locator for failure in truncated.failures} <= {
            None,
            *(failure.locator for failure in all_failures),
        }
        assert {failure.file for failure in truncated.failures if failure.line} <= {
            failure.file for failure in all_failures
        }
    assert ending in log


def test_a_log_that_lost_its_start_names_the_tests_whose_errors_are_missing():
    log = read_sample_log("pw166-list-actions")
    summary = parse_log_text(log[log.index("  7) ") - 1 :])
    assert (len(summary.failures), sum(bool(failure.message) for failure in summary.failures)) == (9, 3)
    assert "counts 9 failed, but the errors of only 3" in summary.notes[0]


@pytest.mark.parametrize(
    ("name", "old", "new", "counts"),
    [
        ("pw166-list-actions", "9 failed", "11 failed", (11, 9)),
        ("pw166-list-actions", "›", "â€º", (9, 0)),
        ("cy14-queries", "9 failing", "11 failing", (11, 9)),
        ("pytest-default-gha", "4 failed", "6 failed", (6, 4)),
        ("pw166-json-report", '"unexpected": 2', '"unexpected": 4', (5, 3)),
        ("pw150-junit-report", 'failures="2"', 'failures="4"', (4, 2)),
    ],
)
def test_a_summary_that_counts_more_than_was_read_is_reported(name, old, new, counts):
    assert parse_log_text(read_sample_log(name)).notes == ()
    notes = parse_log_text(read_sample_log(name).replace(old, new)).notes
    assert any("counts {} failed, but the errors of only {} could".format(*counts) in note for note in notes)


def test_cypress_counts_in_its_closing_table_what_a_shortened_log_has_lost():
    log = read_sample_log("cy14-network-compose")
    summary = parse_log_text(log[: log.index("Running:  orders")] + log[log.index("Running:  profile") :])
    assert "counts 6 failed, but the errors of only 1" in summary.notes[0]


def test_cypress_with_its_report_in_a_file_prints_only_counts():
    log = read_sample_log("cy14-queries")
    summary = parse_log_text(log[: log.index("(1 of 1)") + 8] + "\n\n  " + log[log.index("(Results)") :])
    assert summary.failures == ()
    assert "counts 9 failed, but the errors of only 0" in summary.notes[0]
