"""GitHub access from a local checkout: the repository from `origin`, the token from the environment or `gh`."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from locator_healer.automation.publishing import load_report_bundle, publish_report
from locator_healer.automation.reconciliation import ReconcileResult
from locator_healer.core.errors import InputError
from locator_healer.core.git import run_git
from locator_healer.github.client import GitHubClient
from locator_healer.github.files import find_branch, load_default_branch_settings
from locator_healer.github.models import GitHubRepository
from locator_healer.review.branches import get_source_branch
from locator_healer.review.state import RunOrigin

DEFAULT_SERVER_URL = "https://github.com"
_REMOTE_URL = re.compile(
    r"(?:\w+://)?(?:[^@/]+@)?(?P<host>[^:/]+)(?::\d+(?=/))?[:/]+(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


def parse_origin_remote(root: Path) -> tuple[str, str] | None:
    """Return the host and the OWNER/NAME of the `origin` remote, or None."""
    match = _REMOTE_URL.fullmatch((run_git(root, "config", "--get", "remote.origin.url") or "").strip())
    return (match["host"].lower().removeprefix("ssh."), match["name"]) if match else None


def create_github_client(root: Path, repository: str | None = None, token: str | None = None) -> GitHubClient:
    """The token is sent to github.com or to the server in the environment, never to the host of a remote."""
    server_url = os.environ.get("GITHUB_SERVER_URL", DEFAULT_SERVER_URL).rstrip("/")
    host = urlsplit(server_url).hostname or ""
    repository = repository or os.environ.get("GITHUB_REPOSITORY") or _get_origin_repository(host, root)
    if not re.fullmatch(r"[\w-]+/[\w.-]+", repository):
        raise InputError(f"The repository must be given as OWNER/NAME, not as {repository!r}.")
    has_api_host = host == "github.com" or host.endswith(".ghe.com")
    api_url = os.environ.get("GITHUB_API_URL") or (f"https://api.{host}" if has_api_host else f"{server_url}/api/v3")
    return GitHubClient(token or _find_token(host), repository, api_url, server_url)


def check_publish_access(root: Path) -> None:
    """Raise InputError before a long heal if its result could not be published."""
    with create_github_client(root) as client:
        _require_pushed_branch(client, root, None)
        load_default_branch_settings(client)


def publish_report_directory(
    report_directory: Path, root: Path, branch: str | None = None, repository: str | None = None
) -> ReconcileResult:
    with create_github_client(root, repository) as client:
        commit = (run_git(root, "rev-parse", "HEAD") or "").strip()
        origin = RunOrigin(branch=_require_pushed_branch(client, root, branch), commit=commit)
        return publish_report(
            client, load_report_bundle(report_directory, origin), load_default_branch_settings(client)
        )


def _get_origin_repository(host: str, root: Path) -> str:
    remote = parse_origin_remote(root)
    if remote is None:
        raise InputError("This checkout has no `origin` on GitHub. Add it, or set GITHUB_REPOSITORY to OWNER/NAME.")
    if remote[0] != host:
        raise InputError(
            f"`origin` is on {remote[0]}, not on {host}. If that is a GitHub Enterprise Server, set "
            f"GITHUB_SERVER_URL=https://{remote[0]}. Otherwise set GITHUB_REPOSITORY to OWNER/NAME."
        )
    return remote[1]


def _find_token(host: str) -> str:
    token = os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN")
    if not token and shutil.which("gh"):
        command = ["gh", "auth", "token", "--hostname", host]
        token = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    if not token or not token.strip():
        raise InputError("No GitHub token was found. Set GITHUB_TOKEN, or run `gh auth login`.")
    return token.strip()


def require_writable_repository(client: GitHubClient) -> GitHubRepository:
    repository = client.find_resource("", GitHubRepository)
    if repository is None:
        raise InputError(f"{client.repository} does not exist, or the token may not see it. Check both.")
    if repository.can_push is False and client.token_owner:  # `can_push` is not meaningful for an installation token
        raise InputError(f"{client.token_owner} may not push to {client.repository}. Use a token that may.")
    return repository


def _require_pushed_branch(client: GitHubClient, root: Path, branch: str | None) -> str:
    require_writable_repository(client)
    branch = branch or (run_git(root, "branch", "--show-current") or "").strip() or os.environ.get("GITHUB_HEAD_REF")
    if not branch:
        raise InputError("No branch is checked out. Check one out, or run `locator-healer publish --branch NAME`.")
    if get_source_branch(branch):
        raise InputError(
            f"{branch} is the healer's own branch. Heal {get_source_branch(branch)}, or commit here yourself."
        )
    if find_branch(client, branch) is None:
        raise InputError(f"{client.repository} has no branch {branch}. Push it first: it is the pull request's base.")
    return branch
