"""Parses the output of Playwright's terminal reporters: list, line, dot and github."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from locator_healer.logs.collector import (
    FAILED_ATTEMPT_WITHOUT_DETAILS,
    MAX_FAILED_TESTS,
    PASSED_ATTEMPT,
    LogResultCollector,
    ParsedAttempt,
    ParsedTest,
)
from locator_healer.logs.paths import assign_base_directories
from locator_healer.logs.playwright_details import FailureDetailsParser
from locator_healer.logs.playwright_titles import LOCATION_PATTERN, PlaywrightTitle
from locator_healer.logs.section_reader import SectionMarker, SectionReader

_DURATION = r" \([\d.*]{1,12}(?:ms|s|m|h|d)\)"
_PROGRESS_END = re.compile(rf"(?: \(retry #\d+\))?{_DURATION}$")
_SUMMARY_TITLE = re.compile(rf"\n *+({LOCATION_PATTERN}.{{0,2000}})")


@dataclass(slots=True)
class _PlaywrightRunOutput:
    has_started: bool = False
    details: dict[PlaywrightTitle, FailureDetailsParser] = field(default_factory=dict)
    progress_results: dict[PlaywrightTitle, list[bool]] = field(default_factory=dict)
    """Whether each execution passed, by the list reporter's marks."""
    counts: dict[str, int] = field(default_factory=dict)
    summary_outcomes: dict[PlaywrightTitle, str] = field(default_factory=dict)
    """The outcome under which the summary lists each test."""


class PlaywrightLogReader(SectionReader):
    SIGNATURE_PATTERNS = (
        re.compile(r"Running \d+ tests? using \d+ worker"),
        re.compile(rf"\)(?<=[\d*]\)) {LOCATION_PATTERN}"),
        re.compile(rf"✘ +\d+ {LOCATION_PATTERN}"),
        re.compile(rf" (?<=\d )(?:(?:failed|flaky) *(?=\n|\Z)|passed{_DURATION})"),
    )
    SECTION_MARKER_PATTERN = re.compile(
        rf"""\n(?P<indent>[ \t]*+)(?:
          (?P<mark>[✓✘x]|ok)\ +\d+\ (?P<progress>{LOCATION_PATTERN}.{{0,2000}})
        | [\d*]+\)\ (?P<heading>{LOCATION_PATTERN}.{{0,2000}})
        | (?P<count>\d{{1,9}})\ (?P<summary>failed|flaky|interrupted|skipped|did\ not\ run|passed
            |errors?\ (?:was|were)\ not\ a\ part)(?:\ \([\d.*]+[mshd]+\)|\ of\ any\ test.*)?\ *(?=\n|\Z)
        | (?P<start>Running\ \d+\ tests?\ using\ \d+\ worker)
        | (?P<other>\[\d+/\d+\]\ |Slow\ test\ file:|\#\#\[group\]|Process\ completed\ with\ exit|[·°×±FT]+(?=\n|\Z))
        )""",
        re.VERBOSE,
    )

    def __init__(self, collector: LogResultCollector, package_directory: str) -> None:
        super().__init__(collector, package_directory)
        self._run = _PlaywrightRunOutput()

    def is_quoted_marker(self, marker: SectionMarker, section: SectionMarker) -> bool:
        """An error may quote any text, even another run, but always indented further than its heading."""
        return section.lastgroup == "heading" and len(marker["indent"]) >= len(section["indent"]) + 2

    def read_section(self, marker: SectionMarker, body: str) -> None:
        kind = marker.lastgroup
        if kind == "start":
            self.finish_run()
            self._run.has_started = True
        elif kind == "progress":
            self._read_progress(marker["progress"], passed=marker["mark"] in ("✓", "ok"))
        elif kind == "heading" and "\n" in body:  # otherwise the title may be truncated
            self._read_details(marker["heading"], body, len(marker["indent"]) + 2)
        elif kind == "summary":
            self._read_summary(marker["summary"], int(marker["count"]), body)

    def _read_progress(self, text: str, passed: bool) -> None:
        if passed and "(retry #" not in text and not self.collector.keep_history:
            return
        end = _PROGRESS_END.search(text.rstrip(), max(0, len(text) - 50))
        title = end and PlaywrightTitle.from_line(text[: end.start()])
        if title and (passed or self._has_capacity(self._run.progress_results, title)):
            self._run.progress_results.setdefault(title, []).append(passed)

    def _read_details(self, heading: str, body: str, indent: int) -> None:
        title = PlaywrightTitle.from_line(heading)
        if title is None or not self._has_capacity(self._run.details, title):
            return
        if body.lstrip().startswith("Passed on retry #"):
            self._run.summary_outcomes[title] = "flaky"
        else:
            self._run.details.setdefault(title, FailureDetailsParser()).parse_section(body, indent)

    def _read_summary(self, outcome: str, count: int, body: str) -> None:
        self._run.counts["outside" if outcome.startswith("error") else outcome] = count
        if outcome in ("failed", "flaky", "interrupted"):
            lines = _SUMMARY_TITLE.findall(body)
            for line in lines[:count] if len(lines) >= count else lines[:-1]:  # the last may be truncated
                if title := PlaywrightTitle.from_line(line):
                    self._run.summary_outcomes[title] = outcome

    def _has_capacity(self, tests: Collection[PlaywrightTitle], title: PlaywrightTitle) -> bool:
        if len(tests) < MAX_FAILED_TESTS or title in tests or self.collector.keep_history:
            return True
        self.collector.record_overflow()
        return False

    def finish_run(self) -> None:
        run, self._run = self._run, _PlaywrightRunOutput()
        if not (
            run.has_started or run.details or run.summary_outcomes or run.progress_results or "passed" in run.counts
        ):
            return
        tests = _build_tests(run)
        for test in assign_base_directories(tests, self.package_directory):
            self.collector.add_test(test)
        if not run.counts:
            self.collector.record_truncation()
            return
        if sum(test.has_failed for test in tests) > len(run.summary_outcomes):
            self.collector.record_truncation()
        self.collector.add_passed_count(run.counts.get("passed", 0))
        parsed_count = sum(test.has_failed and test.attempts[0] != FAILED_ATTEMPT_WITHOUT_DETAILS for test in tests)
        self.collector.check_failure_count(run.counts.get("failed", 0) + run.counts.get("flaky", 0), parsed_count)
        if stopped_count := run.counts.get("interrupted", 0) + run.counts.get("did not run", 0):
            self.collector.add_note(
                f"Tests that were interrupted or did not run ({stopped_count}) may hide more failures. "
                "Heal again after the next run."
            )


