"""Reads logs and reports of any supported format into one list of failures."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from locator_healer.core.locations import SourceLocation
from locator_healer.core.redaction import Redactor
from locator_healer.logs.collector import LogResultCollector, ParsedError, ParsedTest
from locator_healer.logs.failure_builder import build_failures
from locator_healer.logs.model import Failure, LogSummary, RunError
from locator_healer.logs.paths import CheckoutPathResolver
from locator_healer.logs.scanner import LOG_FILE_SUFFIXES, STANDARD_INPUT, find_log_files, scan_path


def read_logs(paths: Sequence[Path], root: Path | None = None) -> LogSummary:
    """Read `paths`: files, directories, or `-` for standard input. Logged paths are resolved against `root`."""
    scanned = [(file, is_explicit, scan_path(file)) for file, is_explicit in find_log_files(paths)]
    recognized = [
        (file, collector) for file, is_explicit, collector in scanned if is_explicit or collector.is_recognized
    ]
    if not recognized:
        note = f"The directory's {', '.join(LOG_FILE_SUFFIXES)} files hold no Playwright or Cypress run."
        return LogSummary(notes=(f"{note} Pass the log or report of the failed run.",))
    return _merge_inputs(
        [("Standard input" if file == STANDARD_INPUT else str(file), collector) for file, collector in recognized], root
    )


def _merge_inputs(inputs: Sequence[tuple[str, LogResultCollector]], root: Path | None) -> LogSummary:
    path_resolver = CheckoutPathResolver(
        {directory for _, collector in inputs for directory in collector.checkout_directories}, root
    )
    failures = _deduplicate_failures(
        failure
        for _, collector in inputs
        for test in collector.tests
        for failure in _select_failures(test, path_resolver)
    )
    counts = [collector.passed_count for _, collector in inputs if collector.passed_count is not None]
    notes = [f"{name}: {Redactor().redact_text(note)}" for name, collector in inputs for note in collector.notes]
    run_errors = {
        _resolve_run_error(error, path_resolver): name for name, collector in inputs for error in collector.run_errors
    }
    notes = [*(f"{name}: {error.description}" for error, name in run_errors.items()), *notes]
    if not failures and not notes:
        notes = [f"No test failed ({sum(counts)} passed), so there is nothing to heal. Pass the log of a failed run."]
        if all(collector.omits_run_errors for _, collector in inputs):
            notes.append(
                "A JUnit report omits errors outside any test, such as in global teardown. "
                "If the run failed, pass its terminal log or JSON report."
            )
    return LogSummary(failures, sum(counts) if counts else None, tuple(notes), tuple(run_errors))


def _resolve_run_error(error: ParsedError, path_resolver: CheckoutPathResolver) -> RunError:
    redact = Redactor().redact_text
    location = error.frames[0] if error.frames else SourceLocation("", 0)
    locator = error.locator and redact(error.locator)
    return RunError(
        redact(error.message), path_resolver.get_relative_path(location.file, ""), location.line or None, locator
    )


def _select_failures(test: ParsedTest, path_resolver: CheckoutPathResolver) -> tuple[Failure, ...]:
    """Return the failures of one attempt: the first that may be a locator break, else the first with a message."""
    failed_attempts = [attempt for attempt in test.attempts if attempt.errors]
    detailed_attempts = [attempt for attempt in failed_attempts if attempt.errors[0].message] or failed_attempts
    retries = [build_failures(attempt, test, path_resolver) for attempt in dict.fromkeys(detailed_attempts)]
    selected_failures = next(
        (failures for failures in retries if not all(failure.rules_out_locator_break for failure in failures)),
        retries[0],
    )
    # A trace is often recorded on a retry only.
    attachments = tuple(dict.fromkeys(path for attempt in failed_attempts for path in attempt.attachments))
    return tuple(replace(failure, attachments=attachments) for failure in selected_failures)


def _deduplicate_failures(failures: Iterable[Failure]) -> tuple[Failure, ...]:
    """A log and a report of one run both list each failure, one of them possibly without its error."""
    failures_by_test: dict[tuple[object, ...], dict[tuple[object, ...], Failure]] = {}
    specs: dict[tuple[object, ...], list[str]] = {}
    for failure in failures:
        name = (failure.framework, failure.project, " ".join((*failure.suites, failure.test)))
        test_key = (
            *name,
            intern_spec_path(failure.spec, specs.setdefault((*name, failure.spec.rpartition("/")[2]), [])),
        )
        errors = failures_by_test.setdefault(test_key, {})
        error_key = (failure.line, failure.column, failure.locator, failure.symptom)
        existing = errors.setdefault(error_key, failure)
        if existing is not failure:
            errors[error_key] = replace(existing, flaky=existing.flaky and failure.flaky)
    return tuple(
        failure for errors in failures_by_test.values() for failure in _select_most_detailed(list(errors.values()))
    )


def intern_spec_path(spec: str, known_specs: list[str]) -> str:
    """Return the entry of `known_specs` that names `spec` from another base directory, or else add `spec`."""
    for known_spec in known_specs:
        if f"/{known_spec}".endswith(f"/{spec}") or f"/{spec}".endswith(f"/{known_spec}"):
            return known_spec
    known_specs.append(spec)
    return spec


def _select_most_detailed(failures: list[Failure]) -> list[Failure]:
    return (
        [failure for failure in failures if failure.line is not None]
        or [failure for failure in failures if failure.message]
        or failures
    )
