"""Downloads the baseline that a workflow recorded."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from locator_healer.core.errors import InputError
from locator_healer.github.client import GitHubClient
from locator_healer.github.models import WorkflowArtifact, WorkflowRun
from locator_healer.github.runs import BASELINE_ARTIFACT, extract_artifacts, list_artifacts

MAX_BASELINE_RUNS = 300
MAX_RUNS_PER_WORKFLOW = 2
"""A workflow with no baseline in this many of its newest successful runs is assumed not to record one."""

_TEST_EVENTS = ("push", "schedule", "workflow_dispatch", "deployment_status", "repository_dispatch")


@dataclass(frozen=True, slots=True)
class BaselineDownload:
    directory: Path | None
    """None if no file was downloaded; `notes` then names the cause."""
    notes: tuple[str, ...]


def download_baseline(client: GitHubClient, branches: Sequence[str], directory: Path) -> BaselineDownload:
    """Download every shard of the newest successful run that has a baseline, on the first of `branches` with one."""
    notes: list[str] = []
    try:
        for run, artifacts in _find_baseline_artifacts(client, branches):
            run_directory = directory / str(run.id)
            notes += extract_artifacts(client, artifacts, run_directory)
            if any(path.is_file() for path in run_directory.rglob("*")):
                return BaselineDownload(run_directory, tuple(dict.fromkeys(notes)))
    except InputError as error:
        return BaselineDownload(None, (f"The baseline could not be downloaded, so none was used. {error}",))
    branch_names = " or ".join(f"`{branch}`" for branch in branches)
    note = (
        f"No baseline was used: no recent successful run on {branch_names} has a usable `{BASELINE_ARTIFACT}` "
        "artifact. With one, more locators are healed. Run `locator-healer init` to add the workflow that records it, "
        "or check that workflow's last run."
    )
    return BaselineDownload(None, (note, *dict.fromkeys(notes)))


def _find_baseline_artifacts(
    client: GitHubClient, branches: Sequence[str]
) -> Iterator[tuple[WorkflowRun, list[WorkflowArtifact]]]:
    for branch in branches:
        runs = client.iterate_items("actions/runs", WorkflowRun, "workflow_runs", branch=branch, status="success")
        run_counts: Counter[int] = Counter()
        for run in islice(runs, MAX_BASELINE_RUNS):
            run_counts[run.workflow_id] += 1
            is_trusted = run.event in _TEST_EVENTS and not run.is_from_fork(client.repository)
            if is_trusted and run_counts[run.workflow_id] <= MAX_RUNS_PER_WORKFLOW:
                yield (
                    run,
                    [
                        artifact
                        for artifact in list_artifacts(client, run.id)
                        if artifact.name.startswith(BASELINE_ARTIFACT)
                    ],
                )
