"""Parses the JUnit XML of Playwright, Cypress and pytest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from xml.parsers import expat

from locator_healer.core.errors import InputError
from locator_healer.logs import cypress_errors, pytest_log
from locator_healer.logs.collector import PASSED_ATTEMPT, LogResultCollector, ParsedAttempt, ParsedTest, parse_integer
from locator_healer.logs.decoding import strip_ansi_codes, strip_trailing_whitespace
from locator_healer.logs.paths import assign_base_directories
from locator_healer.logs.playwright_details import FailureDetailsParser
from locator_healer.logs.playwright_errors import parse_additional_errors, select_root_causes
from locator_healer.logs.playwright_titles import TITLE_SEPARATOR, PlaywrightTitle
from locator_healer.logs.stack_frames import to_posix_path

MAX_DEPTH = 100
MAX_TEXT_LENGTH = 1024 * 1024
MAX_TAG_BYTES = 8 * 1024 * 1024

_FAILURE_TAGS = ("failure", "error")
_RETRY_TAGS = ("flakyFailure", "flakyError", "rerunFailure", "rerunError")
_PLAYWRIGHT_ROOT_ATTRIBUTES = frozenset({"id", "name", "tests", "skipped"})
_EMPTY_REPORT_NOTE = (
    "The JUnit report lists 0 tests. Playwright writes such a report, without the error, when global setup fails or a "
    "spec does not load. Pass the run's terminal log or JSON report."
)
_SCRIPT_SUFFIX = re.compile(r"\.[cm]?[jt]sx?$")
_ATTACHMENT = re.compile(r"\[\[ATTACHMENT\|([^\n\]]{1,1000})\]\]")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


@dataclass(slots=True)
class _JunitCase:
    name: str
    classname: str
    child_texts: list[tuple[str, list[str]]] = field(default_factory=list)
    """Each child element's name and the pieces of its text."""
    text_length: int = 0

    def get_texts(self, *tags: str) -> list[str]:
        texts = ("".join(fragments) for tag, fragments in self.child_texts if tag in tags)
        return [strip_trailing_whitespace(strip_ansi_codes(text)) for text in texts]


class _EndOfReportError(Exception):
    """Stops the parser at the end of the root element, since a log may continue after it."""


def read_junit(chunks: Iterator[str], collector: LogResultCollector) -> str:
    """Parse one XML document from `chunks`, and return the text that follows it in its last chunk."""
    handler = _JunitReportHandler(collector)
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _reject_doctype
    parser.StartElementHandler, parser.EndElementHandler = handler.start_element, handler.end_element
    parser.CharacterDataHandler = handler.handle_text
    byte_count, chunk = 0, ""
    try:
        for chunk in chunks:
            data = _CONTROL_CHARACTER.sub("", strip_ansi_codes(chunk if byte_count else chunk.lstrip())).encode(
                errors="replace"
            )
            parser.Parse(data)
            byte_count += len(data)
            if byte_count - parser.CurrentByteIndex > MAX_TAG_BYTES:
                raise InputError(f"An XML tag is longer than {MAX_TAG_BYTES // 2**20} MB. Pass the job's log instead.")
        parser.Parse(b"", True)
    except _EndOfReportError as root:
        return chunk.partition(f"</{root}>")[2]
    except expat.ExpatError as error:
        collector.add_note(
            f"The XML report is cut off or damaged ({error}), so failures may be missing. Pass it whole."
        )
    finally:
        handler.finish_report()
    return ""


def _reject_doctype(*_: object) -> None:
    raise InputError("The XML has a DOCTYPE, whose entities can expand without limit. Remove it: JUnit needs none.")


