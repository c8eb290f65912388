"""The limits that docs/logs.md states."""

import tracemalloc

import pytest

from locator_healer.core.errors import InputError
from locator_healer.logs import json_stream
from locator_healer.logs.collector import MAX_FAILED_TESTS
from tests.support.ci_log_formats import create_prefix_formatter
from tests.support.labeled_logs import find_label_differences, parse_log_text, read_sample_log


def test_memory_does_not_grow_with_the_log():
    log = read_sample_log("pw166-list-actions").encode()
    noise = b"[WebServer] GET /api/orders 200\n" * 200_000 + b"x" * 50_000_000 + b"\n"
    noisy = log.replace(b"\n  2) ", b"\n" + noise + b"  2) ")
    tracemalloc.start()
    summary = parse_log_text(noisy)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert summary == parse_log_text(log)
    assert peak < 35_000_000


def test_of_a_huge_error_the_message_and_the_stack_are_kept():
    log = read_sample_log("cy14-queries").replace(
        "but never found it.\n", "but never found it.\n" + "<p>page</p>\n" * 200_000, 1
    )
    assert find_label_differences("cy14-queries", log) == []


def test_reading_stops_after_ten_thousand_failed_tests():
    log = "".join(
        f"  {index}) a.spec.ts:{index}:1 › t{index}\n\n    Error: no\n\n" for index in range(1, 2 * MAX_FAILED_TESTS)
    )
    summary = parse_log_text(log)
    assert len(summary.failures) == MAX_FAILED_TESTS
    (note,) = summary.notes
    assert "Only the first 10,000 failed tests were read" in note


def test_too_many_interleaved_runs_are_reported():
    log = "\n".join(
        create_prefix_formatter(f"[{index}] ")("Running 1 test using 1 worker\n  1 passed (1s)") for index in range(33)
    )
    assert "More than 32 runs" in parse_log_text(log).notes[0]


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><testsuites>&b;</testsuites>', "DOCTYPE"),
        ("<testsuite>" * 101, "nested more than 100 levels deep"),
        ('<testsuites name="' + "a" * 9_000_000, "tag is longer than 8 MB"),
    ],
    ids=["entities", "depth", "length"],
)
def test_xml_that_could_exhaust_memory_is_refused(xml, cause):
    with pytest.raises(InputError, match=cause):
        parse_log_text(xml)


def test_json_that_could_exhaust_memory_is_named(monkeypatch):
    assert "nested more than 100 deep" in parse_log_text('{"suites": [' * 200).notes[0]
    assert "could not be read to its end" in parse_log_text('{"config": ' + "[" * 100_000).notes[0]
    monkeypatch.setattr(json_stream, "MAX_VALUE_LENGTH", 2**20)
    assert "longer than 1 MB" in parse_log_text('{"config": "' + "a" * 3 * 2**20 + '"}').notes[0]