def _build_tests(run: _PlaywrightRunOutput) -> list[ParsedTest]:
    last_title = next(reversed(run.summary_outcomes), None)
    if (
        last_title
        and last_title not in run.details
        and any(last_title.is_truncation_of(heading) for heading in run.details)
    ):
        del run.summary_outcomes[last_title]
    failed_attempts: dict[PlaywrightTitle, tuple[ParsedAttempt, ...]] = {}
    for heading, details in run.details.items():
        title = _strip_step_titles(heading, run)
        failed_attempts[title] = failed_attempts.get(title, ()) + details.get_attempts()
    for title, outcome in run.summary_outcomes.items():
        if outcome != "interrupted" and not failed_attempts.get(title):
            failed_attempts[title] = (FAILED_ATTEMPT_WITHOUT_DETAILS,)
    tests = []
    for title in dict.fromkeys((*failed_attempts, *run.progress_results)):
        results = run.progress_results.get(title, [])
        attempts = failed_attempts.get(title, ())
        # A test that is expected to fail gets a cross too, so where there is a summary only that counts.
        if title not in failed_attempts and not run.counts:
            attempts = (FAILED_ATTEMPT_WITHOUT_DETAILS,) * results.count(False)
        outcome = run.summary_outcomes.get(title, "")
        pass_count = max(results.count(True), 1 if outcome == "flaky" else 0)
        if outcome == "failed":  # with --repeat-each some repetitions may have passed, yet the test is not flaky
            tests.append(title.to_parsed_test((PASSED_ATTEMPT,) * (pass_count if False in results else 0) + attempts))
        elif outcome != "interrupted":
            tests.append(title.to_parsed_test(attempts + (PASSED_ATTEMPT,) * pass_count))
    return tests


def _strip_step_titles(heading: PlaywrightTitle, run: _PlaywrightRunOutput) -> PlaywrightTitle:
    """Remove the titles of failed steps from `heading`, to match the summary and the progress lines."""
    for length in range(len(heading.parts), 0, -1):
        title = heading._replace(parts=heading.parts[:length])
        if title in run.summary_outcomes or title in run.progress_results:
            return title
    return heading._replace(parts=heading.parts[:1]) if heading.column == 1 else heading
