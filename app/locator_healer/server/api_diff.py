"""Builds the application's diff from GitHub's compare API, because the App has no checkout."""

from locator_healer.automation.run_selection import RunBase
from locator_healer.core.errors import InputError
from locator_healer.github.client import GitHubClient
from locator_healer.github.comparisons import MAX_CHANGED_FILES, find_parent_commit, list_changed_files
from locator_healer.matching.application_diff import ApplicationDiff
from locator_healer.matching.markup_values import is_application_file


def download_app_diff(client: GitHubClient, base: RunBase, commit: str) -> tuple[ApplicationDiff | None, list[str]]:
    """Return the diff from `base` to `commit`, and notes on what it omits. An error is a note: the heal continues."""
    try:
        return _compare_commits(client, _resolve_base(client, base, commit), commit)
    except InputError as error:
        return None, [f"The application's diff was not used as evidence. {error}"]


def _resolve_base(client: GitHubClient, base: RunBase, commit: str) -> str:
    if not base.ancestor_depth:
        return base.branches[0]
    for _ in range(base.ancestor_depth):
        parent = find_parent_commit(client, commit)
        if parent is None:
            raise InputError(f"The commit {commit[:7]} has no parent to compare with.")
        commit = parent
    return commit


def _compare_commits(client: GitHubClient, base_ref: str, commit: str) -> tuple[ApplicationDiff, list[str]]:
    changed_files = list_changed_files(client, base_ref, commit)
    # A line break in a name would corrupt the file header.
    files = [file for file in changed_files if is_application_file(file.filename) and file.filename.isprintable()]
    diff = "".join(f"--- a/{file.filename}\n+++ b/{file.filename}\n{file.patch}\n" for file in files if file.patch)
    subject = f"The application's diff since `{base_ref}`"
    notes = []
    if len(changed_files) >= MAX_CHANGED_FILES:
        notes.append(f"{subject} may be incomplete: GitHub lists only its first {MAX_CHANGED_FILES} files.")
    elif not files:
        notes.append(f"{subject} changes no markup or translation file, so it gave no evidence.")
    if omitted := [file.filename for file in files if not file.patch and file.status == "modified"]:
        notes.append(f"{subject} omits files that are binary or too large ({len(omitted)}, such as `{omitted[0]}`).")
    return ApplicationDiff.from_unified_diff(diff), notes
