"""Turns a run's inputs into reports: first the heal of its failed tests, then the analysis of its flaky tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from locator_healer.automation.flaky_process import run_flaky_analysis
from locator_healer.automation.run_analyzer import RunAnalyzer
from locator_healer.automation.run_inputs import RunInputs, format_flaky_error
from locator_healer.core.errors import InputError
from locator_healer.core.report import Report
from locator_healer.repair.context import HealResult
from locator_healer.reporting.notes import prepend_notes
from locator_healer.reporting.report_directory import write_report


@dataclass(frozen=True, slots=True)
class ProcessedRun:
    reports: tuple[Report, ...]
    flaky_error: InputError | None = None
    """Why the flaky analysis has no report. The failure report, if any, has this as a note."""


def process_run(inputs: RunInputs, analyzer: RunAnalyzer, output_directory: Path) -> ProcessedRun:
    """Write the first report to `output_directory`, and a second one to its subdirectory `flaky`.

    An error in the heal propagates. An error, crash or timeout in the flaky analysis never discards the heal.
    """
    heal_result = analyzer.heal_failures(inputs) if inputs.failure_logs else None
    notes = (*inputs.notes, *inputs.failure_notes)
    reports = _write_heal_report(heal_result, notes, output_directory)
    if not inputs.flaky_logs:
        return ProcessedRun(reports)
    try:
        flaky_directory = output_directory / "flaky" if heal_result else output_directory
        return ProcessedRun((*reports, run_flaky_analysis(inputs, analyzer, flaky_directory)))
    except InputError as error:
        notes = (format_flaky_error(error), *notes)
        return ProcessedRun(_write_heal_report(heal_result, notes, output_directory), error)


def _write_heal_report(result: HealResult | None, notes: Sequence[str], output_directory: Path) -> tuple[Report, ...]:
    if result is None:
        return ()
    report = prepend_notes(result.report, notes)
    write_report(output_directory, report, result.images, result.patch)
    return (report,)
