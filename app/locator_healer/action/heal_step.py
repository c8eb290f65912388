"""The `heal` step, which runs the tests, and its annotations and job summary."""

import os
from pathlib import Path

from locator_healer.action import job
from locator_healer.action.checkout_analyzer import CheckoutAnalyzer
from locator_healer.automation.run_inputs import RunInputs, format_flaky_error
from locator_healer.automation.run_processing import process_run
from locator_healer.core.outcomes import Outcome
from locator_healer.core.report import Edit, Report
from locator_healer.reporting import formatting
from locator_healer.reporting.code_change import get_code_change
from locator_healer.reporting.pull_request import render_job_summary

MAX_ANNOTATIONS = 10  # of each level; GitHub drops the rest


def run_heal_step(inputs: RunInputs, output_directory: Path, job_key_filename: str) -> None:
    processed_run = process_run(inputs, CheckoutAnalyzer(), output_directory)
    reports = processed_run.reports
    for report in reports:
        write_job_report(report)
    if processed_run.flaky_error:  # only a warning, because the job may have passed
        job.warn(format_flaky_error(processed_run.flaky_error))
    if not reports:
        return
    job_key = f"{os.environ['GITHUB_JOB']}:{job.get_input('job-index') or 0}"
    (output_directory / job_key_filename).write_text(job_key, encoding="utf-8")
    job.set_outputs(
        report=output_directory,
        proposed=sum(len(report.filter_edits(Outcome.PROPOSED)) for report in reports),
        held=sum(len(report.filter_edits(Outcome.HELD)) for report in reports),
        refused=sum(result.outcome is Outcome.REFUSED for report in reports for result in report.results),
    )


def write_job_report(report: Report) -> None:
    job.log_message(f"{formatting.format_headline(report)}. {formatting.format_run_statistics(report)}")
    job.append_summary(render_job_summary(report))
    for edit in report.filter_edits(Outcome.PROPOSED)[:MAX_ANNOTATIONS]:
        job.write_annotation("notice", _describe_edit(edit, "Proposed"), edit.location)
    warnings = [
        *((_describe_edit(edit, f"Held ({edit.reason})"), edit.location) for edit in report.filter_edits(Outcome.HELD)),
        *(
            (f"Refused ({group.result.reason}): {group.result.summary} {group.result.advice}", group.result.location)
            for group in formatting.group_refusals(report)
        ),
    ]
    for message, location in warnings[:MAX_ANNOTATIONS]:
        job.write_annotation("warning", message, location)


def _describe_edit(edit: Edit, status: str) -> str:
    old_code, new_code = get_code_change(edit, edit.chosen_option)
    return f"{edit.change} {status}: {old_code} → {new_code}"