class _JunitReportHandler:
    def __init__(self, collector: LogResultCollector) -> None:
        self._collector = collector
        self._depth = self._case_depth = 0
        self._suite: dict[str, str] = {}
        self._file = self._message = ""
        self._case: _JunitCase | None = None
        self._tests: list[ParsedTest] = []
        self._reported_failure_count = self._passed_count = self._failed_count = 0
        self._has_supported_test = False
        self._is_playwright_report = self._is_empty = False

    def start_element(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise InputError(f"The XML is nested more than {MAX_DEPTH} levels deep. Pass a JUnit report or a log.")
        if self._depth == 1:
            self._reported_failure_count = (parse_integer(attributes.get("failures")) or 0) + (
                parse_integer(attributes.get("errors")) or 0
            )
            self._is_playwright_report = tag == "testsuites" and attributes.keys() >= _PLAYWRIGHT_ROOT_ATTRIBUTES
            self._is_empty = attributes.get("tests") == "0"
        if tag == "testsuite":
            self._suite = attributes
            self._file = to_posix_path(attributes.get("file", self._file))  # Cypress names it on the first suite only
        elif tag == "testcase":
            self._case = _JunitCase(attributes.get("name", ""), attributes.get("classname", ""))
            self._case_depth = self._depth
        elif self._case and self._depth == self._case_depth + 1:
            self._case.child_texts.append((tag, []))
            self._message = attributes.get("message", "")
            self._case.text_length = 0

    def handle_text(self, text: str) -> None:
        case = self._case
        if case and self._depth > self._case_depth and case.text_length < MAX_TEXT_LENGTH:
            case.child_texts[-1][1].append(text)
            case.text_length += len(text)

    def end_element(self, tag: str) -> None:
        if self._case and self._depth == self._case_depth:
            self._finish_case(self._case)
            self._case = None
        elif self._case and self._depth == self._case_depth + 1 and not self._case.text_length:
            self._case.child_texts[-1][1].append(self._message)
        self._depth -= 1
        if not self._depth:
            raise _EndOfReportError(tag)

    def _finish_case(self, case: _JunitCase) -> None:
        if case.get_texts("skipped"):
            return
        errors = case.get_texts(*_FAILURE_TAGS)
        self._failed_count += bool(errors)
        self._passed_count += not errors and not case.get_texts(*_RETRY_TAGS)
        if test := self._parse_case(case, errors):
            self._has_supported_test = True
            if test.has_failed or self._collector.keep_history:
                self._tests.append(test)

    def _parse_case(self, case: _JunitCase, errors: list[str]) -> ParsedTest | None:
        if (
            "hostname" in self._suite
            and _SCRIPT_SUFFIX.search(case.classname)
            and case.classname == self._suite.get("name")
        ):
            return _parse_playwright_case(case, errors, self._suite["hostname"])
        if cypress_errors.is_cypress_output(" ".join((self._file, *errors))):
            return _parse_cypress_case(case, errors, self._file)
        if pytest_log.is_playwright_output(" ".join((case.name, *errors))):
            return _parse_pytest_case(case, errors)
        return None

    def finish_report(self) -> None:
        if self._is_playwright_report and self._is_empty:
            self._collector.add_note(_EMPTY_REPORT_NOTE)
        if self._has_supported_test:
            self._collector.omits_run_errors |= self._is_playwright_report
            for test in assign_base_directories(self._tests):
                self._collector.add_test(test)
            self._collector.add_passed_count(self._passed_count)
            parsed_count = sum(test.has_failed and not test.is_flaky for test in self._tests)
            self._collector.check_failure_count(max(self._reported_failure_count, self._failed_count), parsed_count)


def _parse_playwright_case(case: _JunitCase, errors: list[str], project: str) -> ParsedTest | None:
    parts = tuple(case.name.removeprefix(f"[{project}] ").split(TITLE_SEPARATOR))
    title = PlaywrightTitle(project, to_posix_path(case.classname), None, None, parts)
    attachments = tuple(
        to_posix_path(path) for output in case.get_texts("system-out") for path in _ATTACHMENT.findall(output)
    )
    if not errors:
        failed_attempts = (
            ParsedAttempt(select_root_causes(parse_additional_errors((), [text])), attachments)
            for text in case.get_texts(*_RETRY_TAGS)
        )
        return title.to_parsed_test((*failed_attempts, PASSED_ATTEMPT))
    first_line, _, body = errors[0].lstrip().partition("\n")
    heading = PlaywrightTitle.from_line(first_line)
    if heading is None:
        return None  # Vitest uses the same report structure
    tags = heading._replace(parts=heading.parts[: len(parts)]).to_parsed_test(()).tags
    details = FailureDetailsParser()
    details.parse_section("\n" + body, indent=4)
    return title._replace(line=heading.line).to_parsed_test(details.get_attempts(), tags)


def _parse_cypress_case(case: _JunitCase, errors: list[str], file: str) -> ParsedTest:
    """The reporter writes the full title as `name` and the test's own as `classname`, or the reverse."""
    own_title, full_title = sorted((case.classname or case.name, case.name), key=len)
    if not full_title.endswith(own_title):
        own_title = full_title = case.name
    titles = (*filter(None, [full_title.removesuffix(own_title).strip()]), cypress_errors.extract_test_title(own_title))
    spec = file or cypress_errors.find_spec_path("\n".join(errors))
    return ParsedTest("cypress", spec, titles, (ParsedAttempt(tuple(map(cypress_errors.parse_cypress_error, errors))),))


def _parse_pytest_case(case: _JunitCase, errors: list[str]) -> ParsedTest:
    """`case.classname` is the dotted path of the module, followed by any classes."""
    segments = case.classname.split(".")
    classes = [segment for segment in segments if segment[:1].isupper()]
    spec = "/".join(segments[: len(segments) - len(classes)]) + ".py"
    name = ".".join((*classes, case.name))
    return (
        replace(pytest_log.parse_failed_test(name, errors[0]), spec=spec)
        if errors
        else pytest_log.build_passed_test(name, spec)
    )
