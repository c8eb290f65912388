"""Detects JSON and JUnit reports, in their own file or printed within a log."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from locator_healer.logs.collector import LogResultCollector
from locator_healer.logs.cypress_log import SPEC_HEADER_PATTERN, parse_spec_name
from locator_healer.logs.json_stream import JsonStream, JsonStreamError
from locator_healer.logs.junit import read_junit
from locator_healer.logs.mocha_json import MochaJsonReader
from locator_healer.logs.playwright_json import PlaywrightJsonReader
from locator_healer.logs.section_reader import SectionMarker, SectionReader

MAX_REPORTS = 1000
"""The limit of consecutive reports in one file. The text after them is parsed as a log."""

_JSON_START = re.compile(
    r'[\s\ufeff]*+\{\s*+"(?:config|suites|errors|stats|tests|failures|passes|pending|results|meta)"'
)
_XML_START = re.compile(r"[\s\ufeff]*+<(?:\?xml|testsuite|!DOCTYPE (?!html)|!--)")


def read_leading_reports(chunks: Iterator[str], collector: LogResultCollector, spec: str = "") -> Iterator[str]:
    """Parse the reports at the start of `chunks`, and return the remaining text."""
    head = ""
    for _ in range(MAX_REPORTS):
        if len(head) < 1000:
            head += next(chunks, "")
        if _JSON_START.match(head):
            head = _read_json_report(JsonStream(chain([head], chunks)), collector, spec)
        elif _XML_START.match(head):
            head = read_junit(chain([head], chunks), collector)
        else:
            break
    return chain([head], chunks)


def _read_json_report(stream: JsonStream, collector: LogResultCollector, spec: str) -> str:
    playwright, mocha = PlaywrightJsonReader(collector), MochaJsonReader(collector, spec)
    stats: dict[str, Any] = {}
    try:
        for key in stream.iter_keys():
            if key in playwright.KEYS:
                playwright.read_property(key, stream)
            elif key in mocha.KEYS:
                mocha.read_property(key, stream)
            elif key == "stats":
                stats = dict(stream.read_value())
            elif stream.peek_character() == "[":
                for _ in stream.iter_values():
                    pass
            else:
                stream.read_value()
    except JsonStreamError as error:
        collector.add_note(
            f"The JSON report could not be read to its end: {error}. Pass it whole, or pass the job's log."
        )
    except AttributeError, KeyError, TypeError, ValueError, RecursionError:
        collector.add_note(
            "The JSON does not have the structure of a Playwright or Mocha report. Pass one of those, or the log."
        )
    playwright.finish_report(stats)
    mocha.finish_report(stats)
    return stream.get_unconsumed_text()


class EmbeddedReportReader(SectionReader):
    """Reads a report that a reporter with no output file printed into the log."""

    SIGNATURE_PATTERNS = (re.compile(r'"(?:config|stats)": \{(?=\n|\Z)'), re.compile(r"<testsuites "))
    SECTION_MARKER_PATTERN = re.compile(
        rf"""\n(?:
          [ \t]*+{SPEC_HEADER_PATTERN}
        | [ \t]{{0,3}}(?P<report>\{{(?=\n|\Z|"config":)|<testsuites\ )
        | [ \t]*+(?P<other>\#\#\[group\]|\(Results\)|<\?xml)
        )""",
        re.VERBOSE,
    )
    MAX_SECTION_LENGTH = 16 * 1024 * 1024

    def __init__(self, collector: LogResultCollector, package_directory: str) -> None:
        super().__init__(collector, package_directory)
        self._spec = ""

    def read_section(self, marker: SectionMarker, body: str) -> None:
        if marker.lastgroup == "spec":
            self._spec = parse_spec_name(marker, body)
        elif marker.lastgroup == "report" and re.match(r'<|\{\s*"(?:config|stats)"', text := marker["report"] + body):
            read_leading_reports(iter([text]), self.collector, self._spec)

    def finish_run(self) -> None:
        self._spec = ""
