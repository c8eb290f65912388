"""Schedules the runs of a heal: instrumented runs to find the elements, then the verification of the edits."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from locator_healer.core.locations import TestId
from locator_healer.core.outcomes import Reason
from locator_healer.healing.deferred_tests import (
    DeferredTestMismatchError,
    DeferredTestVerifier,
    find_covered_tests,
    select_deferred_tests,
)
from locator_healer.healing.failure_handler import LocatorFailureHandler
from locator_healer.repair.analysis import ElementMatch, Finding, Refusal, StepAnalysis
from locator_healer.repair.model import PlannedEdit
from locator_healer.repair.pipeline import RepairPipeline
from locator_healer.repair.policy import DecidedEdit, decide_hold, is_verifiable
from locator_healer.repair.results import TIME_BUDGET_REFUSAL, FailureCase
from locator_healer.runners.protocol import Runner, RunResult, Verifier

INSTRUMENTED_RUN_TIME_SHARE = 0.6
"""The share of the remaining time budget for one instrumented run. The rest is reserved for verification."""
MAX_RERUNS = 2
"""How often a test runs again because the renames from other tests changed the analysis of one of its steps."""


class RepairCoordinator:
    """Records each test's instrumented attempt and refusal in `cases`."""

    def __init__(
        self, runner: Runner, handler: LocatorFailureHandler, pipeline: RepairPipeline, cases: dict[TestId, FailureCase]
    ) -> None:
        self._runner = runner
        self._handler = handler
        self._pipeline = pipeline
        self._cases = cases
        self._matches: list[ElementMatch] = []

    def find_and_verify_edits(
        self, open_cases: Sequence[FailureCase], other_failing_tests: Collection[TestId]
    ) -> list[DecidedEdit]:
        """Return the edits for `open_cases`. `other_failing_tests` have no case, but are known to fail too."""
        verifier = self._runner if isinstance(self._runner, Verifier) else None
        deferred_tests = select_deferred_tests(open_cases) if verifier else {}
        edits = self._run_and_plan([case.test for case in open_cases if case.test not in deferred_tests])
        unrun_tests = [test for test in deferred_tests if not self._cases[test].instrumented_attempt]
        covered_tests = find_covered_tests(edits, deferred_tests).intersection(unrun_tests)
        if uncovered_tests := [test for test in unrun_tests if test not in covered_tests]:
            edits = self._run_and_plan(uncovered_tests)
            if no_longer_covered := covered_tests - find_covered_tests(edits, deferred_tests):
                edits = self._run_and_plan(sorted(no_longer_covered))
                covered_tests -= no_longer_covered
        if verifier and edits and covered_tests:
            expected_failures = [
                test for test, case in self._cases.items() if test not in covered_tests and not _has_passed(case)
            ]
            deferred = DeferredTestVerifier(verifier, edits, covered_tests, self._handler.fail_fast, expected_failures)
            try:
                decided_edits = self._verify_edits(edits, deferred, other_failing_tests)
            except DeferredTestMismatchError as error:
                self._pipeline.add_runs(error.run)
                self._matches += (match for matches in deferred.matches_by_edit.values() for match in matches)
                edits = self._run_and_plan(sorted(deferred.unconfirmed_tests))
            else:
                self._record_timeouts(deferred.unconfirmed_tests)
                return list(map(deferred.add_confirmed_matches, decided_edits))
        return self._verify_edits(edits, verifier, other_failing_tests)

    def _verify_edits(
        self, edits: Sequence[PlannedEdit], verifier: Verifier | None, other_failing_tests: Collection[TestId]
    ) -> list[DecidedEdit]:
        refusals = [case.refusal for case in self._cases.values() if case.refusal]
        return self._pipeline.verify_edits(edits, verifier, {*self._cases, *other_failing_tests}, refusals)

    def _run_and_plan(self, tests: Sequence[TestId]) -> list[PlannedEdit]:
        """Run `tests` instrumented, and return the edits for the matches of this run and all earlier ones."""
        for run_index in range(1 + MAX_RERUNS):
            if not tests:
                break
            noun = "test" if len(tests) == 1 else "tests"
            suffix = " again, with the renames from other tests" if run_index else ""
            self._pipeline.context.report_progress(f"Analyzing {len(tests)} failed {noun}{suffix}")
            deadline = self._pipeline.compute_deadline(INSTRUMENTED_RUN_TIME_SHARE)
            run = self._runner.run_instrumented(tests, self._handler.handle_failure, deadline)
            self._pipeline.add_runs(run)
            analyses_by_test, outdated_tests = self._handler.finish_run()
            if run_index:
                self._discard_analyses({attempt.test for attempt in run.attempts}.intersection(tests))
            self._record_run(tests, analyses_by_test, run)
            tests = [] if run.timed_out else sorted(outdated_tests)
        return self._check_stopped_tests(self._pipeline.plan_edits(self._matches))

    def _discard_analyses(self, tests: Collection[TestId]) -> None:
        self._matches = [match for match in self._matches if match.usage.test not in tests]
        for test in tests:
            self._cases[test].refusal = None

    def _record_run(
        self, tests: Sequence[TestId], analyses_by_test: Mapping[TestId, list[StepAnalysis]], run: RunResult
    ) -> None:
        """Update the cases. A test that CI skipped in a serial suite gets a new case if a locator fails in it too."""
        attempts = {attempt.test: attempt for attempt in run.attempts}
        for test in sorted({*tests, *analyses_by_test, *(attempts.keys() & self._cases.keys())}):
            case = self._cases.setdefault(test, FailureCase(test))
            case.instrumented_attempt = attempts.get(test)
            analyses = analyses_by_test.get(test, [])
            self._matches += (analysis for analysis in analyses if isinstance(analysis, ElementMatch))
            if case.refusal is None and not _has_passed(case):
                # Later refusals in the same test may be consequences of the first.
                case.refusal = next((analysis for analysis in analyses if isinstance(analysis, Refusal)), None)
        if run.timed_out:
            self._record_timeouts(test for test in tests if test not in attempts)

    def _record_timeouts(self, tests: Iterable[TestId]) -> None:
        for test in tests:
            case = self._cases[test]
            case.refusal = case.refusal or TIME_BUDGET_REFUSAL

    def _check_stopped_tests(self, edits: Sequence[PlannedEdit]) -> list[PlannedEdit]:
        """Add a finding to each edit whose tests all stop at another step: a re-run would only repeat their writes."""
        stop_messages = {test: case.refusal.message for test, case in self._cases.items() if case.refusal}
        for match in filter(decide_hold, self._matches):
            stop_messages[match.usage.test] = "That step needs an edit that is held."
        checked_edits = []
        for edit in edits:
            if edit.tests <= stop_messages.keys() and is_verifiable(edit):
                message = f"The test stops at a later step. {stop_messages[min(edit.tests)]}"
                edit = edit.copy_with_finding(Finding(Reason.NOT_CONFIRMED, message))
            checked_edits.append(edit)
        return checked_edits


def _has_passed(case: FailureCase) -> bool:
    return case.instrumented_attempt is not None and case.instrumented_attempt.status == "passed"
