"""Compares two commits through the API, for callers without a checkout."""

from urllib.parse import quote

from locator_healer.core.report import FrozenModel
from locator_healer.github.client import GitHubClient
from locator_healer.github.models import GitHubCommit

MAX_CHANGED_FILES = 300
"""GitHub lists no more files for a comparison, on any page."""


class ChangedFile(FrozenModel):
    filename: str
    status: str
    patch: str | None = None
    """The hunks without a file header. None for a binary file, a very large change or a pure rename."""


class _Comparison(FrozenModel):
    files: tuple[ChangedFile, ...] = ()


def list_changed_files(client: GitHubClient, base: str, head: str) -> tuple[ChangedFile, ...]:
    """Return the files that differ between `head` and its merge base with `base`."""
    # `per_page` limits only the list of commits, which is not used.
    return client.get_resource(f"compare/{quote(base)}...{quote(head)}", _Comparison, per_page=1).files


def find_parent_commit(client: GitHubClient, commit: str) -> str | None:
    """Return the first parent of `commit`, or None for a root commit."""
    parents = client.get_resource(f"git/commits/{commit}", GitHubCommit).parents
    return parents[0].sha if parents else None
