"""The entry points of flaky analysis for the command line, the Action and the App. Neither modifies any file."""

from collections.abc import Sequence
from pathlib import Path

from locator_healer.core.errors import InputError
from locator_healer.core.settings import Settings
from locator_healer.flaky.detection import find_flaky_tests, read_all_attempts
from locator_healer.flaky.pipeline import analyze_flaky_tests
from locator_healer.healing.checkout_heal import HealOptions, load_project_context
from locator_healer.logs.model import LoggedAttempt
from locator_healer.logs.reader import read_logs
from locator_healer.repair.checkout_notes import run_protected
from locator_healer.repair.context import HealResult, RepairContext
from locator_healer.runners.registry import detect_from_failures
from locator_healer.runners.snapshot.runner import SnapshotRunner
from locator_healer.source.files import DirectoryFiles, SourceFiles
from locator_healer.traces.index import TraceIndex


def analyze_flakes_in_checkout(options: HealOptions, repeats: int = 10) -> HealResult:
    """Run the flaky tests with the project's own runner. An edit must pass `repeats` consecutive runs."""
    return run_protected(options.working_directory, "flaky", lambda: _run_flaky_analysis(options, repeats))


def _run_flaky_analysis(options: HealOptions, repeats: int) -> HealResult:
    project, context = load_project_context(options)
    attempts = read_all_attempts(options.logs, project.root)
    if not attempts:
        raise InputError(
            " ".join(
                (
                    "The reports name no test that ran. Pass the logs or reports of complete runs.",
                    *read_logs(options.logs).notes,
                )
            )
        )
    flaky_tests = find_flaky_tests(attempts)
    failures = [flaky_test.failure for flaky_test in flaky_tests]
    adapter = detect_from_failures(failures)
    runner = adapter.create_runner(project, failures)
    trace_index = TraceIndex(options.artifacts)
    if flaky_tests and options.artifacts and not trace_index.headers and adapter.has_traces:
        trace_index.notes.append(
            f"The directory `{options.artifacts.name}` has no readable Playwright trace, so no traces were compared. "
            "Run the tests with `trace: 'on'`, and pass their `test-results` directory."
        )
    heal_result = analyze_flaky_tests(
        flaky_tests, runner, trace_index, DirectoryFiles(project.root), context, repeats=repeats
    )
    return _add_empty_result_note(heal_result, attempts)


def analyze_flakes_in_artifacts(
    logs: Sequence[Path],
    artifacts: Path | None,
    files: SourceFiles,
    context: RepairContext,
    settings: Settings,
    *,
    sandbox: bool = False,
) -> HealResult:
    """Compare the traces in `artifacts` without running the repository's code. No edit is verified."""
    attempts = read_all_attempts(logs)
    trace_index = TraceIndex(artifacts)
    flaky_tests = find_flaky_tests(attempts)
    adapter = detect_from_failures(flaky_test.failure for flaky_test in flaky_tests)
    runner = SnapshotRunner(trace_index, files, settings, adapter, sandbox=sandbox)
    return _add_empty_result_note(
        analyze_flaky_tests(flaky_tests, runner, trace_index, files, context, sandbox=sandbox), attempts
    )


def _add_empty_result_note(heal_result: HealResult, attempts: Sequence[LoggedAttempt]) -> HealResult:
    if heal_result.report.results:
        return heal_result
    note = (
        f"No test both passed and failed on one commit, in {len(attempts):,} attempts. Pass the reports of more runs. "
        "Playwright's dot and line output names no passing test; its JSON and JUnit reports do."
    )
    return heal_result.copy_with_notes(note)
