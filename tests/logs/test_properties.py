"""For any input, parsing ends with a summary or a named error, after work in proportion to the input's size."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from locator_healer.logs.decoding import normalize_log_lines
from locator_healer.logs.json_stream import JsonStream
from tests.support.ci_log_formats import CI_LOG_FORMATS
from tests.support.complexity import assert_linear
from tests.support.labeled_logs import LOGS_DIRECTORY, parse_log_text, read_sample_log

NAMES = ("pw138-list-logs-banner", "cy14-queries", "pw150-junit-report", "relatives/pytest-junit", "pytest-default-gha")
SAMPLES = [read_sample_log(name) for name in NAMES]
LINES = [line for log in SAMPLES for line in log.split("\n")[:120]]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)
MOCHA_TEST = {"title": "a", "fullTitle": "b a", "file": "a.cy.js", "currentRetry": 1, "fail": True}
MOCHA_TEST["err"] = {
    "message": "m",
    "stack": "CypressError: m",
    "codeFrame": {"absoluteFile": "/a", "originalFile": "a"},
}
REPORTS = [
    read_sample_log("pw166-json-report"),
    json.dumps({"stats": {"passes": 0, "failures": 1}, "failures": [MOCHA_TEST]}),
    json.dumps({"stats": {}, "results": [{"file": "a.cy.js", "suites": [{"title": "b", "tests": [MOCHA_TEST]}]}]}),
]


def assert_valid_summary(log):
    """None of these inputs exceeds a limit, so an `InputError` fails the test too."""
    summary = parse_log_text(log)
    assert summary.failures or summary.notes
    for failure in summary.failures:
        assert all(isinstance(text, str) for text in (failure.test, failure.file, failure.message, failure.project))
        assert failure.line is None or failure.line > 0


@given(st.binary() | st.text())
def test_any_bytes(data):
    assert_valid_summary(data)


@given(st.lists(st.sampled_from(LINES), max_size=60))
def test_real_lines_in_any_order(lines):
    assert_valid_summary("\n".join(lines))


@settings(max_examples=200)
@given(st.sampled_from(SAMPLES), st.randoms(use_true_random=False), st.text("\n :(){}<>›*1\\\x1b\0", max_size=4))
def test_real_logs_with_parts_replaced(log, random, filler):
    for _ in range(8):
        start = random.randrange(len(log))
        log = log[:start] + filler + log[start + random.choice((0, 1, 5, 50)) :]
    assert_valid_summary(log)


@given(
    st.sampled_from(["pw138-list-logs-banner", "cy14-queries", "pytest-default-gha"]),
    st.lists(st.text("abc 019/:[]()", max_size=40).map("[WebServer] ".__add__), max_size=5),
    st.randoms(use_true_random=False),
)
def test_server_output_between_lines_loses_no_failure(name, server_lines, random):
    def get_failure_keys(log):
        return [(failure.test, failure.locator, failure.line) for failure in parse_log_text(log).failures]

    log = read_sample_log(name)
    lines = log.split("\n")
    for server_line in server_lines:
        lines.insert(random.randrange(len(lines)), server_line)
    assert get_failure_keys("\n".join(lines)) == get_failure_keys(log) != []


def iterate_entries(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from iterate_entries(value[key])


@settings(max_examples=200)
@given(st.sampled_from(REPORTS), st.integers(0, 10_000), JSON)
def test_reports_with_any_value_replaced(text, position, value):
    report = json.loads(text)
    entries = list(iterate_entries(report))
    container, key = entries[position % len(entries)]
    container[key] = value
    assert_valid_summary(json.dumps(report))


@given(st.dictionaries(st.text(max_size=3), JSON, max_size=4), st.integers(1, 9), st.sampled_from([None, 2]))
def test_streamed_json_is_what_the_library_reads(value, size, indent):
    text = json.dumps(value, indent=indent)
    stream = JsonStream(text[start : start + size] for start in range(0, len(text), size))
    assert {key: stream.read_value() for key in stream.iter_keys()} == value


PREFIXES = {
    "nowhere": "",
    "Playwright": "Running 1 test using 1 worker\n  1) a.spec.ts:1:1 › b\n\n    Error: locator.click: ",
    "Cypress": "  Running:  a.cy.js   (1 of 1)\n  9999 failing\n  1) a\n       b:\n     CypressError: ",
    "pytest": "=== FAILURES ===\n___ test_a[chromium] ___\nE   ",
    "JUnit": '<testsuites><testsuite file="a.cy.js"><testcase name="a"><failure>',
}
FRAGMENTS = [
    *(" ", "\n", "=", "_", "1", "a:1:1 › ", "::error ", "\x1b[", "\n    at a (", "\n  1) ", "\n  3 failed"),
    *("Expected to find content: '", "Unable to find a label with the text: ", "\n    - waiting for locator('a')"),
    "\n  1) a.ts:1:1 › b\n    Error: c",
]


@pytest.mark.parametrize("fragment", FRAGMENTS)
@pytest.mark.parametrize("prefix", PREFIXES)
def test_work_grows_linearly(prefix, fragment):
    assert_linear(lambda size: parse_log_text(PREFIXES[prefix] + fragment * (size // len(fragment))), size=3500)


MARKER_TEXT = (
    "##[error]",
    "##[notice]",
    "##[group]",
    "::error::",
    "::error file=a::",
    "::notice::",
    "::notice title=a::",
)


@settings(max_examples=40)
@given(
    st.sampled_from(["pw166-list-actions", "pw166-github-retries-gha", "cy14-queries", "pw150-junit-report"]),
    st.lists(st.sampled_from(MARKER_TEXT), min_size=1, max_size=3).map("x".join),
    st.sampled_from([str, CI_LOG_FORMATS["GitHub"], CI_LOG_FORMATS["gh run view --log"], CI_LOG_FORMATS["Compose"]]),
)
def test_marker_text_in_a_title_is_kept(name, marker_text, format_log):
    log = read_sample_log(name)
    if name.endswith(("-gha", "-report")):  # already a job log, or not a log
        format_log = str
    titles = [failure.test for failure in parse_log_text(log).failures]
    old_title = next(title for title in titles if "&" not in title)  # XML escapes it
    new_title = old_title.replace(" ", f" {marker_text} ", 1)
    assert new_title != old_title
    summary = parse_log_text(format_log(log.replace(old_title, new_title)))
    assert [failure.test for failure in summary.failures] == [title.replace(old_title, new_title) for title in titles]


@pytest.mark.parametrize("prefix", ["", "\ufeff", "2026-01-05T09:00:00.1Z ", "e2e\tRun\t2026-01-05T09:00:00.1Z "])
def test_marker_is_removed_only_at_the_start_of_a_line(prefix):
    lines = "".join(normalize_log_lines([f"{prefix}##[error]  1) a ##[error] b\n"]))
    assert lines.rstrip().endswith("  1) a ##[error] b")
    assert lines.count("##[error]") == 1


@settings(max_examples=60)
@given(st.sampled_from(sorted(path.stem for path in LOGS_DIRECTORY.glob("*.log"))), st.randoms(use_true_random=True))
def test_trailing_whitespace_does_not_change_the_result(name, random):
    log = read_sample_log(name)
    padded = re.sub(r"(?=\r?\n)(?<!\r)", lambda _: random.choice(["", " ", "   ", "\t", " \t "]), log)
    assert parse_log_text(padded) == parse_log_text(log)
