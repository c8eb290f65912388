"""When many tests failed on one locator, only one representative runs instrumented. The others are deferred.

The verification run checks that each deferred test matches the same element. A test that does not, or that fails,
gets an instrumented run after all.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from locator_healer.browser.page import Page
from locator_healer.core.locations import RunSelection, TestId
from locator_healer.healing.failure_handler import is_known_page
from locator_healer.locators.model import Locator
from locator_healer.repair.analysis import ElementMatch
from locator_healer.repair.model import PlannedEdit
from locator_healer.repair.policy import DecidedEdit, is_verifiable
from locator_healer.repair.results import FailureCase
from locator_healer.runners.protocol import (
    FailFastPolicy,
    LocatorFailure,
    LocatorUsage,
    ProbeResponse,
    RunResult,
    StepObserver,
    Verifier,
)
from locator_healer.runners.registry import get_failure_adapter

MIN_DEFERRED_TESTS = 8
"""Deferring fewer tests saves less time than the extra runner starts cost after a mismatch."""


class DeferredTestMismatchError(Exception):
    """In `run`, some deferred tests behaved differently from their representatives, so it verifies nothing."""

    def __init__(self, run: RunResult) -> None:
        super().__init__()
        self.run = run


def select_deferred_tests(cases: Sequence[FailureCase]) -> dict[TestId, TestId]:
    """Return the tests to defer, each mapped to its representative."""
    representatives: dict[tuple[str, str], TestId] = {}
    deferred_tests = {}
    for case in cases:
        if case.failure and case.failure.locator and get_failure_adapter(case.failure).runs_single_tests:
            representative = representatives.setdefault((case.failure.locator, case.test.project), case.test)
            if representative != case.test:
                deferred_tests[case.test] = representative
    return deferred_tests if len(deferred_tests) >= MIN_DEFERRED_TESTS else {}


def find_covered_tests(edits: Sequence[PlannedEdit], deferred_tests: Mapping[TestId, TestId]) -> set[TestId]:
    """Return the `deferred_tests` that use a definition that is edited for their representative."""
    return {
        test
        for edit in filter(is_verifiable, edits)
        for test, representative in deferred_tests.items()
        if representative in edit.tests and test in edit.selection
    }


class DeferredTestVerifier:
    """A Verifier whose first run also replaces the instrumented run of `deferred_tests`.

    That run stops once more tests have failed than `expected_failures` accounts for.
    """

    def __init__(
        self,
        verifier: Verifier,
        edits: Sequence[PlannedEdit],
        deferred_tests: Collection[TestId],
        fail_fast: Callable[[LocatorFailure], ProbeResponse],
        expected_failures: Collection[TestId],
    ) -> None:
        self.unconfirmed_tests = set(deferred_tests)
        self.matches_by_edit: dict[PlannedEdit, list[ElementMatch]] = defaultdict(list)
        """The matches of the deferred tests that passed on the expected element."""
        self._verifier = verifier
        self._fail_fast = fail_fast
        self._expected_failures = expected_failures
        self._has_run = False
        self._matches_by_new_locator: dict[Locator, list[tuple[PlannedEdit, ElementMatch]]] = {}
        for edit in filter(is_verifiable, edits):
            matches_by_old_locator = {match.usage.locator: match for match in reversed(edit.matches)}
            for new_locator, old_locator in edit.replaced_locators.items():
                candidates = self._matches_by_new_locator.setdefault(new_locator, [])
                candidates.append((edit, matches_by_old_locator[old_locator]))
        self._observed_matches: list[tuple[PlannedEdit, ElementMatch]] = []
        self._mismatched_tests: set[TestId] = set()

    def run_tests(
        self,
        selection: RunSelection,
        edited: Mapping[str, bytes],
        deadline: float,
        repeat: int = 1,
        observer: StepObserver | None = None,
    ) -> RunResult:
        if self._has_run or not observer:
            return self._verifier.run_tests(selection, edited, deadline, repeat, observer)
        self._has_run = True

        def observe_step(usage: LocatorUsage, page: Page) -> None:
            is_deferred_step = usage.test in self.unconfirmed_tests and usage.locator in self._matches_by_new_locator
            if not (is_deferred_step and self._confirm_element(usage, page)):
                observer.observe_step(usage, page)

        max_failures = 1 + sum(test in selection for test in self._expected_failures)
        policy = FailFastPolicy(self._handle_failure, max_failures)
        run = self._verifier.run_tests(
            selection, edited, deadline, repeat, StepObserver(observer.should_observe, observe_step, policy)
        )
        passed_tests = {attempt.test for attempt in run.attempts if attempt.status == "passed"} - self._mismatched_tests
        for edit, match in self._observed_matches:
            if match.usage.test in passed_tests:
                self.matches_by_edit[edit].append(match)
                self.unconfirmed_tests.discard(match.usage.test)
        was_stopped = sum(attempt.status == "failed" for attempt in run.attempts) >= max_failures
        if (self.unconfirmed_tests or was_stopped) and not run.timed_out:
            raise DeferredTestMismatchError(run)
        return run

    def add_confirmed_matches(self, edit: DecidedEdit) -> DecidedEdit:
        """Return a copy of `edit` that includes the matches of its deferred tests."""
        matches = (*edit.plan.matches, *self.matches_by_edit[edit.plan])
        return replace(edit, plan=replace(edit.plan, matches=matches))

    def _handle_failure(self, failure: LocatorFailure) -> ProbeResponse:
        return self._fail_fast(failure) if failure.usage.test in self.unconfirmed_tests else ProbeResponse()

    def _confirm_element(self, usage: LocatorUsage, page: Page) -> bool:
        """Record and return whether the step `usage` matches the same element as its representative's step."""
        candidates = self._matches_by_new_locator[usage.locator]
        candidates = [(edit, match) for edit, match in candidates if usage.test in edit.selection]
        if len(candidates) == 1:
            [(edit, match)] = candidates
            if is_known_page(LocatorFailure(replace(usage, links=match.usage.links), page, 0), match):
                match = replace(match, usage=replace(match.usage, test=usage.test), is_repeat=True)
                self._observed_matches.append((edit, match))
                return True
        self._mismatched_tests.add(usage.test)
        return False
