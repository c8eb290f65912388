"""Finds the errors that a terminal log shows outside any test: in global setup, a teardown, a config or a spec."""

import re
from dataclasses import replace

from locator_healer.core.locations import SourceLocation
from locator_healer.logs.collector import LogResultCollector, ParsedError, get_first_line, truncate_error
from locator_healer.logs.playwright_errors import parse_playwright_error
from locator_healer.logs.playwright_titles import LOCATION_PATTERN
from locator_healer.logs.section_reader import SectionMarker, SectionReader
from locator_healer.logs.stack_frames import parse_user_frames, to_posix_path

MAX_CANDIDATES = 1000
EARLY_STOP_MESSAGE = "Testing stopped early after"
"""Playwright reports `--max-failures` as an error outside any test."""

_SNIPPET_HEADER = re.compile(r"   at ([^\n:(]{1,300}):(\d{1,9})(?=\n|\Z)")
_LOADER_FRAME = re.compile(r"at (?:async )?(?:requireOrImport|loadUserConfig|loadConfig) \(.{0,500}playwright")
_CYPRESS_SPEC_ERROR = "Oops...we found an error preparing this test file:"
_CYPRESS_CONFIG_ERROR = r"Your configFile (?:is invalid|threw an error from):"
_CYPRESS_FILE = re.compile(r"\s*+(?:> )?(.{1,500})")
_CYPRESS_MESSAGE = re.compile(r"\n *+(?!Error: Webpack Compilation)(\w{0,50}Error\b.*|Module not found.*)")


def diagnose_run_error(text: str, location: SourceLocation | None = None) -> ParsedError:
    """Diagnose a Playwright error. Without a user frame in `text`, use `location` or the code snippet's header."""
    diagnosis = parse_playwright_error(truncate_error(text))
    if location is None and (header := _SNIPPET_HEADER.search(text)):
        location = SourceLocation(to_posix_path(header[1].strip()), int(header[2]))
    return diagnosis if diagnosis.frames or location is None else replace(diagnosis, frames=(location,))


class RunErrorReader(SectionReader):
    """Tests and servers also print errors, so once tests have run, only Playwright's summary confirms one."""

    SIGNATURE_PATTERNS = (
        _SNIPPET_HEADER,
        _LOADER_FRAME,
        re.compile(r" (?<=\d )errors? (?:was|were) not a part of any test"),
        re.compile(re.escape(_CYPRESS_SPEC_ERROR)),
        re.compile(_CYPRESS_CONFIG_ERROR),
    )
    SECTION_MARKER_PATTERN = re.compile(
        rf"""\n(?P<indent>[ \t]*+)(?:
          (?P<start>Running\ \d+\ tests?\ using\ \d+\ worker)
        | (?P<count>\d{{1,9}})\ (?P<summary>errors?\ (?:was|were)\ not\ a\ part\ of\ any\ test)
        | (?P<test>(?:[✓✘x]|ok)\ +\d+\ {LOCATION_PATTERN}|[\d*]+\)\ {LOCATION_PATTERN}
            |\d+\ (?:passed|failed)\b|<testsuites\ )
        | (?P<load_error>{re.escape(_CYPRESS_SPEC_ERROR)}|{_CYPRESS_CONFIG_ERROR.replace(" ", "[ ]")})
        | (?P<early_stop>{re.escape(EARLY_STOP_MESSAGE)})
        | (?!Error:\ element\(s\)\ not\ found|Error:\ strict\ mode\ violation)
          (?P<error>\w{{0,50}}Error:\ |[a-z]\w{{0,30}}\.\w{{1,30}}:\ |Worker\ teardown\ timeout|Timed\ out\ waiting)
        | (?P<other>\#\#\[group\]|Process\ completed\ with\ exit|\(Results\))
        )""",
        re.VERBOSE,
    )

    def __init__(self, collector: LogResultCollector, package_directory: str) -> None:
        super().__init__(collector, package_directory)
        self._candidates: list[tuple[int, str]] = []
        """The indent and the text of each error in the current run."""
        self._has_run_tests = self._has_stopped_early = False

    def is_quoted_marker(self, marker: SectionMarker, section: SectionMarker) -> bool:
        if section.lastgroup == "load_error":
            return marker.lastgroup == "error"
        return section.lastgroup == "test" and len(marker["indent"]) >= len(section["indent"]) + 2

    def read_section(self, marker: SectionMarker, body: str) -> None:
        match marker.lastgroup:
            case "start":
                self.finish_run()
                self._has_run_tests = True
            case "test":
                self._has_run_tests = True
            case "early_stop":
                self._has_stopped_early = True
            case "error" if len(self._candidates) < MAX_CANDIDATES:
                self._candidates.append((len(marker["indent"]), truncate_error(marker["error"] + body)))
            case "summary":
                self._read_summary(int(marker["count"]) - self._has_stopped_early, len(marker["indent"]))
            case "load_error" if body.strip():
                self.collector.add_run_error(_diagnose_cypress_error(marker["load_error"], body))

    def _read_summary(self, error_count: int, summary_indent: int) -> None:
        """Playwright prints these errors to the left of its summary, and a test's errors to the right."""
        texts = [text for indent, text in self._candidates if indent < summary_indent]
        self._candidates = []
        if error_count <= 0:
            return
        texts = list(filter(_has_playwright_format, texts)) or texts
        for text in list(dict.fromkeys(texts))[-error_count:]:
            self.collector.add_run_error(diagnose_run_error(text))
        if not texts:
            self.collector.add_run_error(ParsedError())

    def finish_run(self) -> None:
        for _, text in () if self._has_run_tests else self._candidates:
            if _has_playwright_format(text):
                self.collector.add_run_error(diagnose_run_error(text))
        self._candidates = []
        self._has_run_tests = self._has_stopped_early = False


def _has_playwright_format(text: str) -> bool:
    return bool(_SNIPPET_HEADER.search(text) or _LOADER_FRAME.search(text))


def _diagnose_cypress_error(heading: str, body: str) -> ParsedError:
    """Cypress prints `heading`, the file that did not load, an explanation and then the error."""
    file, message = _CYPRESS_FILE.match(body), _CYPRESS_MESSAGE.search(body)
    frames = parse_user_frames(truncate_error(body)) or ((SourceLocation(to_posix_path(file[1]), 0),) if file else ())
    return ParsedError(get_first_line(message[1] if message else heading), frames=frames)
