"""Parses the reports of Cypress's `json` reporter (Mocha's) and of mochawesome."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from locator_healer.logs import cypress_errors
from locator_healer.logs.collector import (
    FAILED_ATTEMPT_WITHOUT_DETAILS,
    PASSED_ATTEMPT,
    LogResultCollector,
    ParsedAttempt,
    ParsedTest,
    parse_integer,
)
from locator_healer.logs.json_stream import JsonStream
from locator_healer.logs.paths import find_base_directory
from locator_healer.logs.stack_frames import to_posix_path


class MochaJsonReader:
    KEYS = ("failures", "passes", "results")

    def __init__(self, collector: LogResultCollector, spec: str) -> None:
        self._collector = collector
        self._spec = spec
        """The spec that the surrounding log names. Cypress omits it from the report."""
        self._tests: list[ParsedTest] = []
        self._project_directory = ""
        self._is_cypress = bool(spec)

    def read_property(self, key: str, stream: JsonStream) -> None:
        for entry in stream.iter_values():
            if key == "results":
                self._tests += self._parse_mochawesome_suite(entry, (), to_posix_path(entry.get("file") or ""))
            else:
                suite = str(entry.get("fullTitle") or "").removesuffix(entry["title"]).strip()
                self._tests.append(
                    self._parse_test(entry, (suite,), to_posix_path(entry.get("file") or ""), key == "failures")
                )

    def finish_report(self, stats: dict[str, Any]) -> None:
        failed_count = sum(test.has_failed and not test.is_flaky for test in self._tests)
        if failed_count and not self._is_cypress:
            return
        spec_paths = {test.spec for test in self._tests if test.spec}
        base_directory = find_base_directory(self._tests)
        # One report holds one spec, so a test whose stack never enters it takes the path from another test.
        only_spec = spec_paths.pop() if len(spec_paths) == 1 else ""
        for test in self._tests:
            spec = test.spec or only_spec
            guessed_path = spec if base_directory is None else ""
            self._collector.add_test(
                replace(
                    test,
                    spec=spec and (base_directory or "") + spec,
                    guessed_spec_path=guessed_path,
                    base_directory=self._project_directory,
                )
            )
        if "passes" in stats:
            self._collector.add_passed_count(parse_integer(stats["passes"]) or 0)
            self._collector.check_failure_count(parse_integer(stats.get("failures")) or 0, failed_count)

    def _parse_mochawesome_suite(
        self, suite: dict[str, Any], titles: tuple[str, ...], spec: str
    ) -> Iterator[ParsedTest]:
        titles = (*titles, str(suite.get("title") or ""))
        for test in (*suite.get("beforeHooks", ()), *suite.get("tests", ()), *suite.get("afterHooks", ())):
            if test.get("fail") or (test.get("pass") and not test.get("isHook")):
                yield self._parse_test(test, titles, spec, bool(test.get("fail")))
        for child_suite in suite.get("suites", ()):
            yield from self._parse_mochawesome_suite(child_suite, titles, spec)

    def _parse_test(self, test: dict[str, Any], suites: tuple[str, ...], spec: str, failed: bool) -> ParsedTest:
        last_attempt = PASSED_ATTEMPT
        if failed:
            error = test.get("err") or {}
            stack, message = error.get("stack") or error.get("estack") or "", error.get("message") or ""
            text = stack if message in stack else f"{message}\n{stack}"
            last_attempt = ParsedAttempt((cypress_errors.parse_cypress_error(text),))
            spec = spec or self._spec or cypress_errors.find_spec_path(text)
            self._is_cypress |= cypress_errors.is_cypress_output(f"{text} {spec}")
            self._read_project_directory(error.get("codeFrame") or {})
        retry_count = min(parse_integer(test.get("currentRetry")) or 0, 100)
        titles = (*filter(None, suites), cypress_errors.extract_test_title(test["title"]))
        return ParsedTest(
            "cypress", spec or self._spec, titles, (*[FAILED_ATTEMPT_WITHOUT_DETAILS] * retry_count, last_attempt)
        )

    def _read_project_directory(self, code_frame: dict[str, Any]) -> None:
        absolute, relative = (
            to_posix_path(code_frame.get("absoluteFile") or ""),
            to_posix_path(code_frame.get("originalFile") or ""),
        )
        if relative and absolute.endswith("/" + relative):
            self._project_directory = absolute.removesuffix(relative)
