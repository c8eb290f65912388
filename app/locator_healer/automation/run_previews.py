"""Finds the preview on which a run is healed: by the repository's own tests, or by a replay of their steps."""

from locator_healer.core.errors import InputError
from locator_healer.core.settings import Settings
from locator_healer.core.urls import is_host_allowed
from locator_healer.github.client import GitHubClient, GitHubError
from locator_healer.github.models import WorkflowRun
from locator_healer.github.previews import PreviewDeployment, find_preview
from locator_healer.github.proposal_store import ProposalStore
from locator_healer.github.runs import FAILED_CONCLUSIONS
from locator_healer.review.branches import get_source_branch


def find_test_preview(
    client: GitHubClient, run: WorkflowRun, settings: Settings, explicit_url: str | None
) -> PreviewDeployment:
    """Return the preview to run the tests on. Raise InputError if it is not ready or shows another commit.

    Without `explicit_url` and allowed hosts, the result has no URL, and the runner's own config applies.
    """
    allowed_hosts = settings.preview.allowed_hosts
    if not explicit_url and not allowed_hosts:
        return PreviewDeployment()
    try:
        preview = find_preview(client, run.head_sha, allowed_hosts, explicit_url, run.head_branch)
    except GitHubError as error:
        if error.status != 403 or error.retry_after is not None:
            raise
        advice = "Grant the job `deployments: read` and `statuses: read`."
        if not explicit_url:
            raise InputError(f"The preview cannot be looked up. {advice}") from error
        return PreviewDeployment(explicit_url, f"It is not known which commit the preview shows. {advice}")
    if preview.is_pending:
        raise InputError(f"{preview.note} Run this job again when it is ready.")
    return preview


def find_replay_preview(client: GitHubClient, run: WorkflowRun, settings: Settings) -> PreviewDeployment:
    """Return the preview of a failed `run`, with a URL only if a replay may change its data, or else with a note."""
    if run.conclusion not in FAILED_CONCLUSIONS:
        return PreviewDeployment()
    source_branch = get_source_branch(run.head_branch or "")
    build = ProposalStore(client, settings).load_proposal(source_branch).proposal.build if source_branch else None
    if build:  # a heal commit changes only tests, so the preview of its parent is valid too
        source_preview = _find_disposable_preview(client, build.base, source_branch, settings)
        if source_preview.url:
            return source_preview
    return _find_disposable_preview(client, run.head_sha, run.head_branch, settings)


def _find_disposable_preview(
    client: GitHubClient, commit: str, branch: str | None, settings: Settings
) -> PreviewDeployment:
    try:
        preview = find_preview(client, commit, settings.preview.allowed_hosts, branch=branch)
    except GitHubError:
        raise
    except InputError as error:  # the preview shows another commit
        return PreviewDeployment(note=str(error))
    if not preview.url or preview.is_per_commit or is_host_allowed(preview.url, settings.preview.disposable_hosts):
        return preview
    return PreviewDeployment(
        note="The deployment is shared, so nothing was replayed on it. "
        "If tests may change its data, add its host to `preview.disposable-hosts`."
    )
