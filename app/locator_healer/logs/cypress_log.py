"""Parses the output of `cypress run` with its default reporter, Mocha's `spec`."""

import re
from dataclasses import dataclass, field, replace

from locator_healer.logs import cypress_errors
from locator_healer.logs.collector import (
    FAILED_ATTEMPT_WITHOUT_DETAILS,
    MAX_ERROR_LENGTH,
    MAX_FAILED_TESTS,
    PASSED_ATTEMPT,
    LogResultCollector,
    ParsedAttempt,
    ParsedTest,
    truncate_error,
)
from locator_healer.logs.paths import find_base_directory
from locator_healer.logs.section_reader import SectionMarker, SectionReader
from locator_healer.logs.stack_frames import to_posix_path

MAX_SUITE_DEPTH = 30
SPEC_HEADER_PATTERN = r"Running:\ \ (?P<spec>\S.{0,500}?)\ ++\(\d+\ of\ \d+\)"

_PROGRESS = re.compile(
    r"\n( ++)(?:(?P<pass>[✓✔√] )|(?P<fail>\d+\) )|(?P<retry>✖?\(Attempt \d+ of \d+\) )|(?P<skip>- ))?(\S.{0,1000})"
)
_DURATION = re.compile(r" \(\d+m?s\)$")
_WRAPPED_NAME = re.compile(r"[ \t]*+((?:\n {12,}+\S+ *+(?=\n|\Z))*)")
_SCREENSHOT = re.compile(r"\n *+- +(\S.{0,200}?) ++\(\d+x\d+\) *((?:\n {5,}+(?!- )\S.*)*)")
_SEARCH_DIRECTORY = re.compile(r"[^*{,\s]*/")
_FAILED_ROW = re.compile(r"\n *+│ ✖ .{1,100} (\d{1,9}) ++[\d-]++ ++[\d-]++ ++│")

type Titles = tuple[str, ...]


@dataclass(slots=True)
class _CypressSpecOutput:
    name: str = ""
    progress_text: str = ""
    counts: dict[str, int] = field(default_factory=dict)
    errors: list[tuple[Titles, str]] = field(default_factory=list)
    indent: int | None = None
    """The indentation of the numbered errors, while they are being listed."""


