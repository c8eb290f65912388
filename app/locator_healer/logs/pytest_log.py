"""Parses the output of pytest for tests that use Playwright."""

import re
from dataclasses import replace

from locator_healer.core.locations import SourceLocation
from locator_healer.logs import playwright_errors
from locator_healer.logs.collector import (
    FAILED_ATTEMPT_WITHOUT_DETAILS,
    PASSED_ATTEMPT,
    LogResultCollector,
    ParsedAttempt,
    ParsedTest,
    get_first_line,
    truncate_error,
)
from locator_healer.logs.section_reader import SectionMarker, SectionReader
from locator_healer.logs.stack_frames import MAX_FRAMES, to_posix_path

_ERROR_LINE = re.compile(r"\n *+E(?:   (.*)|(?=\n))")
_FRAME = re.compile(r"\n *+(\S.{0,500}?\.py):(\d{1,9}):(?: in \S+| \w*|)(?= *(?:\n|\Z))")
_NATIVE_FRAME = re.compile(r'\n *+File "(.{1,500}?\.py)", line (\d{1,9})')
_LIBRARY = re.compile(r"(?:site|dist)-packages/|/lib/python\d|^<", re.IGNORECASE)
_CAPTURED = re.compile(r"\n *+-{3,}+ Captured ")
_CHAINED = re.compile(r"\n *+(?:During handling of the above exception|The above exception was the direct cause)")
_PLAYWRIGHT = re.compile(r"playwright|Call log:|Locator expected|<Page url=")
_COUNT = re.compile(r"(\d{1,9}) (failed|passed|error)")


class PytestLogReader(SectionReader):
    SIGNATURE_PATTERNS = (
        re.compile(r"==(?<!===)=*+ (?:test session starts|FAILURES|ERRORS|short test summary info) ="),
    )
    SECTION_MARKER_PATTERN = re.compile(
        r"""\n[ \t]*+(?:
          _++\ (?:ERROR\ at\ (?:setup|teardown)\ of\ )?(?P<heading>[^\s_].{0,1000}?)\ _++\ *(?=\n|\Z)
        | (?:=++\ )?(?P<totals>\d+\ (?:failed|passed|errors?|skipped|deselected)\b.{0,200}\ in\ [\d.]+s)
        | =++\ (?P<part>[a-zA-Z][a-zA-Z ]{1,40})\ =
        | (?:FAILED|ERROR)\ (?P<listed>\S{1,500}\.py::.{1,2000})
        | rootdir:\ (?P<root>[^,\n]+)
        | (?P<plugin>plugins:.*playwright)
        )""",
        re.VERBOSE,
    )

    def __init__(self, collector: LogResultCollector, package_directory: str) -> None:
        super().__init__(collector, package_directory)
        self._reset_run()

    def _reset_run(self) -> None:
        self._root_directory = self.package_directory
        self._section_title = ""
        self._uses_playwright = False
        self._tests: list[ParsedTest] = []
        self._summary_tests: list[ParsedTest] = []
        self._counts: dict[str, int] = {}

    def read_section(self, marker: SectionMarker, body: str) -> None:
        kind = marker.lastgroup
        if kind == "part":
            if marker["part"] == "test session starts":
                self.finish_run()
            self._section_title = marker["part"]
        elif kind == "root":
            self._root_directory = to_posix_path(marker["root"].strip())
        elif kind == "plugin":
            self._uses_playwright = True
        elif kind == "totals":
            self._counts = {outcome: int(count) for count, outcome in _COUNT.findall(marker["totals"])}
        elif kind == "heading" and self._section_title in ("FAILURES", "ERRORS") and not self.collector.is_full:
            self._uses_playwright |= is_playwright_output(marker["heading"] + body)
            if not marker["heading"].startswith("ERROR collecting"):
                self._tests.append(parse_failed_test(marker["heading"], body))
        elif kind == "listed":
            self._read_summary_line(marker["listed"], body)

    def _read_summary_line(self, line: str, body: str) -> None:
        name, _, message = line.partition(" - ")
        spec, _, name = name.partition("::")
        self._uses_playwright |= is_playwright_output(line)
        is_complete = message and not message.endswith(
            "..."
        )  # outside CI, pytest truncates the line to the terminal's width
        attempt = (
            ParsedAttempt((playwright_errors.parse_playwright_error(truncate_error(message + body)),))
            if is_complete
            else FAILED_ATTEMPT_WITHOUT_DETAILS
        )
        self._summary_tests.append(
            replace(_parse_test_name(name.replace("::", ".").strip()), spec=to_posix_path(spec), attempts=(attempt,))
        )

    def finish_run(self) -> None:
        if not self._counts:  # the last name may be truncated
            del self._summary_tests[-1:]
        if self._uses_playwright:
            specs: dict[tuple[tuple[str, ...], str], list[str]] = {}
            for test in self._summary_tests:
                specs.setdefault((test.titles, test.project), []).append(test.spec)
            detailed_tests = {(test.titles, test.project) for test in self._tests}
            tests = self._tests + [
                test for test in self._summary_tests if (test.titles, test.project) not in detailed_tests
            ]
            for test in tests:
                summary_specs = specs.get((test.titles, test.project), [])
                spec = summary_specs[0] if len(summary_specs) == 1 else test.spec
                self.collector.add_test(replace(test, spec=spec, base_directory=self._root_directory))
            if self._counts:
                self.collector.add_passed_count(self._counts.get("passed", 0))
                self.collector.check_failure_count(
                    self._counts.get("failed", 0) + self._counts.get("error", 0), len(tests)
                )
            else:
                self.collector.record_truncation()
        self._reset_run()


def is_playwright_output(text: str) -> bool:
    return bool(_PLAYWRIGHT.search(text) or re.search(r"\[(?:chromium|firefox|webkit)\b", text))


def build_passed_test(name: str, spec: str) -> ParsedTest:
    return replace(_parse_test_name(name), spec=spec, attempts=(PASSED_ATTEMPT,))


def parse_failed_test(name: str, traceback: str) -> ParsedTest:
    """Parse a `name` such as `TestCart.test_total[chromium-large]` and a `traceback` in any of pytest's styles."""
    traceback = _CHAINED.split(_CAPTURED.split("\n" + traceback, maxsplit=1)[0])[-1]
    locations = [
        SourceLocation(to_posix_path(file), int(line))
        for file, line in _FRAME.findall(traceback) or _NATIVE_FRAME.findall(traceback)
    ]
    frames = [frame for frame in locations if not _LIBRARY.search(frame.file)]
    lines = _ERROR_LINE.findall(traceback)
    margin = len(lines[0]) - len(lines[0].lstrip()) if lines else 0
    message = "\n".join(line[margin:] for line in lines) or "".join(re.split(r"\n *+(?=[\w.]+Error: )", traceback)[-1:])
    if get_first_line(message).startswith("assert "):
        message = f"AssertionError: {message}"
    error = replace(
        playwright_errors.parse_playwright_error(truncate_error(message)), frames=tuple(reversed(frames))[:MAX_FRAMES]
    )
    return replace(_parse_test_name(name), spec=frames[0].file if frames else "", attempts=(ParsedAttempt((error,)),))


def _parse_test_name(name: str) -> ParsedTest:
    """The parameters in `name`, such as the browser, are stored as the project."""
    path, _, parameters = name.partition("[")
    project = parameters.removesuffix("]")
    return ParsedTest("playwright", "", tuple(path.split(".")), (), project, language="python")
