"""The values that every parser collects from one input, before paths are made relative to the checkout."""

import re
from dataclasses import dataclass, field

from locator_healer.core.locations import Framework, Language, SourceLocation
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.logs.model import Symptom

MAX_FAILED_TESTS = 10_000
MAX_RUN_ERRORS = 20
MAX_MESSAGE_LENGTH = 500
MAX_ERROR_LENGTH = 32 * 1024


@dataclass(frozen=True, slots=True)
class ParsedError:
    """One error. The default value represents an error that the log does not show."""

    message: str = ""
    locator: str | None = None
    usage: UsageKind | None = None
    symptom: Symptom = "other"
    frames: tuple[SourceLocation, ...] = ()
    """The user's own frames, innermost first."""
    in_hook: bool = False


@dataclass(frozen=True, slots=True)
class ParsedAttempt:
    """One execution of a test. It passed if it has no errors."""

    errors: tuple[ParsedError, ...] = ()
    attachments: tuple[str, ...] = ()


PASSED_ATTEMPT = ParsedAttempt()
FAILED_ATTEMPT_WITHOUT_DETAILS = ParsedAttempt((ParsedError(),))


@dataclass(frozen=True, slots=True)
class ParsedTest:
    __test__ = False  # not a pytest class

    framework: Framework
    spec: str
    titles: tuple[str, ...]
    attempts: tuple[ParsedAttempt, ...]
    project: str = ""
    spec_line: int | None = None
    tags: tuple[str, ...] = ()
    language: Language = "javascript"
    base_directory: str = ""
    """The directory that `spec` and relative frames are relative to, if the log shows it."""
    guessed_spec_path: str = ""
    """The probable path of the spec from `base_directory`; set if the log does not show the spec's own base."""
    browser: str = ""

    @property
    def has_failed(self) -> bool:
        return any(attempt.errors for attempt in self.attempts)

    @property
    def is_flaky(self) -> bool:
        return self.has_failed and not self.attempts[-1].errors


@dataclass(slots=True)
class LogResultCollector:
    keep_history: bool = False
    """Whether to keep tests that passed, and repetitions of a test."""
    tests: list[ParsedTest] = field(default_factory=list)
    passed_count: int | None = None
    notes: dict[str, None] = field(default_factory=dict)
    run_errors: list[ParsedError] = field(default_factory=list)
    """Errors outside any test."""
    omits_run_errors: bool = False
    """Whether the input has a format that cannot hold errors outside any test."""
    is_recognized: bool = False
    """Whether any runner's output was seen."""
    checkout_directories: set[str] = field(default_factory=set)
    """The directories into which the log says a repository was checked out."""
    commit: str | None = None
    has_overflowed: bool = False
    """Whether `MAX_FAILED_TESTS` was exceeded, after which parsing stops."""
    _failed_tests: set[ParsedTest] = field(default_factory=set)

    @property
    def is_full(self) -> bool:
        return len(self._failed_tests) >= MAX_FAILED_TESTS

    def add_test(self, test: ParsedTest) -> None:
        self.is_recognized = True
        is_duplicate = test in self._failed_tests
        if test.has_failed and not is_duplicate:
            if self.is_full:
                self.record_overflow()
                return
            self._failed_tests.add(test)
        if test.attempts and (self.keep_history or (test.has_failed and not is_duplicate)):
            self.tests.append(test)

    def add_passed_count(self, count: int) -> None:
        self.is_recognized = True
        self.passed_count = (self.passed_count or 0) + count

    def add_note(self, text: str) -> None:
        self.is_recognized = True
        self.notes[text] = None

    def record_overflow(self) -> None:
        self.has_overflowed = True
        self.add_note(f"Only the first {MAX_FAILED_TESTS:,} failed tests were read. Pass one shard's log at a time.")

    def record_truncation(self) -> None:
        if not self.has_overflowed:
            self.add_note(
                "It ends before the run's summary does, so failures may be missing. Pass the complete log or report."
            )

    def add_run_error(self, error: ParsedError) -> None:
        self.is_recognized = True
        if error in self.run_errors:
            return
        if len(self.run_errors) < MAX_RUN_ERRORS:
            self.run_errors.append(error)
        else:
            self.add_note(f"Only the first {MAX_RUN_ERRORS} errors outside any test are listed. Fix those first.")

    def check_failure_count(self, reported_count: int, parsed_count: int) -> None:
        """Add a note if the runner's summary counts more failures than were parsed."""
        if reported_count > parsed_count and not self.is_full:
            self.add_note(
                f"The runner counts {reported_count} failed, but the errors of only {parsed_count} could be read. "
                "Pass the complete log, saved as UTF-8, or the run's JSON or JUnit report."
            )


def get_first_line(text: str) -> str:
    return text.lstrip().partition("\n")[0].rstrip()[:MAX_MESSAGE_LENGTH]


def truncate_error(error: str) -> str:
    """Shorten `error` to `MAX_ERROR_LENGTH`, keeping the message at its start and the stack at its end."""
    half_length = MAX_ERROR_LENGTH // 2
    return error if len(error) <= MAX_ERROR_LENGTH else f"{error[:half_length]}\n{error[-half_length:]}"


def parse_integer(text: object) -> int | None:
    """Parse a line, column or count. Return None if `text` is masked or has more than nine digits."""
    return int(str(text)) if re.fullmatch(r"[0-9]{1,9}", str(text)) else None
