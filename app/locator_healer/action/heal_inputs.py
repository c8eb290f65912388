"""Applies the Action's event, inputs and checkout to the collection of a run's inputs."""

import os
from glob import glob
from pathlib import Path

from locator_healer.action import job
from locator_healer.automation import run_selection
from locator_healer.automation.run_inputs import (
    LogSelection,
    RunInputCollector,
    RunInputs,
    format_flaky_error,
    select_logs,
)
from locator_healer.automation.run_previews import find_test_preview
from locator_healer.core.errors import InputError
from locator_healer.core.git import Checkout
from locator_healer.core.locations import SourceLocation
from locator_healer.github.baselines import BaselineDownload
from locator_healer.github.client import GitHubClient
from locator_healer.github.files import load_default_branch_settings
from locator_healer.github.models import PullRequest, WorkflowRun


def is_from_fork(client: GitHubClient, run: WorkflowRun) -> bool:
    pull = job.load_event_payload().get("pull_request")
    return run.is_from_fork(client.repository) or bool(pull and PullRequest.model_validate(pull).is_from_fork)


def get_skip_reason(client: GitHubClient, run: WorkflowRun) -> str:
    """Return why this job must not run the code of `run`, or an empty string."""
    # In a fork's own `pull_request` run, GitHub withholds secrets and write access.
    is_unprivileged = job.get_event_name() == "pull_request" and run.id == job.get_current_run_id()
    if reason := run_selection.get_skip_reason(
        run, is_untrusted_fork=is_from_fork(client, run) and not is_unprivileged
    ):
        return reason
    if job.get_event_name() == "workflow_run" and run.actor and run.actor.login == "dependabot[bot]":
        return "GitHub keeps secrets from Dependabot's runs, and this job has them. To heal it, comment `/heal retry`."
    return ""


def select_logs_from_files(patterns: str) -> LogSelection:
    """Search the files that match `patterns`, the input `log`, which has one path or glob on each line."""
    logs: list[Path] = []
    for pattern in filter(None, map(str.strip, patterns.splitlines())):
        paths = [pattern] if Path(pattern).exists() else sorted(glob(pattern, recursive=True))  # noqa: PTH207
        if not paths:
            job.write_annotation("warning", f"No file matches `{pattern}` in the input `log`. Did the tests start?")
        logs += (Path(path).resolve() for path in paths)
    selection = select_logs(list(dict.fromkeys(logs)))
    _report_log_problems(selection)
    return selection


def select_logs_from_run(client: GitHubClient, run: WorkflowRun, collector: RunInputCollector) -> LogSelection:
    jobs = run_selection.select_jobs(client, run, is_test_workflow=True)
    if not jobs and run.id == job.get_current_run_id():
        raise InputError(
            "A step cannot download the log of its own job. Save the tests' output or a JSON report, and name it in "
            "the input `log`; or run the Action in a later job."
        )
    selection = collector.download_logs(jobs)
    for note in collector.artifact_notes:
        job.log_message(note)
    _report_log_problems(selection)
    return selection


def collect_inputs(
    client: GitHubClient, run: WorkflowRun, collector: RunInputCollector, logs: LogSelection
) -> RunInputs:
    _require_tested_commit(run)
    preview = find_test_preview(client, run, load_default_branch_settings(client), job.get_input("preview-url") or None)
    base = run_selection.find_run_base(client, run) if logs.has_failures else None
    return collector.collect_inputs(
        logs,
        base,
        preview,
        local_baseline=_find_local_baseline(),
        artifact_download="never" if job.get_input("log") else "always",
    )


def _report_log_problems(logs: LogSelection) -> None:
    if not logs.summary.passed_count:
        for note in logs.summary.notes:
            job.log_message(note)
    if not logs.has_failures:  # otherwise the failure report lists them
        for run_error in logs.summary.run_errors:
            job.warn(run_error.description, SourceLocation(run_error.file, run_error.line) if run_error.line else None)
    for error in logs.flaky_errors:
        job.warn(format_flaky_error(error))


def _require_tested_commit(run: WorkflowRun) -> None:
    commit = Checkout.discover(Path.cwd()).commit
    tested_commits: set[str | None] = {run.head_sha}
    if run.id == job.get_current_run_id():
        tested_commits |= {os.environ["GITHUB_SHA"], None}  # without git, actions/checkout downloads only the files
    if commit not in tested_commits:
        raise InputError(
            f"The tests failed on {run.head_sha[:7]}, and {(commit or 'nothing')[:7]} is checked out. "
            f"Run actions/checkout first, with `ref: {run.head_sha}` or the expression that gives it."
        )


def _find_local_baseline() -> BaselineDownload | None:
    """A missing `baseline` directory is not an error: a cache or an artifact has none before the first `record`."""
    if not (path := job.get_input("baseline")):
        return None
    if Path(path).exists():
        return BaselineDownload(Path(path).resolve(), ())
    note = (
        f"No baseline was used: the directory `{path}` in the input `baseline` does not exist. "
        "Check the path, and that an earlier step restores what `locator-healer record` wrote."
    )
    return BaselineDownload(None, (note,))
