"""The values that describe a test run in a log."""

from dataclasses import dataclass
from typing import Literal

from locator_healer.core.locations import Framework, Language, TestId
from locator_healer.core.usage_kinds import UsageKind

Symptom = Literal[
    "not_found", "ambiguous", "not_actionable", "value_mismatch", "network", "app_error", "timeout_unknown", "other"
]

OUTSIDE_TEST_TITLES = ("outside any test",)
"""The `TestId.titles` under which a report lists a `RunError`."""


@dataclass(frozen=True, slots=True)
class Failure:
    framework: Framework
    test: str
    """The test's own title, without the @tags that end it."""
    file: str
    """The innermost frame in the user's code, relative to the checkout; with no such frame, the spec."""
    line: int | None
    locator: str | None
    """As the runner printed it."""
    usage: UsageKind | None
    symptom: Symptom
    flaky: bool = False
    column: int | None = None
    spec: str = ""
    """The path as the log shows it: relative to the config directory or the test directory, or a bare file name."""
    spec_line: int | None = None
    suites: tuple[str, ...] = ()
    """Outermost first. Mocha's reports join nested suites with spaces into one."""
    project: str = ""
    tags: tuple[str, ...] = ()
    message: str = ""
    """The error's first line; empty when the log names the test and shows no error."""
    language: Language = "javascript"
    attachments: tuple[str, ...] = ()
    """Paths of traces and screenshots, as printed."""
    in_hook: bool = False
    """A Cypress `before` or `beforeEach` hook failed, so the rest of the suite was skipped."""
    browser: str = ""
    """The first word, in lower case, of the browser that a Cypress log names: `electron`, `chrome`, `custom`."""

    def to_run_error(self) -> RunError:
        return RunError(self.message, self.file, self.line, self.locator)

    @property
    def rules_out_locator_break(self) -> bool:
        """Whether the log shows a cause other than a broken locator. Only the page can prove a broken one."""
        if self.symptom == "value_mismatch":
            return self.locator is not None  # `expect(await x.isVisible()).toBe(true)` may hide a missing element
        if self.symptom == "network":
            return self.usage != UsageKind.WAIT  # the awaited request may depend on a click that found no element
        return self.symptom in ("app_error", "not_actionable")


@dataclass(frozen=True, slots=True)
class LoggedAttempt:
    """One execution of one test."""

    test: TestId
    framework: Framework
    retry: int
    passed: bool
    failures: tuple[Failure, ...] = ()
    """At least one if it failed."""
    commit: str | None = None
    """A full or abbreviated hash, when the log or report names it."""


@dataclass(frozen=True, slots=True)
class RunError:
    """An error outside any test: in global setup or teardown, a worker's teardown, or a config or spec that loads."""

    message: str = ""
    """The error's first line; empty when the log only counts the error."""
    file: str = ""
    line: int | None = None
    locator: str | None = None

    @property
    def summary(self) -> str:
        location = f" at `{self.file}{f':{self.line}' if self.line else ''}`" if self.file else ""
        locator = f" on `{self.locator}`" if self.locator else ""
        message = f"`{self.message}`" if self.message else "the log does not show its message"
        return f"An error occurred outside any test{location}{locator}: {message}."

    @property
    def advice(self) -> str:
        if self.locator:
            return (
                "It was not healed, because locators are healed only while a test runs. "
                "Check the locator and update it by hand, or move the step into a test, such as a setup project."
            )
        return "It was not healed, because it is not a test's locator failure. Fix it, then run the tests again."

    @property
    def description(self) -> str:
        return f"{self.summary} {self.advice}"


@dataclass(frozen=True, slots=True)
class LogSummary:
    failures: tuple[Failure, ...] = ()
    passed_count: int | None = None
    """The number of passed tests in the runner's summary; None if there is no summary."""
    notes: tuple[str, ...] = ()
    """Why `failures` may be incomplete (an empty, passing, truncated or unrelated log), and what to do."""
    run_errors: tuple[RunError, ...] = ()
    """The errors outside any test. `notes` also holds the description of each."""