class CypressLogReader(SectionReader):
    SIGNATURE_PATTERNS = (
        re.compile(r"\(Run Starting\)"),
        re.compile(r"Running:  \S"),
        re.compile(r" (?<=\d )(?:failing *(?=\n|\Z)|passing \(\d+m?[smh]\))"),
    )
    SECTION_MARKER_PATTERN = re.compile(
        rf"""\n(?P<indent>[ \t]*+)(?:
          {SPEC_HEADER_PATTERN}
        | (?P<count>\d{{1,9}})\ (?P<summary>passing|failing)(?:\ \(\d+m?[smh]\))?\ *(?=\n|\Z)
        | (?P<numbered>\d+\)\ )
        | \((?P<part>Run\ Starting|Results|Screenshots|Run\ Finished|Video)\)
        | │\ Browser:\ +(?P<browser>\w+)
        | │\ Searched:\ +(?P<searched>\S+)
        | │\ Failing:\ +(?P<failing>\d{{1,9}})
        | >\ \S+@\S*\ \S+\ (?P<package>(?:/|[A-Z]:\\).{{1,500}})
        | (?P<other>\#\#\[group\]|Process\ completed\ with\ exit)
        )""",
        re.VERBOSE,
    )

    def __init__(self, collector: LogResultCollector, package_directory: str) -> None:
        super().__init__(collector, package_directory)
        self._spec = _CypressSpecOutput()
        self._tests: list[ParsedTest] = []
        self._search_directory = self._browser = ""
        self._project_directory = package_directory
        self._is_unfinished = False

    def read_section(self, marker: SectionMarker, body: str) -> None:
        kind, spec = marker.lastgroup, self._spec
        if kind == "spec":
            self._finish_spec()
            self._spec = _CypressSpecOutput(parse_spec_name(marker, body), progress_text=body)
            self._is_unfinished = True
        elif kind == "summary":
            if marker["summary"] in spec.counts:  # with --quiet, nothing else separates two specs
                self._finish_spec()
            self._spec.counts[marker["summary"]] = int(marker["count"])
            self._spec.indent = len(marker["indent"]) if marker["summary"] == "failing" else None
        elif kind == "numbered":
            self._read_numbered_error(marker, body)
        elif kind == "failing":
            spec.counts["results"] = int(marker["failing"])
        elif kind == "package":  # pnpm announces a script with its directory
            self.finish_run()
            self.package_directory = self._project_directory = to_posix_path(marker["package"].strip())
        elif kind == "browser":
            self._browser = marker["browser"].lower()
        elif kind == "searched":
            directory = _SEARCH_DIRECTORY.match(to_posix_path(marker["searched"]))
            self._search_directory = directory[0] if directory else ""
        else:
            spec.indent = None
            if marker["part"] == "Screenshots":
                self._read_screenshots(body)
            elif marker["part"] == "Run Finished":
                self._read_summary_table(body)
            elif marker["part"] == "Run Starting":
                self.finish_run()

    def _read_numbered_error(self, marker: SectionMarker, body: str) -> None:
        spec = self._spec
        if spec.indent is None:
            if spec.name and not spec.counts and len(spec.progress_text) < self.MAX_SECTION_LENGTH:
                spec.progress_text += marker[0] + body
        elif len(marker["indent"]) == spec.indent and len(spec.errors) < spec.counts["failing"]:
            if len(spec.errors) < MAX_FAILED_TESTS and (error := _parse_titles_and_error(body, spec.indent)):
                spec.errors.append(error)
        elif spec.errors and len(spec.errors[-1][1]) < MAX_ERROR_LENGTH:  # a numbered line within a message
            spec.errors[-1] = (spec.errors[-1][0], spec.errors[-1][1] + marker[0] + body)

    def _read_screenshots(self, body: str) -> None:
        """Read the project directory from a screenshot path, the only line of the log that shows it."""
        if screenshot := _SCREENSHOT.search(body):
            path = to_posix_path(screenshot[1] + "".join(line.strip() for line in screenshot[2].split("\n")))
            project_directory, separator, _ = path.partition("/cypress/screenshots/")
            if separator and "/dist" not in project_directory:
                self._project_directory = project_directory

    def _read_summary_table(self, body: str) -> None:
        failure_count = sum(map(int, _FAILED_ROW.findall(body)))
        self._finish_spec()
        self._is_unfinished = False
        if self._tests:
            self.collector.check_failure_count(
                failure_count, sum(test.has_failed and not test.is_flaky for test in self._tests)
            )

    def _finish_spec(self) -> None:
        spec, self._spec = self._spec, _CypressSpecOutput()
        if not spec.name and not any(cypress_errors.is_cypress_output(error) for _, error in spec.errors):
            return
        self._tests += _build_tests(spec, self.collector.keep_history)
        if "passing" in spec.counts or "failing" in spec.counts:
            self.collector.add_passed_count(spec.counts.get("passing", 0))
            self.collector.check_failure_count(spec.counts.get("failing", 0), len(spec.errors))
        elif spec.counts.get("results") and not _has_report(spec.progress_text):
            self.collector.check_failure_count(spec.counts["results"], 0)

    def finish_run(self) -> None:
        self._finish_spec()
        tests, self._tests = self._tests, []
        # Spec names are relative to the common directory of the run's specs, which any stack in a spec shows.
        base_directory = find_base_directory(tests)
        for test in tests:
            spec = test.spec and (base_directory or "") + test.spec
            guessed_path = (
                self._search_directory + spec.removeprefix(self._search_directory) if base_directory is None else ""
            )
            self.collector.add_test(
                replace(
                    test,
                    spec=spec,
                    guessed_spec_path=guessed_path,
                    base_directory=self._project_directory,
                    browser=self._browser,
                )
            )
        if self._is_unfinished:
            self.collector.record_truncation()
        self._project_directory, self._is_unfinished = self.package_directory, False


