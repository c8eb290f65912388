"""Finds a commit's preview deployment, and checks that it still serves that commit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from locator_healer.core.errors import InputError
from locator_healer.core.urls import is_host_allowed, is_loopback_server
from locator_healer.github.client import GitHubClient
from locator_healer.github.files import find_branch
from locator_healer.github.models import CommitStatus, Deployment, DeploymentStatus, GitHubCommit

MAX_DEPLOYMENTS = 20
_PENDING_STATES = ("queued", "pending", "in_progress")
PREVIEW_CONTEXT_PATTERN = re.compile(r"preview|deploy", re.IGNORECASE)
_PER_COMMIT_ENVIRONMENT_PATTERN = re.compile(r"preview|review|\bpr[- ]?\d", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class PreviewDeployment:
    url: str | None = None
    note: str = ""
    is_pending: bool = False
    """A deployment of the commit is still in progress."""
    matches_commit: bool = False
    """GitHub records the commit as the last one deployed to `url`."""
    is_per_commit: bool = False
    """The environment belongs to one commit or pull request, unlike staging or production."""


@dataclass(frozen=True, slots=True)
class _PreviewStatus:
    state: str
    url: str
    is_per_commit: bool
    environment: str | None = None
    """None for a commit status."""


def find_preview(
    client: GitHubClient,
    commit: str,
    allowed_hosts: Sequence[str],
    explicit_url: str | None = None,
    branch: str | None = None,
) -> PreviewDeployment:
    """Return `explicit_url`, or else the preview URL in the deployments or statuses of `commit`.

    Raise InputError if the URL serves another commit, or if `explicit_url` is outside `allowed_hosts`.
    """
    if explicit_url and is_loopback_server(explicit_url) and not is_host_allowed(explicit_url, allowed_hosts):
        return PreviewDeployment(explicit_url)
    previews = _list_deployment_previews(client, commit) + _list_status_previews(client, commit)
    if explicit_url:
        if allowed_hosts and not is_host_allowed(explicit_url, allowed_hosts):
            raise InputError(_format_disallowed_hosts([explicit_url]))
        ready_previews = [
            preview for preview in previews if preview.state == "success" and _is_url_under(preview.url, explicit_url)
        ]
    else:
        ready_previews = [
            preview
            for preview in previews
            if preview.state == "success" and is_host_allowed(preview.url, allowed_hosts)
        ]
    url = explicit_url or (ready_previews[0].url if ready_previews else None)
    if url is None:
        return _explain_missing_preview(previews, commit)
    replacing_commit = _find_replacing_commit(
        client, url, commit, ready_previews[0] if ready_previews else None, branch
    )
    if replacing_commit:
        raise InputError(
            f"The preview at {_get_host(url)} shows commit {replacing_commit[:7]}, but the tests failed on "
            f"{commit[:7]}. Heal the run of the commit that is deployed, or deploy this one."
        )
    if ready_previews:
        return PreviewDeployment(url, matches_commit=True, is_per_commit=ready_previews[0].is_per_commit)
    return PreviewDeployment(
        url, f"GitHub does not record which commit {_get_host(url)} shows, so it may not be {commit[:7]}."
    )


def _list_deployment_previews(client: GitHubClient, commit: str) -> list[_PreviewStatus]:
    deployments = islice(client.iterate_items("deployments", Deployment, sha=commit), MAX_DEPLOYMENTS)
    return [_get_deployment_preview(client, deployment) for deployment in deployments]


def _get_deployment_preview(client: GitHubClient, deployment: Deployment) -> _PreviewStatus:
    """Return the latest status other than `inactive`: a superseded deployment still serves its own URL."""
    statuses = client.iterate_items(f"deployments/{deployment.id}/statuses", DeploymentStatus)
    status = next((status for status in statuses if status.state != "inactive"), DeploymentStatus(state="pending"))
    name = deployment.environment
    is_production = deployment.production_environment or name.lower().startswith("prod")
    is_per_commit = not is_production and (
        deployment.transient_environment or bool(_PER_COMMIT_ENVIRONMENT_PATTERN.search(name))
    )
    return _PreviewStatus(status.state, status.environment_url or "", is_per_commit, name)


def _list_status_previews(client: GitHubClient, commit: str) -> list[_PreviewStatus]:
    statuses = client.iterate_items(f"commits/{commit}/status", CommitStatus, "statuses")
    return [
        _PreviewStatus(status.state, status.target_url or "", "preview" in status.context.lower())
        for status in statuses
        if PREVIEW_CONTEXT_PATTERN.search(status.context)
    ]


def _find_replacing_commit(
    client: GitHubClient, url: str, commit: str, own_preview: _PreviewStatus | None, branch: str | None
) -> str | None:
    """Return the commit last deployed to `url`, or None if it is `commit`. Branch and pull request URLs are reused."""
    if own_preview is None or own_preview.environment:
        filters = {"environment": own_preview.environment} if own_preview else {}
        for deployment in islice(client.iterate_items("deployments", Deployment, None, **filters), MAX_DEPLOYMENTS):
            preview = _get_deployment_preview(client, deployment)
            if preview.state == "success" and _is_url_under(preview.url, url):
                return None if _is_deployment_of_commit(client, deployment.sha, commit) else deployment.sha
    branch_head = find_branch(client, branch) if branch else None
    if branch_head is None or branch_head.sha == commit:
        return None
    is_replaced = any(
        preview.state == "success" and _is_url_under(preview.url, url)
        for preview in _list_status_previews(client, branch_head.sha)
    )
    return branch_head.sha if is_replaced else None


def _is_deployment_of_commit(client: GitHubClient, deployed_sha: str, commit: str) -> bool:
    """Return whether `deployed_sha` is `commit` or its test merge, which a `pull_request` workflow deploys."""
    if deployed_sha == commit:
        return True
    merge = client.find_resource(f"git/commits/{deployed_sha}", GitHubCommit)
    return merge is not None and [parent.sha for parent in merge.parents[1:]] == [commit]


def _explain_missing_preview(previews: list[_PreviewStatus], commit: str) -> PreviewDeployment:
    if any(preview.state in _PENDING_STATES for preview in previews):
        return PreviewDeployment(note=f"The preview of {commit[:7]} is still being deployed.", is_pending=True)
    if disallowed_urls := [preview.url for preview in previews if preview.state == "success" and preview.url]:
        return PreviewDeployment(note=_format_disallowed_hosts(disallowed_urls))
    return PreviewDeployment(note=f"No deployment or commit status names a preview of {commit[:7]}.")


def _format_disallowed_hosts(urls: list[str]) -> str:
    hosts = ", ".join(sorted({f"`{_get_host(url)}`" for url in urls}))
    return f"The preview at {hosts} is outside the allowed hosts. Add it to `preview.allowed-hosts` in the settings."


def _get_host(url: str) -> str:
    return re.split(r"[/?#\\]", url.partition("//")[2])[0].rpartition("@")[2].lower()


def _is_url_under(preview_url: str, url: str) -> bool:
    """Return whether `url` is `preview_url` or a path below it. Previews may share a host and differ by path."""
    return bool(preview_url) and f"{url.rstrip('/')}/".lower().startswith(f"{preview_url.rstrip('/')}/".lower())
