"""Starts the subprocess that opens untrusted input: logs, artifacts, source files and pages.

The subprocess has its own directory, a timeout, and a read-only token for one repository.
"""

import logging
import os
import sys
from dataclasses import replace
from pathlib import Path

from locator_healer.automation.publishing import load_report_bundle
from locator_healer.automation.subprocess_errors import load_stored_error
from locator_healer.core.errors import InputError
from locator_healer.github.models import WorkflowRun
from locator_healer.github.runs import build_run_origin
from locator_healer.reporting.report_directory import JSON_FILENAME
from locator_healer.review.state import ReportBundle
from locator_healer.runners.processes import ProcessResult, create_temp_directory, run_captured
from locator_healer.server.heal_request import REPORT_DIRECTORY, REQUEST_FILENAME, HealRequest
from locator_healer.server.telemetry import log_event

_INHERITED_VARIABLES = (
    "PATH", "LANG", "CHROMIUM_PATH", "PLAYWRIGHT_BROWSERS_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR",
    "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy",
)  # fmt: skip


def run_heal_subprocess(request: HealRequest) -> list[ReportBundle]:
    """Return a report on the run's failed tests and one on its flaky tests, each only if there are any."""
    with create_temp_directory() as directory:
        (directory / REQUEST_FILENAME).write_text(request.model_dump_json(), encoding="utf-8")
        inherited = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
        environment = {**inherited, "HOME": str(directory), "TMPDIR": str(directory)}
        command = [sys.executable, "-P", "-m", "locator_healer.server.heal_subprocess"]
        deadline = request.start_time + request.timeout_seconds
        process_result = run_captured(command, directory, environment, directory, deadline)
        _check_exit_status(request, process_result)
        report_paths = sorted((directory / REPORT_DIRECTORY).rglob(JSON_FILENAME), key=lambda path: len(path.parts))
        if error := load_stored_error(directory):
            if report_paths or process_result.output:  # the output is for the operator's log only
                fields = {"repository": request.repository, "run": request.run.id, "output": process_result.output}
                log_event("analysis incomplete", logging.WARNING, reason=str(error), **fields)
            if not report_paths:
                raise error
        return [_load_bundle(path, request.run) for path in report_paths]


def _check_exit_status(request: HealRequest, result: ProcessResult) -> None:
    if result.exit_status is None:
        timeout = request.timeout_seconds
        raise InputError(
            f"The analysis was stopped at its time limit of {timeout:g} s (`job-minutes`). Raise that setting."
        )
    if result.exit_status != 0:
        raise RuntimeError(f"The analysis ended with status {result.exit_status}: {result.output}")


def _load_bundle(report_path: Path, run: WorkflowRun) -> ReportBundle:
    """A flaky report gets its own job key, so that it does not replace the failure report of the same run."""
    bundle = load_report_bundle(report_path, build_run_origin(run))
    return replace(bundle, origin=build_run_origin(run, "flaky")) if bundle.report.trigger == "flaky" else bundle
