"""Diagnoses flaky tests, and passes stable replacements for their unstable locators to the repair pipeline."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from locator_healer.core.locations import TestId
from locator_healer.core.outcomes import Reason
from locator_healer.core.report import FailureResult
from locator_healer.flaky.detection import FlakyTest
from locator_healer.flaky.diagnosis import FlakeDiagnosis, diagnose_with_runs, diagnose_with_traces
from locator_healer.flaky.sampling import LiveRunSource, RunSampler
from locator_healer.flaky.stabilization import find_repairs
from locator_healer.flaky.trace_source import TraceRunSource
from locator_healer.locators.model import Dialect
from locator_healer.repair.analysis import Refusal
from locator_healer.repair.context import HealResult, RepairContext
from locator_healer.repair.pipeline import RepairPipeline
from locator_healer.repair.results import FailureCase
from locator_healer.reporting.formatting import format_count
from locator_healer.runners.protocol import Runner, UnreachableTest, Verifier
from locator_healer.source.files import SourceFiles
from locator_healer.source.registry import LANGUAGES
from locator_healer.traces.index import TraceIndex
from locator_healer.traces.paths import TracePathResolver

MAX_TESTS = 50
SAMPLING_TIME_SHARE = 0.6
"""The share of the time budget for sampling runs. The rest is reserved for verification."""
_MAX_TRACE_NOTES = 20


class _DiagnosedTest(NamedTuple):
    test: TestId
    flaky_test: FlakyTest
    diagnosis: FlakeDiagnosis


def analyze_flaky_tests(
    flaky_tests: Sequence[FlakyTest],
    runner: Runner,
    trace_index: TraceIndex,
    files: SourceFiles,
    context: RepairContext,
    *,
    repeats: int = 1,
    sandbox: bool = False,
) -> HealResult:
    """Diagnose and repair `flaky_tests`. If `runner` is not a Verifier, only their traces are compared."""
    started_at = time.monotonic()
    reachable_tests, refused_tests = _identify_tests(flaky_tests, runner)
    dialect = runner.dialect if reachable_tests else Dialect(runner.framework)
    pipeline = RepairPipeline(files, dialect, context, started_at)
    failures = {test: flaky_test.failure for test, flaky_test in reachable_tests.items()}
    trace_source = TraceRunSource(
        trace_index, failures, TracePathResolver(files), pipeline.codebase, dialect, context.deadline, sandbox=sandbox
    )
    trace_sampler = RunSampler(trace_source)
    verifier = runner if isinstance(runner, Verifier) else None
    diagnoses = _diagnose_tests(reachable_tests, pipeline, verifier, trace_sampler)

    unstable_steps = {test: diagnosis for test, diagnosis in diagnoses.items() if not isinstance(diagnosis, Refusal)}
    if unstable_steps:
        context.report_progress(f"Searching for stable locators in {format_count(len(unstable_steps), 'test')}")
    sampler = RunSampler(LiveRunSource(verifier, context.deadline)) if verifier else trace_sampler
    matches = find_repairs(unstable_steps, sampler, pipeline.codebase, dialect, pipeline.redactor)
    if verifier:
        pipeline.add_runs(*sampler.runs)
    edits = pipeline.verify_edits(pipeline.plan_edits(matches), verifier, reachable_tests, repeat_count=repeats)

    diagnosed_tests = [_DiagnosedTest(test, reachable_tests[test], diagnosis) for test, diagnosis in diagnoses.items()]
    diagnosed_tests = sorted(diagnosed_tests + refused_tests, key=lambda diagnosed: diagnosed.test)
    edited_tests = {test for edit in edits for test in edit.plan.tests}
    cases = (
        FailureCase(test, flaky_test.failure, None if test in edited_tests else _convert_to_refusal(diagnosis))
        for test, flaky_test, diagnosis in diagnosed_tests
    )
    result = pipeline.build_result("flaky", runner.method, edits, cases, _build_notes(pipeline, trace_index))
    return result.copy_with_report_fields(
        results=tuple(map(_add_history, result.report.results, diagnosed_tests, strict=True)),
        edits=tuple(
            edit.copy_with(evidence=(reachable_tests[edit.tests[0]].history_summary, *edit.evidence))
            for edit in result.report.edits
        ),
    )


def _identify_tests(
    flaky_tests: Sequence[FlakyTest], runner: Runner
) -> tuple[dict[TestId, FlakyTest], list[_DiagnosedTest]]:
    """Return the tests that `runner` can reach, by descending failure count, and the others with their refusals."""
    selected_tests: list[FlakyTest] = []
    refused_tests = []
    for flaky_test in sorted(flaky_tests, key=lambda flaky_test: -flaky_test.failure_count):
        failure = flaky_test.failure
        if failure.language not in LANGUAGES:
            refusal = Refusal(Reason.UNSUPPORTED_LANGUAGE, "Tests written in Python cannot be healed yet.")
        elif failure.framework != runner.framework:
            refusal = Refusal(Reason.PAGE_NOT_REACHED, f"Pass the {failure.framework} reports in a separate command.")
        elif len(selected_tests) >= MAX_TESTS:
            refusal = Refusal(Reason.LIMIT_REACHED, f"At most {MAX_TESTS} flaky tests are analyzed at a time.")
        else:
            selected_tests.append(flaky_test)
            continue
        refused_tests.append(_DiagnosedTest(flaky_test.test, flaky_test, refusal))
    failures = [flaky_test.failure for flaky_test in selected_tests]
    reachable_tests: dict[TestId, FlakyTest] = {}
    for flaky_test, test in zip(selected_tests, runner.identify_tests(failures) if failures else (), strict=True):
        if isinstance(test, UnreachableTest):
            refused_tests.append(_DiagnosedTest(flaky_test.test, flaky_test, Refusal(test.reason, test.message)))
        else:
            reachable_tests.setdefault(test, flaky_test)
    return reachable_tests, refused_tests


def _diagnose_tests(
    tests: Mapping[TestId, FlakyTest], pipeline: RepairPipeline, verifier: Verifier | None, trace_sampler: RunSampler
) -> dict[TestId, FlakeDiagnosis]:
    if verifier:
        sampler = RunSampler(LiveRunSource(verifier, pipeline.compute_deadline(SAMPLING_TIME_SHARE)))
        report_progress = pipeline.context.report_progress
        diagnoses = diagnose_with_runs(tests, sampler, trace_sampler, pipeline.dialect, report_progress)
        pipeline.add_runs(*sampler.runs)
    else:
        diagnoses = diagnose_with_traces(tests, trace_sampler, pipeline.dialect)
    pipeline.redactor.add_secrets(*(secret for run in trace_sampler.runs for secret in run.secrets))
    return diagnoses


def _build_notes(pipeline: RepairPipeline, trace_index: TraceIndex) -> list[str]:
    notes = []
    # Each run repeats a test's writes, so the report states how many there were.
    if run_counts := Counter(attempt.test for run in pipeline.runs for attempt in run.attempts):
        notes.append(f"The runner repeated the tests: up to {max(run_counts.values())} runs of each.")
    trace_notes = list(dict.fromkeys(trace_index.notes))[:_MAX_TRACE_NOTES]
    return [*notes, *map(pipeline.report_builder.redact_text, trace_notes)]


def _convert_to_refusal(diagnosis: FlakeDiagnosis) -> Refusal:
    if isinstance(diagnosis, Refusal):
        return diagnosis
    instability = next(iter(diagnosis.values()))
    return Refusal(Reason.UNSTABLE_LOCATOR, instability.message, usage=instability.usage)


def _add_history(result: FailureResult, diagnosed: _DiagnosedTest) -> FailureResult:
    """Return `result` with the test's failure rate and its kind of instability."""
    result = result.copy_with(evidence=(*result.evidence, diagnosed.flaky_test.history_summary))
    if isinstance(diagnosed.diagnosis, Refusal):
        return result
    kind = next(iter(diagnosed.diagnosis.values())).kind
    if kind == "varying-order" and result.reason is Reason.UNSTABLE_LOCATOR:
        advice = "If the test checks the order, make the product keep it; if not, find the item by its text."
        result = result.copy_with(advice=advice)
    return result.copy_with(instability=kind)
