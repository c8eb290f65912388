"""The App's `RunAnalyzer`: it uses traces, replay and the API, and never runs the repository's code."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from locator_healer.automation.run_inputs import RunInputs
from locator_healer.healing.baseline_input import LoadedBaseline, load_baseline_input
from locator_healer.logs.reader import read_logs
from locator_healer.repair.context import HealResult, RepairContext
from locator_healer.server.api_diff import download_app_diff
from locator_healer.server.archived_files import ArchivedFiles
from locator_healer.server.heal_request import HealRequest
lazy from locator_healer.flaky.inputs import analyze_flakes_in_artifacts
lazy from locator_healer.healing.artifact_heal import heal_from_artifacts

SOFT_DEADLINE_FRACTION = 0.9
"""After this fraction of the request's timeout, an analysis stops and reports its partial result."""
FLAKY_KILL_FRACTION = 0.95
"""After this fraction, the flaky analysis is killed, so that the heal is reported before the request times out."""


@dataclass
class ArtifactAnalyzer:
    request: HealRequest
    directory: Path
    timeout_setting: str = "job-minutes"

    def heal_failures(self, inputs: RunInputs) -> HealResult:
        request = self.request
        log_summary = read_logs(inputs.failure_logs)
        log_summary = replace(log_summary, failures=tuple(item for item in log_summary.failures if not item.flaky))
        with request.create_client() as client:
            files = ArchivedFiles(client, request.run.head_sha, self.directory)
            loaded = LoadedBaseline()
            if inputs.baseline:
                loaded = load_baseline_input(inputs.baseline, files, log_summary.failures, is_downloaded=True)
            diff, diff_notes = download_app_diff(client, inputs.base, files.sha) if inputs.base else (None, [])
            context = replace(
                self._create_context(),
                preview_url=inputs.preview_url,
                baseline=loaded.baseline,
                diff=diff,
                notes=(*loaded.notes, *diff_notes),
            )
            target, settings = request.replay_target, request.settings
            return heal_from_artifacts(
                log_summary, inputs.artifacts, files, context, settings, target, sandbox=request.sandbox
            )

    def analyze_flakes(self, inputs: RunInputs) -> HealResult:
        request, context = self.request, self._create_context()
        with request.create_client() as client:
            files = ArchivedFiles(client, request.run.head_sha, self.directory)
            return analyze_flakes_in_artifacts(
                inputs.flaky_logs, inputs.artifacts, files, context, request.settings, sandbox=request.sandbox
            )

    def get_flaky_timeout(self) -> float:
        return max(0, self.request.start_time + self.request.timeout_seconds * FLAKY_KILL_FRACTION - time.monotonic())

    def _create_context(self) -> RepairContext:
        request = self.request
        seconds = min(request.timeout_seconds * SOFT_DEADLINE_FRACTION, request.settings.time_budget_minutes * 60)
        return RepairContext(request.run.head_sha, deadline=request.start_time + seconds, secrets=(request.token,))