def parse_spec_name(marker: SectionMarker, body: str) -> str:
    """Return the spec name in `marker`, joined with its continuation lines in `body`."""
    continuation = _WRAPPED_NAME.match(body)
    return to_posix_path(marker["spec"] + "".join(continuation[1].split() if continuation else ()))


def _has_report(text: str) -> bool:
    """Return whether `text` holds a JSON or JUnit report in place of the `spec` reporter's output."""
    return '"stats": {' in text or "<testsuites" in text


def _parse_titles_and_error(body: str, indent: int) -> tuple[Titles, str] | None:
    """Split a numbered error. Each title is indented further than the last, and the test's title ends in a colon."""
    lines = body.split("\n", 2 * MAX_SUITE_DEPTH)
    titles = [lines[0].strip()]
    for index, line in enumerate([*lines[1:], ""], start=1):
        if len(line) - len(line.lstrip()) == indent + 3 + 2 * len(titles):
            titles.append(line.strip())
        elif titles[-1].endswith(":"):
            error = _strip_foreign_output(truncate_error("\n".join(["", *lines[index:]])), indent)
            return (*titles[:-1], cypress_errors.extract_test_title(titles[-1][:-1])), error
    return None


def _strip_foreign_output(error: str, indent: int) -> str:
    """Remove a server's interleaved output, which is not indented as far as Mocha's message and stack."""
    start = re.search(rf"\n {{{indent + 3},}}+\S", error)
    return re.sub(rf"\n {{0,{indent + 2}}}at .*", "", error[start.start() if start else 0 :])


def _build_tests(spec: _CypressSpecOutput, keep_passed: bool) -> list[ParsedTest]:
    errors: dict[Titles, list[str]] = {}
    for titles, error in spec.errors:
        errors.setdefault(titles, []).append(error)
    has_all_errors = "passing" in spec.counts and len(spec.errors) >= spec.counts.get("failing", 0) > 0
    attempts_by_test: dict[Titles, list[ParsedAttempt]] = {}
    if (keep_passed or not has_all_errors or "(Attempt " in spec.progress_text) and not _has_report(spec.progress_text):
        # Test output can be mistaken for a suite title, so progress lines and errors are paired by test title.
        failed_titles = {titles[-1]: titles for titles in errors}
        progress = (
            spec.progress_text if spec.counts else spec.progress_text.rpartition("\n")[0]
        )  # the last title may be truncated
        for titles, attempts in _parse_progress(progress).items():
            if attempts[-1] == PASSED_ATTEMPT or titles in errors:
                attempts_by_test[titles] = attempts
            elif titles[-1] in failed_titles or not has_all_errors:
                attempts_by_test[failed_titles.get(titles[-1], titles) if has_all_errors else titles] = attempts
    for titles, texts in errors.items():
        attempts_by_test[titles] = [
            *attempts_by_test.get(titles, [])[:-1],
            ParsedAttempt(tuple(map(cypress_errors.parse_cypress_error, texts))),
        ]
    name = spec.name or next(filter(None, (cypress_errors.find_spec_path(error) for _, error in spec.errors)), "")
    return [ParsedTest("cypress", name, titles, tuple(attempts)) for titles, attempts in attempts_by_test.items()]


def _parse_progress(progress: str) -> dict[Titles, list[ParsedAttempt]]:
    """Parse the tree of suites and tests that is printed while a spec runs."""
    suites: list[tuple[int, str]] = []
    attempts_by_test: dict[Titles, list[ParsedAttempt]] = {}
    for line in _PROGRESS.finditer(progress):
        indent, text = len(line[1]), line[6].rstrip()
        if line["pass"] or line["fail"] or line["retry"]:
            suite_titles = [title for depth, title in suites if depth < indent]
            title = _DURATION.sub("", text) if line["pass"] else cypress_errors.extract_test_title(text)
            attempts_by_test.setdefault((*suite_titles, title), []).append(
                PASSED_ATTEMPT if line["pass"] else FAILED_ATTEMPT_WITHOUT_DETAILS
            )
        elif not line["skip"] and not text.startswith("at "):
            suites = [*(suite for suite in suites if suite[0] < indent), (indent, text)][:MAX_SUITE_DEPTH]
    return attempts_by_test
