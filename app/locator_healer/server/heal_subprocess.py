"""The subprocess that `heal_launcher` starts. It reads the request from its directory and writes reports there.

Most runs have nothing to heal, so the pipeline is imported lazily.
"""

from pathlib import Path

from locator_healer.automation.run_inputs import RunInputCollector
from locator_healer.automation.subprocess_errors import store_errors
from locator_healer.github.previews import PreviewDeployment
from locator_healer.server.heal_request import REPORT_DIRECTORY, REQUEST_FILENAME, HealRequest
lazy from locator_healer.automation.run_processing import process_run
lazy from locator_healer.server.artifact_analyzer import ArtifactAnalyzer


def main(directory: Path) -> None:
    request = HealRequest.model_validate_json((directory / REQUEST_FILENAME).read_bytes())
    (directory / REQUEST_FILENAME).unlink()
    with store_errors(directory):
        _handle_request(request, directory)


def _handle_request(request: HealRequest, directory: Path) -> None:
    """An error of the flaky analysis is raised last, after the failure report has been written."""
    with request.create_client() as client:
        collector = RunInputCollector(client, request.run, directory)
        logs = collector.download_logs(request.jobs)
        preview = PreviewDeployment(request.preview_url, request.preview_note)
        inputs = collector.collect_inputs(
            logs, request.base, preview, artifact_download="for-traces", report_run_errors=True
        )
    if inputs.failure_logs or inputs.flaky_logs:
        processed_run = process_run(inputs, ArtifactAnalyzer(request, directory), directory / REPORT_DIRECTORY)
        if processed_run.flaky_error:
            raise processed_run.flaky_error
    if logs.flaky_errors:
        raise logs.flaky_errors[0]


if __name__ == "__main__":
    main(Path.cwd())
