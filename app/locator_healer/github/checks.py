"""Reads CI results and collaborator permissions for the review rules."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import quote

from locator_healer.core.errors import InputError
from locator_healer.github.client import GitHubClient, GitHubError
from locator_healer.github.models import CheckRun, CollaboratorPermission, CommitStatus, GitHubUser, WorkflowRun
from locator_healer.github.run_jobs import list_run_jobs
from locator_healer.github.runs import HEALER_NAME_PREFIX, download_logs
from locator_healer.logs.attempts import read_attempts
from locator_healer.logs.reader import read_logs
from locator_healer.review.approval import CheckState, CiCheck
from locator_healer.review.ci_verification import CiRunResult
from locator_healer.review.lifecycle import PastRun

MAX_PAST_RUNS = 100
_CHECK_STATES: dict[str | None, CheckState] = {
    None: "pending",
    "pending": "pending",
    "success": "passed",
    "neutral": "skipped",
    "skipped": "skipped",
    "action_required": "needs-approval",
}


def has_write_access(client: GitHubClient, user: GitHubUser) -> bool:
    """Return whether `user` is a person who can push. The triage role can add labels, and anyone can comment."""
    if user.is_bot:
        return False
    access = client.find_resource(f"collaborators/{quote(user.login)}/permission", CollaboratorPermission)
    return access is not None and access.permission in ("admin", "write")


def list_past_runs(client: GitHubClient, branch: str, workflow_ids: Iterable[int]) -> Iterator[PastRun]:
    for workflow_id in workflow_ids:
        runs = client.iterate_items(
            f"actions/workflows/{workflow_id}/runs", WorkflowRun, "workflow_runs", branch=branch
        )
        try:
            recent_runs = [run for run in islice(runs, MAX_PAST_RUNS) if not run.is_from_fork(client.repository)]
        except GitHubError as error:
            if error.status != 404:  # the workflow was deleted
                raise
        else:
            yield from (
                PastRun(workflow_id, (run.id, run.run_attempt), run.created_at, run.conclusion) for run in recent_runs
            )


def list_commit_runs(client: GitHubClient, head_sha: str) -> list[WorkflowRun]:
    return sorted(
        client.iterate_items("actions/runs", WorkflowRun, "workflow_runs", head_sha=head_sha), key=lambda run: run.id
    )


def select_latest_runs(runs: Iterable[WorkflowRun], own_workflow: str) -> list[WorkflowRun]:
    """Return the last of `runs` for each workflow and event, excluding `own_workflow` and the healer's workflows."""
    user_runs = (
        run
        for run in runs
        if run.path != own_workflow and not PurePosixPath(run.path).name.startswith(HEALER_NAME_PREFIX)
    )
    return list({(run.workflow_id, run.event): run for run in user_runs}.values())


def list_commit_checks(client: GitHubClient, head_sha: str, own_workflow: str) -> list[CiCheck]:
    """Return the check runs, commit statuses and unsuccessful workflow runs of `head_sha`, excluding the healer's."""
    runs = list_commit_runs(client, head_sha)
    latest_runs = select_latest_runs(runs, own_workflow)
    ignored_suite_ids = {run.check_suite_id for run in runs if run not in latest_runs} - {None}
    checks = [
        CiCheck(check.name, _CHECK_STATES.get(check.conclusion, "failed"))
        for check in client.iterate_items(f"commits/{head_sha}/check-runs", CheckRun, "check_runs")
        if check.check_suite_id not in ignored_suite_ids and not check.name.startswith(HEALER_NAME_PREFIX)
    ]
    statuses = client.iterate_items(f"commits/{head_sha}/status", CommitStatus, "statuses")
    checks += [CiCheck(status.context, _CHECK_STATES.get(status.state, "failed")) for status in statuses]
    # A run that is queued, awaits approval or failed to start has no check runs. A passed run always has them.
    states = ((run.name or run.path, _CHECK_STATES.get(run.conclusion, "failed")) for run in latest_runs)
    return checks + [CiCheck(name, state) for name, state in states if state != "passed"]


def read_run_results(client: GitHubClient, run: WorkflowRun) -> CiRunResult:
    with TemporaryDirectory() as temp_directory:
        try:
            logs = download_logs(client, list_run_jobs(client, run, "latest"), Path(temp_directory))
        except InputError as error:
            cause = error.__cause__
            if isinstance(cause, GitHubError) and cause.status not in (404, 410):
                raise
            logs = []
        if not logs:
            return CiRunResult(run.workflow_id, is_successful=False, passed_count=0)
        parsed_logs = read_logs(logs)
        test_results = tuple(
            (attempt.test.spec, attempt.test.title, attempt.passed) for log in logs for attempt in read_attempts(log)
        )
    return CiRunResult(
        run.workflow_id, run.conclusion == "success", parsed_logs.passed_count or 0, parsed_logs.failures, test_results
    )
