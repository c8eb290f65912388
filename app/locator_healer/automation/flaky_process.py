"""Runs the flaky analysis in a child process, so that its crash or timeout cannot discard the heal before it."""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from locator_healer.automation.run_analyzer import RunAnalyzer
from locator_healer.automation.run_inputs import RunInputs
from locator_healer.automation.subprocess_errors import load_stored_error, store_errors
from locator_healer.core.errors import InputError
from locator_healer.core.report import Report
from locator_healer.reporting.notes import prepend_notes
from locator_healer.reporting.report_directory import load_report, write_report


def run_flaky_analysis(inputs: RunInputs, analyzer: RunAnalyzer, output_directory: Path) -> Report:
    """Write the report to `output_directory`. On any failure, remove that directory and raise InputError."""
    try:
        _run_child_process(inputs, analyzer, output_directory)
        return load_report(output_directory)
    except InputError:
        shutil.rmtree(output_directory, ignore_errors=True)
        raise


def _run_child_process(inputs: RunInputs, analyzer: RunAnalyzer, output_directory: Path) -> None:
    timeout = analyzer.get_flaky_timeout()
    arguments = pickle.dumps((inputs, analyzer, output_directory))  # sent on stdin, because they may hold a token
    with TemporaryDirectory(prefix="locator-healer-flaky-") as error_directory:
        command = [sys.executable, "-P", "-m", __name__, error_directory]
        try:
            exit_status = subprocess.run(command, input=arguments, timeout=timeout, check=False).returncode
        except subprocess.TimeoutExpired:
            message = f"The analysis was stopped after {timeout:.0f} s. Raise the setting `{analyzer.timeout_setting}`."
            raise InputError(message) from None
        if exit_status != 0:
            raise InputError(f"The analysis crashed with exit status {exit_status}. See the healer's log for details.")
        if error := load_stored_error(Path(error_directory)):
            raise error


def main(error_directory: Path) -> None:
    inputs, analyzer, output_directory = pickle.load(sys.stdin.buffer)
    with store_errors(error_directory):
        result = analyzer.analyze_flakes(inputs)
        write_report(output_directory, prepend_notes(result.report, inputs.notes), result.images, result.patch)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
