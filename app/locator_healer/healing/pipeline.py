"""Heals the failures of a log: filters them, finds their elements and passes the matches to the repair pipeline."""

import time
from collections import defaultdict
from collections.abc import Sequence

from locator_healer.core.locations import SourceLocation, TestId
from locator_healer.core.outcomes import Reason
from locator_healer.core.report import FailureResult
from locator_healer.healing.coordinator import RepairCoordinator
from locator_healer.healing.failure_handler import LocatorFailureHandler
from locator_healer.healing.log_filter import reject_by_log
from locator_healer.healing.remaining_usages import check_remaining_usages
from locator_healer.healing.run_errors import build_run_error_results, get_other_notes
from locator_healer.locators.model import Dialect
from locator_healer.logs.model import Failure, LogSummary
from locator_healer.repair.analysis import Refusal
from locator_healer.repair.context import HealResult, RepairContext
from locator_healer.repair.pipeline import RepairPipeline
from locator_healer.repair.results import FailureCase
from locator_healer.runners.protocol import Runner, UnreachableTest
from locator_healer.source.files import SourceFiles

MAX_TESTS = 2000


def heal_failures(log_summary: LogSummary, runner: Runner, files: SourceFiles, context: RepairContext) -> HealResult:
    started_at = time.monotonic()
    cases, chromium_tests = _create_cases(log_summary.failures, runner)
    open_cases = [case for case in cases.values() if not case.refusal]
    # Reading `runner.dialect` may start the runner, which a log with nothing to heal must not do.
    pipeline = RepairPipeline(files, runner.dialect if open_cases else Dialect(runner.framework), context, started_at)
    edits = []
    if open_cases:
        locations = {SourceLocation(failure.file, failure.line or 0) for failure in log_summary.failures}
        handler = LocatorFailureHandler(pipeline.codebase, pipeline.dialect, context, pipeline.redactor, locations)
        edits = RepairCoordinator(runner, handler, pipeline, cases).find_and_verify_edits(open_cases, chromium_tests)
        edits = check_remaining_usages(
            edits, pipeline.codebase, [usage for run in pipeline.runs for usage in run.usages]
        )

    notes = map(pipeline.redactor.mask_known_secrets, (*context.notes, *get_other_notes(log_summary)))
    heal_result = pipeline.build_result("failure", runner.method, edits, cases.values(), notes)
    results = {result.test: result for result in heal_result.report.results}
    results |= {test: _copy_result(results[chromium_test], test) for test, chromium_test in chromium_tests.items()}
    unlogged_tests = {test for test in chromium_tests.values() if not cases[test].failure}
    test_results = (results[test] for test in sorted(results.keys() - unlogged_tests))
    run_error_results = build_run_error_results(log_summary.run_errors, pipeline.redactor)
    return heal_result.copy_with_report_fields(results=(*run_error_results, *test_results))


def _create_cases(
    failures: Sequence[Failure], runner: Runner
) -> tuple[dict[TestId, FailureCase], dict[TestId, TestId]]:
    """Return one case per test, and for each test that failed in another browser, the test to run in Chromium."""
    failures_by_test: dict[TestId, list[Failure]] = defaultdict(list)
    for failure in failures:
        titles = (*failure.suites, failure.test)
        test = TestId(failure.spec or failure.file, titles, failure.project, failure.spec_line or 0)
        failures_by_test[test].append(failure)
    cases: dict[TestId, FailureCase] = {}
    open_failures: dict[TestId, Failure] = {}
    for test, test_failures in failures_by_test.items():
        failure = next((failure for failure in test_failures if not reject_by_log(failure)), test_failures[0])
        refusal = reject_by_log(failure)
        if not refusal and failure.framework != runner.framework:
            refusal = Refusal(Reason.PAGE_NOT_REACHED, f"Heal the {failure.framework} log in a command of its own.")
        if not refusal and len(open_failures) >= MAX_TESTS:
            refusal = Refusal(Reason.LIMIT_REACHED, f"At most {MAX_TESTS:,} tests are healed at a time.")
        if refusal:
            cases[test] = FailureCase(test, failure, refusal)
        else:
            open_failures[test] = failure

    chromium_tests = {}
    identified_tests = runner.identify_tests(list(open_failures.values())) if open_failures else []
    for (logged_test, failure), test_id in zip(open_failures.items(), identified_tests, strict=True):
        if isinstance(test_id, UnreachableTest):
            cases[logged_test] = FailureCase(logged_test, failure, Refusal(test_id.reason, test_id.message))
        elif failure.project and failure.project != test_id.project:
            cases.setdefault(test_id, FailureCase(test_id))
            chromium_tests[TestId(test_id.spec, test_id.titles, failure.project, test_id.line)] = test_id
        else:
            cases[test_id] = FailureCase(test_id, failure)
    return cases, chromium_tests


def _copy_result(chromium_result: FailureResult, test: TestId) -> FailureResult:
    note = f"It was analyzed in the project `{chromium_result.test.project}`, which uses Chromium."
    return chromium_result.copy_with(test=test, evidence=(*chromium_result.evidence, note))
