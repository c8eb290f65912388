"""Downloads a workflow run's job logs and artifacts."""

import re
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import is_zipfile

from locator_healer.core.errors import InputError
from locator_healer.github.archives import MAX_EXTRACTED_BYTES, extract_archive
from locator_healer.github.client import GitHubClient, GitHubError
from locator_healer.github.models import WorkflowArtifact, WorkflowJob, WorkflowRun
from locator_healer.review.state import RunOrigin

FAILED_CONCLUSIONS = ("failure", "timed_out")
HEALER_NAME_PREFIX = "locator-healer"  # of the healer's own jobs and artifacts
BASELINE_ARTIFACT = "locator-healer-baseline"
MAX_LOG_BYTES = 200 << 20
MAX_ARTIFACT_BYTES = 500 << 20
MAX_ARTIFACTS = 100

_TEST_NAME_PATTERN = re.compile(r"playwright|cypress|e2e|test|trace|report|result|screenshot", re.IGNORECASE)


def get_run(client: GitHubClient, run_id: int) -> WorkflowRun:
    return client.get_resource(f"actions/runs/{run_id}", WorkflowRun)


def build_run_origin(run: WorkflowRun, job_key: str = "") -> RunOrigin:
    return RunOrigin(
        branch=run.head_branch or "",
        commit=run.head_sha,
        workflow=run.workflow_id,
        workflow_name=run.name or run.path,
        run=run.id,
        attempt=run.run_attempt,
        job_key=job_key,
        actor=run.actor.login if run.actor and not run.actor.is_bot else "",
    )


def download_logs(client: GitHubClient, jobs: Iterable[WorkflowJob], output_directory: Path) -> list[Path]:
    output_directory.mkdir(parents=True, exist_ok=True)
    paths = []
    for job in jobs:
        paths.append(output_directory / f"job-{job.id}.log")
        try:
            client.download_file(f"actions/jobs/{job.id}/logs", paths[-1], MAX_LOG_BYTES, retry_not_found=True)
        except InputError as error:
            raise InputError(f"The log of the job {job.name!r} could not be read: {error}") from error
    return paths


def list_artifacts(client: GitHubClient, run_id: int) -> list[WorkflowArtifact]:
    """Return the run's artifacts, oldest first. If several attempts used one name, only the newest is returned."""
    artifacts = client.iterate_items(f"actions/runs/{run_id}/artifacts", WorkflowArtifact, "artifacts")
    return list({artifact.name: artifact for artifact in sorted(artifacts, key=lambda artifact: artifact.id)}.values())


def download_artifacts(client: GitHubClient, run: WorkflowRun, output_directory: Path) -> list[str]:
    """Extract the artifacts with test-like names, or all if there are none. Return a note for each skipped one."""
    user_artifacts = [
        artifact for artifact in list_artifacts(client, run.id) if not artifact.name.startswith(HEALER_NAME_PREFIX)
    ]
    test_artifacts = [artifact for artifact in user_artifacts if _TEST_NAME_PATTERN.search(artifact.name)]
    return extract_artifacts(client, test_artifacts or user_artifacts, output_directory)


def extract_artifacts(client: GitHubClient, artifacts: list[WorkflowArtifact], output_directory: Path) -> list[str]:
    """Extract each of `artifacts` into `output_directory/<name>`. Return a note for each skipped one."""
    notes = []
    if len(artifacts) > MAX_ARTIFACTS:
        notes.append(f"Only {MAX_ARTIFACTS} of {len(artifacts)} artifacts were read.")
    remaining_bytes = MAX_EXTRACTED_BYTES
    for artifact in artifacts[:MAX_ARTIFACTS]:
        try:
            remaining_bytes -= _extract_artifact(client, artifact, output_directory, remaining_bytes)
        except InputError as error:
            if isinstance(error, GitHubError) and error.status not in (404, 410):
                raise
            cause = "it has expired" if isinstance(error, GitHubError) else error
            notes.append(f"The artifact `{artifact.name}` was skipped: {cause}.")
    return notes


def _extract_artifact(
    client: GitHubClient, artifact: WorkflowArtifact, output_directory: Path, remaining_bytes: int
) -> int:
    if artifact.expired:
        raise InputError("it has expired")
    max_bytes = min(MAX_ARTIFACT_BYTES, remaining_bytes)
    if artifact.size_in_bytes > max_bytes:
        raise InputError(f"it is larger than the limit of {max_bytes >> 20} MB")
    name = re.sub(r"[^\w.-]|^\.", "_", artifact.name)
    output_directory.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=output_directory) as temp_directory:
        download_path = Path(temp_directory, name)
        client.download_file(f"actions/artifacts/{artifact.id}/zip", download_path, max_bytes)
        # With `archive: false` a single file is uploaded unzipped under its own name, which may be trace.zip.
        if not download_path.suffix or (download_path.suffix != ".zip" and is_zipfile(download_path)):
            return extract_archive(download_path, output_directory / name, remaining_bytes)
        (output_directory / name).mkdir(exist_ok=True)
        return download_path.replace(output_directory / name / name).stat().st_size
