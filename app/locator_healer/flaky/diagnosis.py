"""Samples runs of each flaky test until it is diagnosed, and no longer, because each run repeats the test's writes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from locator_healer.core.locations import TestId
from locator_healer.core.outcomes import Reason
from locator_healer.flaky.causes import (
    MIN_SAMPLE_COUNT,
    UnstableSteps,
    diagnose_from_pages,
    diagnose_from_run_order,
    diagnose_from_timing,
    find_early_step,
)
from locator_healer.flaky.detection import FlakyTest
from locator_healer.flaky.samples import RunSample
from locator_healer.flaky.sampling import RunSampler
from locator_healer.locators.model import Dialect
from locator_healer.repair.analysis import Refusal
from locator_healer.repair.results import TIME_BUDGET_REFUSAL
from locator_healer.runners.registry import get_failure_adapter

type FlakeDiagnosis = UnstableSteps | Refusal

BATCH_SIZES = (4, 4, 4)
"""How often each test is repeated in each invocation of the runner."""
MAX_TRACE_SAMPLES = 6


def diagnose_with_runs(
    tests: Collection[TestId],
    live_sampler: RunSampler,
    trace_sampler: RunSampler,
    dialect: Dialect,
    report_progress: Callable[[str], None],
) -> dict[TestId, FlakeDiagnosis]:
    """Diagnose `tests` by running them. Traces are only a fallback, since a snapshot cannot be left to settle."""
    observed_runs: dict[TestId, list[RunSample]] = defaultdict(list)
    plain_runs: dict[TestId, list[RunSample]] = defaultdict(list)
    diagnoses: dict[TestId, FlakeDiagnosis] = {}
    for repeat_count in BATCH_SIZES:
        if pending := [test for test in tests if test not in diagnoses]:
            report_progress(f"Running {_format_test_count(pending)} {repeat_count} times, observing each step")
            _add_samples(observed_runs, live_sampler.sample_observed_runs(pending, repeat_count))
        for test in pending:
            diagnosis = diagnose_from_pages(observed_runs[test], dialect)
            pass_count = sum(sample.passed for sample in observed_runs[test])
            if diagnosis and min(pass_count, len(observed_runs[test]) - pass_count) >= MIN_SAMPLE_COUNT:
                diagnoses[test] = diagnosis
        always_passing = [
            test for test in pending if observed_runs[test] and all(sample.passed for sample in observed_runs[test])
        ]
        if undersampled := [
            test for test in always_passing if sum(not sample.passed for sample in plain_runs[test]) < MIN_SAMPLE_COUNT
        ]:
            report_progress(f"Running {_format_test_count(undersampled)} {repeat_count} times, at full speed")
            _add_samples(plain_runs, live_sampler.sample_plain_runs(undersampled, repeat_count))
        diagnoses |= {
            test: refusal
            for test in always_passing
            if (refusal := diagnose_from_timing(observed_runs[test], plain_runs[test]))
        }

    for test in tests:
        if test not in diagnoses and (diagnosis := diagnose_from_pages(observed_runs[test], dialect)):
            diagnoses[test] = diagnosis
    pending = [test for test in tests if test not in diagnoses]
    traced_runs = _add_samples(defaultdict(list), trace_sampler.sample_observed_runs(pending, MAX_TRACE_SAMPLES))
    for test in pending:
        live_runs = [*observed_runs[test], *plain_runs[test]]
        unexplained = diagnose_from_run_order(live_runs) if live_runs else _explain_missing_runs(test, live_sampler)
        race = None
        if find_early_step(observed_runs[test]):
            race = diagnose_from_timing(observed_runs[test], [*plain_runs[test], *traced_runs[test]])
        diagnoses[test] = (
            race or diagnose_from_pages([*observed_runs[test], *traced_runs[test]], dialect) or unexplained
        )
    return diagnoses


def diagnose_with_traces(
    flaky_tests: Mapping[TestId, FlakyTest], trace_sampler: RunSampler, dialect: Dialect
) -> dict[TestId, FlakeDiagnosis]:
    traced_runs = _add_samples(defaultdict(list), trace_sampler.sample_observed_runs(flaky_tests, MAX_TRACE_SAMPLES))
    return {
        test: diagnose_from_pages(traced_runs[test], dialect)
        or _explain_inconclusive_traces(traced_runs[test], flaky_test)
        for test, flaky_test in flaky_tests.items()
    }


def _add_samples(by_test: dict[TestId, list[RunSample]], samples: Iterable[RunSample]) -> dict[TestId, list[RunSample]]:
    for sample in samples:
        by_test[sample.attempt.test].append(sample)
    return by_test


def _format_test_count(tests: Sequence[TestId]) -> str:
    return f"{len(tests)} flaky test{'' if len(tests) == 1 else 's'}"


def _explain_missing_runs(test: TestId, live_sampler: RunSampler) -> Refusal:
    if any(run.timed_out for run in live_sampler.runs):
        return TIME_BUDGET_REFUSAL
    message = next((run.omitted_tests[test] for run in live_sampler.runs if test in run.omitted_tests), "")
    return Refusal(Reason.PAGE_NOT_REACHED, message or "The test was skipped, or a test that it depends on failed.")


def _explain_inconclusive_traces(samples: Sequence[RunSample], flaky_test: FlakyTest) -> Refusal:
    evidence = (f"The log says: {flaky_test.failure.message}",) if flaky_test.failure.message else ()
    adapter = get_failure_adapter(flaky_test.failure)
    if not adapter.has_traces:
        message = f"{adapter.support.name} records no trace, so the test has to be run to find the cause."
        return Refusal(Reason.FLAKY, message, evidence)
    if len({sample.passed for sample in samples}) < 2:
        message = (
            "Traces of a failing and a passing attempt are needed: set `trace: 'retain-on-failure-and-retries'` "
            "(`'on'` in an older Playwright) and upload `test-results`."
        )
        return Refusal(Reason.FLAKY, message, evidence)
    return Refusal(Reason.FLAKY, "No locator, request or data differs between the traces. It may be a race.", evidence)
