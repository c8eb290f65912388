"""Parses the report of Playwright's `json` reporter."""

from dataclasses import replace
from typing import Any

from locator_healer.core.locations import SourceLocation
from locator_healer.logs.collector import (
    FAILED_ATTEMPT_WITHOUT_DETAILS,
    PASSED_ATTEMPT,
    LogResultCollector,
    ParsedAttempt,
    ParsedError,
    ParsedTest,
    get_first_line,
    parse_integer,
)
from locator_healer.logs.decoding import strip_ansi_codes
from locator_healer.logs.json_stream import JsonStream
from locator_healer.logs.playwright_errors import parse_additional_errors, select_root_causes
from locator_healer.logs.playwright_titles import PlaywrightTitle, extract_tags
from locator_healer.logs.run_errors import EARLY_STOP_MESSAGE, diagnose_run_error
from locator_healer.logs.stack_frames import to_posix_path


class PlaywrightJsonReader:
    KEYS = ("config", "suites", "errors")

    def __init__(self, collector: LogResultCollector) -> None:
        self._collector = collector
        self._tests: list[ParsedTest] = []
        self._root_directory = ""

    def read_property(self, key: str, stream: JsonStream) -> None:
        if key == "suites":
            for _ in stream.iter_elements():
                self._read_suite(stream, is_file=True)
        elif key == "errors":
            for error in stream.iter_values():
                self._read_run_error(error)
        else:
            config = stream.read_value()
            self._root_directory = to_posix_path(config.get("rootDir") or "")
            self._collector.commit = _find_commit(config.get("metadata") or {}) or self._collector.commit

    def _read_run_error(self, error: dict[str, Any]) -> None:
        text = strip_ansi_codes(error.get("stack") or error.get("message") or error.get("value") or "")
        is_consequence = text.startswith("Error: No tests found") and self._collector.run_errors
        if is_consequence or EARLY_STOP_MESSAGE in get_first_line(text):
            return
        location = error.get("location")
        source_location = (
            SourceLocation(to_posix_path(location["file"]), parse_integer(location["line"]) or 0) if location else None
        )
        self._collector.add_run_error(diagnose_run_error(text, source_location))

    def finish_report(self, stats: dict[str, Any]) -> None:
        for test in self._tests:
            self._collector.add_test(replace(test, base_directory=self._root_directory))
        if "expected" in stats:
            self._collector.add_passed_count(parse_integer(stats["expected"]) or 0)
            reported_count = (parse_integer(stats.get("unexpected")) or 0) + (parse_integer(stats.get("flaky")) or 0)
            self._collector.check_failure_count(reported_count, sum(test.has_failed for test in self._tests))

    def _read_suite(self, stream: JsonStream, is_file: bool) -> None:
        """Read one suite. Its title may follow its tests, and the text may be truncated among them."""
        first_index, title = len(self._tests), ""
        try:
            for key in stream.iter_keys():
                if key == "suites":
                    for _ in stream.iter_elements():
                        self._read_suite(stream, is_file=False)
                elif key == "specs":
                    for spec in stream.iter_values():
                        tests = (_parse_test(spec, test) for test in spec["tests"])
                        self._tests += (test for test in tests if test.has_failed or self._collector.keep_history)
                elif key == "title":
                    title = str(stream.read_value())
                else:
                    stream.read_value()
        finally:
            if title and not is_file:
                self._tests[first_index:] = [
                    replace(test, titles=(title, *test.titles), tags=extract_tags(title, *test.tags))
                    for test in self._tests[first_index:]
                ]


def _parse_test(spec: dict[str, Any], test: dict[str, Any]) -> ParsedTest:
    project = str(test.get("projectName") or "")
    title = PlaywrightTitle(
        project, to_posix_path(spec["file"]), parse_integer(spec.get("line")), None, (str(spec["title"]),)
    )
    results = [result for result in test["results"] if result.get("status") not in ("skipped", "interrupted")]
    attempts = tuple(_parse_attempt(result, test.get("expectedStatus", "passed")) for result in results)
    if test.get("status") == "unexpected" and not attempts:
        attempts = (FAILED_ATTEMPT_WITHOUT_DETAILS,)
    return title.to_parsed_test(attempts, tuple("@" + tag.removeprefix("@") for tag in spec.get("tags") or ()))


def _parse_attempt(result: dict[str, Any], expected_status: str) -> ParsedAttempt:
    if result["status"] == expected_status:
        return PASSED_ATTEMPT
    if result["status"] == "passed":
        return ParsedAttempt((ParsedError("Expected to fail, but passed."),))
    errors = result.get("errors") or [result.get("error") or {}]
    texts = [
        strip_ansi_codes(error.get("stack") or error.get("message") or error.get("value") or "") for error in errors
    ]
    causes = select_root_causes(parse_additional_errors((), texts))
    if (
        not causes[0].frames
        and (error_location := result.get("errorLocation"))
        and causes[0].symptom != "timeout_unknown"
    ):
        source_location = SourceLocation(
            to_posix_path(error_location["file"]),
            parse_integer(error_location["line"]) or 0,
            parse_integer(error_location.get("column")) or 0,
        )
        causes = (
            replace(causes[0], frames=() if "node_modules" in source_location.file else (source_location,)),
            *causes[1:],
        )
    return ParsedAttempt(
        causes, tuple(to_posix_path(file["path"]) for file in result.get("attachments") or () if file.get("path"))
    )


def _find_commit(metadata: dict[str, Any]) -> str | None:
    hashes = (
        (metadata.get("gitCommit") or {}).get("hash"),
        (metadata.get("ci") or {}).get("commitHash") if isinstance(metadata.get("ci"), dict) else None,
        metadata.get("revision.id"),
    )
    return next((commit for commit in hashes if isinstance(commit, str)), None)
