"""The interface between the pipelines and a test runner, and the values that they exchange."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from locator_healer.browser.page import Page
from locator_healer.core.locations import Framework, RunSelection, SourceLocation, TestId
from locator_healer.core.observation import NetworkActivity
from locator_healer.core.outcomes import Reason
from locator_healer.core.report import HealMethod
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.locators.model import ChainLink, Dialect, Locator
from locator_healer.logs.model import Failure


@dataclass(frozen=True, slots=True)
class LocatorUsage:
    """One step of a test that used a locator."""

    test: TestId
    links: tuple[ChainLink, ...]
    action: str
    """`click`, `fill`, `type`, `textContent`, `waitFor`, `to.have.text`, `should` and so on."""
    kind: UsageKind
    stack: tuple[SourceLocation, ...]
    uses_all_matches: bool = False
    """True if the step uses all matching elements, as a count does."""
    repeat_index: int = 0
    """The zero-based index of the test's repeat within the run."""
    secrets: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """For an observed step, the secrets that the run has used so far."""

    @property
    def locator(self) -> Locator:
        return Locator(tuple(step for link in self.links for step in link.steps))


@dataclass(frozen=True, slots=True)
class LocatorFailure:
    """A test that is paused because a locator matches nothing, or several elements where it needs one."""

    usage: LocatorUsage
    page: Page
    timeout: float
    """The seconds that the test would wait for the element; 0 for a step that does not wait."""
    previous_usages: tuple[LocatorUsage, ...] = ()
    """The test's earlier steps, in order."""
    since_last_action: float | None = None
    """The seconds from the start of the test's last action or navigation to the pause."""
    expected_texts: tuple[str, ...] = ()
    """Texts that the step asserts, or options that it selects."""
    secrets: tuple[str, ...] = ()
    """The secrets that the run has used so far."""
    typed_values: tuple[str, ...] = field(default=(), repr=False)
    """The text that the run has typed so far, including plain words that are not in `secrets`."""
    allows_multiple_matches: bool = False
    """True if the step uses the first match or all matches, so that several do not fail it."""
    leads_to_action: bool = False
    """True if the step passes its element to an action, for which the test will not pause again."""
    is_snapshot: bool = False
    """True if `page` is a recorded snapshot, which waiting cannot change."""
    paused_at: float = field(default_factory=time.monotonic, compare=False)

    def get_last_action_age(self) -> float | None:
        """Return the seconds since the last action as of now, to compare with the ages of requests."""
        if self.since_last_action is None or self.is_snapshot:
            return self.since_last_action
        return self.since_last_action + time.monotonic() - self.paused_at


@dataclass(frozen=True, slots=True)
class ProbeResponse:
    """How a paused step continues. By default it runs with its own locator."""

    substitute: Locator | None = None
    fail_immediately: bool = False
    """Fail the step now, because its timeout has elapsed during the pause."""
    on_step_completed: Callable[[Page], None] | None = None
    """Called with the page after the step has succeeded."""


type OnLocatorFailure = Callable[[LocatorFailure], ProbeResponse]


@dataclass(frozen=True, slots=True)
class RunAttempt:
    test: TestId
    status: Literal["passed", "failed", "skipped"]
    error: str = ""
    """The error of a failed test. For a skipped test, why its failing step was not reached, if that is known."""
    location: SourceLocation | None = None
    seconds: float = 0
    network_activity: NetworkActivity | None = None
    """The page's requests and errors when the test failed."""
    repeat_index: int = 0
    skip_reason: Reason = Reason.PAGE_NOT_REACHED


@dataclass(frozen=True, slots=True)
class RunResult:
    attempts: tuple[RunAttempt, ...] = ()
    usages: tuple[LocatorUsage, ...] = ()
    """Every locator usage, in order within each test."""
    edited_files_read: frozenset[str] = frozenset()
    secrets: tuple[str, ...] = ()
    timed_out: bool = False
    omitted_tests: Mapping[TestId, str] = field(default_factory=dict)
    """Why each selected test did not run or finish. A key without titles denotes a whole spec."""
    notes: tuple[str, ...] = ()
    """Notes for the report, such as that the runner's version is untested."""


@dataclass(frozen=True, slots=True)
class FailFastPolicy:
    """Keeps a verification run from waiting for the timeouts of tests that had no instrumented run."""

    on_locator_failure: OnLocatorFailure
    """May fail the step immediately, and never returns a substitute."""
    max_failures: int
    """The run stops after this many failed tests."""


@dataclass(frozen=True, slots=True)
class StepObserver:
    """Reads the page before each selected step, once its element is present or its timeout has elapsed."""

    should_observe: Callable[[TestId, Locator], bool]
    observe_step: Callable[[LocatorUsage, Page], None]
    fail_fast_policy: FailFastPolicy | None = None


@dataclass(frozen=True, slots=True)
class Recording:
    exit_status: int
    fingerprints: tuple[tuple[TestId, Locator, Any], ...] = ()
    """What `js/fingerprint.js` returned for each locator of each test that passed, in the test's order."""
    secrets: tuple[str, ...] = ()
    is_probe_loaded: bool = False
    test_count: int = 0
    passed_count: int = 0
    runner_version: str | None = None


@dataclass(frozen=True, slots=True)
class UnreachableTest:
    """Why a failed test cannot be run up to its failing step."""

    reason: Reason
    message: str


class Runner(Protocol):
    """Runs failed tests up to the step whose locator fails. `deadline` is a value of `time.monotonic()`."""

    @property
    def method(self) -> HealMethod: ...

    @property
    def framework(self) -> Framework: ...

    @property
    def dialect(self) -> Dialect: ...

    def identify_tests(self, failures: Sequence[Failure]) -> list[TestId | UnreachableTest]:
        """Return the test to run for each of `failures`."""

    def run_instrumented(
        self, tests: Sequence[TestId], on_locator_failure: OnLocatorFailure, deadline: float
    ) -> RunResult:
        """Run `tests` once. `on_locator_failure` may be called from several threads."""


@runtime_checkable
class Verifier(Protocol):
    """A runner that can also run the project's real tests."""

    def run_tests(
        self,
        selection: RunSelection,
        edited: Mapping[str, bytes],
        deadline: float,
        repeat: int = 1,
        observer: StepObserver | None = None,
    ) -> RunResult:
        """Run `selection` `repeat` times without substitution, as if the files in `edited` had that content."""


class ProjectRunner(Runner, Verifier, Protocol):
    """The test runner that is installed in the project."""

    def record_tests(self, command: Sequence[str]) -> Recording:
        """Run the user's `command` in the foreground, and fingerprint the element that each locator matches."""
