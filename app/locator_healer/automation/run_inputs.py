"""Collects the inputs of a heal: logs, artifacts and baseline. It runs none of the repository's code.

Most runs have nothing to heal, so each download happens only once the logs show that it is needed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from locator_healer.automation.run_selection import JobSelection, RunBase
from locator_healer.core.errors import InputError
from locator_healer.core.report import FrozenModel
from locator_healer.flaky.detection import read_flaky_tests
from locator_healer.github.baselines import BaselineDownload, download_baseline
from locator_healer.github.client import GitHubClient
from locator_healer.github.models import WorkflowRun
from locator_healer.github.previews import PreviewDeployment
from locator_healer.github.runs import download_artifacts, download_logs
from locator_healer.logs.model import LogSummary
from locator_healer.logs.reader import read_logs
from locator_healer.runners.registry import get_failure_adapter
lazy from locator_healer.healing.log_filter import reject_by_log


@dataclass(frozen=True, slots=True)
class LogSelection:
    """What a run's logs contain."""

    failed_job_logs: tuple[Path, ...] = ()
    summary: LogSummary = field(default_factory=LogSummary)
    """The content of `failed_job_logs`."""
    flaky_logs: tuple[Path, ...] = ()
    """All logs, if they show a flaky test."""
    flaky_errors: tuple[InputError, ...] = ()
    """Why some logs were not searched for flaky tests."""

    @property
    def has_failures(self) -> bool:
        return any(not failure.flaky for failure in self.summary.failures)

    @property
    def has_failed_or_flaky_tests(self) -> bool:
        return self.has_failures or bool(self.flaky_logs)


class RunInputs(FrozenModel):
    """The input of `process_run`. It contains no token, so the Action stores it for the step that runs the tests."""

    failure_logs: tuple[Path, ...]
    flaky_logs: tuple[Path, ...]
    preview_url: str | None
    artifacts: Path | None
    baseline: Path | None
    is_baseline_downloaded: bool
    base: RunBase | None
    """None if no failure can be a locator break, so that the application's diff is not needed."""
    notes: tuple[str, ...]
    failure_notes: tuple[str, ...]
    """Notes for the report on failed tests only."""


def format_flaky_error(error: InputError) -> str:
    return f"Flaky tests were not analyzed. {error}"


def select_logs(failed_job_logs: Sequence[Path], other_logs: Sequence[Path] = ()) -> LogSelection:
    """Search `failed_job_logs` for failed tests, and all logs for flaky tests."""
    selection = LogSelection(tuple(failed_job_logs), read_logs(failed_job_logs) if failed_job_logs else LogSummary())
    all_logs = (*failed_job_logs, *other_logs)
    try:
        return replace(selection, flaky_logs=all_logs) if read_flaky_tests(all_logs) else selection
    except InputError as error:
        return replace(selection, flaky_errors=(error,))


class RunInputCollector:
    """Downloads the inputs of `run` into `directory`. The client needs only read access to actions."""

    def __init__(self, client: GitHubClient, run: WorkflowRun, directory: Path) -> None:
        self._client, self._run, self._directory = client, run, directory
        self._artifacts_directory = directory / "artifacts"
        self.artifact_notes: list[str] = []
        """One note for each artifact that was skipped."""

    def download_logs(self, jobs: JobSelection) -> LogSelection:
        """Download and search the logs of `jobs`, and the report artifacts if a failed job's log shows no failure."""
        failed_job_logs = download_logs(self._client, jobs.failed_jobs, self._directory / "logs")
        other_logs, download_errors = [], []
        try:
            other_logs = download_logs(self._client, jobs.flaky_candidates, self._directory / "logs")
        except InputError as error:
            download_errors.append(error)
        selection = select_logs(failed_job_logs, other_logs)
        if jobs.may_have_reports and not selection.has_failures and self._artifacts:
            from_reports = select_logs([self._artifacts], [*failed_job_logs, *other_logs])
            if from_reports.has_failures or from_reports.summary.run_errors:
                selection = from_reports
            else:
                selection = replace(selection, flaky_logs=from_reports.flaky_logs)
        return replace(selection, flaky_errors=(*download_errors, *selection.flaky_errors))

    def collect_inputs(
        self,
        logs: LogSelection,
        base: RunBase | None,
        preview: PreviewDeployment,
        *,
        local_baseline: BaselineDownload | None = None,
        artifact_download: Literal["never", "for-traces", "always"],
        report_run_errors: bool = False,
    ) -> RunInputs:
        """Download what the heal and the flaky analysis of `logs` can use.

        With `artifact_download="for-traces"`, a heal gets the artifacts only if a Playwright locator may be broken.
        `local_baseline` replaces the download from `base`. With `report_run_errors`, a locator error outside any test
        gets a failure report even if no test failed.
        """
        failures = [failure for failure in logs.summary.failures if not failure.flaky and not reject_by_log(failure)]
        notes = [preview.note] if preview.note else []
        flaky_errors = list(logs.flaky_errors)
        artifacts = None
        needs_traces = any(get_failure_adapter(failure).has_traces for failure in failures)
        if {"never": False, "for-traces": needs_traces, "always": logs.has_failures}[artifact_download]:
            artifacts = self._artifacts
        elif artifact_download != "never" and logs.flaky_logs:
            try:
                artifacts = self._artifacts
            except InputError as error:
                if not logs.has_failures:
                    raise
                flaky_errors.append(error)
                logs = replace(logs, flaky_logs=())
        base = base if failures else None
        baseline = local_baseline or BaselineDownload(None, ())
        if base and not local_baseline:
            baseline = download_baseline(self._client, base.branches, self._directory / "baseline")
        has_locator_error = report_run_errors and any(error.locator for error in logs.summary.run_errors)
        return RunInputs(
            failure_logs=logs.failed_job_logs if logs.has_failures or has_locator_error else (),
            flaky_logs=logs.flaky_logs,
            preview_url=preview.url,
            artifacts=artifacts,
            baseline=baseline.directory,
            is_baseline_downloaded=local_baseline is None,
            base=base,
            notes=(*notes, *self.artifact_notes),
            failure_notes=(*baseline.notes, *map(format_flaky_error, flaky_errors)),
        )

    @cached_property
    def _artifacts(self) -> Path | None:
        """The directory of the run's artifacts, which are downloaded on first use. None if there are none."""
        self.artifact_notes += download_artifacts(self._client, self._run, self._artifacts_directory)
        return self._artifacts_directory if self._artifacts_directory.exists() else None
