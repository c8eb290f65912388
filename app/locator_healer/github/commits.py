"""Writes git objects and refs. Objects are content-addressed, so repeating an object's write is harmless."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from locator_healer.github.client import GitHubClient, GitHubError
from locator_healer.github.files import GitHubCommitFiles
from locator_healer.github.models import GitHubCommit, GitRef

FILE_MODE = "100644"


def write_blob(client: GitHubClient, content: bytes) -> str:
    return str(
        client.send_write("POST", "git/blobs", {"content": b64encode(content).decode(), "encoding": "base64"})["sha"]
    )


def write_tree(client: GitHubClient, entries: Iterable[dict[str, str]], base: str | None = None) -> str:
    tree_entries = [{"type": "blob", "mode": FILE_MODE, **entry} for entry in entries]
    return str(
        client.send_write("POST", "git/trees", {"tree": tree_entries, **({"base_tree": base} if base else {})})["sha"]
    )


def write_commit(client: GitHubClient, message: str, tree: str, parent: str | None) -> str:
    """Create a commit and return its SHA. It has no explicit author or committer, so GitHub signs it."""
    commit = {"message": message, "tree": tree, "parents": [parent] if parent else []}
    return str(client.send_write("POST", "git/commits", commit)["sha"])


def commit_changes(
    client: GitHubClient, base: GitHubCommitFiles, contents: Mapping[str, bytes], message: str, previous_sha: str | None
) -> str:
    """Commit `contents` on `base`, keeping file modes. Reuse `previous_sha` if it has the same tree and parent."""
    entries = []
    for path, content in contents.items():
        existing = base.find_entry(path)
        try:  # inline text needs no blob request, which would count against the rate limit for writes
            source = {"content": content.decode()}
        except UnicodeDecodeError:
            source = {"sha": write_blob(client, content)}
        entries.append({"path": path, "mode": existing.mode if existing else FILE_MODE, **source})
    tree = write_tree(client, entries, client.get_resource(f"git/commits/{base.sha}", GitHubCommit).tree)
    previous_commit = client.find_resource(f"git/commits/{previous_sha}", GitHubCommit) if previous_sha else None
    if (
        previous_sha
        and previous_commit
        and previous_commit.tree == tree
        and [parent.sha for parent in previous_commit.parents] == [base.sha]
    ):
        return previous_sha
    return write_commit(client, message, tree, base.sha)


def list_refs(client: GitHubClient, prefix: str) -> list[GitRef]:
    return client.list_items(f"git/matching-refs/{quote(prefix.removeprefix('refs/'))}", GitRef)


def create_ref(client: GitHubClient, ref: str, sha: str) -> bool:
    """Create `ref` atomically. Return False if it already exists."""
    try:
        client.send_write(
            "POST",
            "git/refs",
            {"ref": ref, "sha": sha},
            lambda: any(existing.sha == sha for existing in list_refs(client, ref)),
        )
    except GitHubError as error:
        if "already exists" in error.message:
            return False
        raise
    return True


def update_ref(client: GitHubClient, ref: str, sha: str) -> None:
    client.send_write("PATCH", _build_ref_path(ref), {"sha": sha, "force": True})


def delete_ref(client: GitHubClient, ref: str) -> None:
    try:
        client.send_write("DELETE", _build_ref_path(ref))
    except GitHubError as error:
        if "does not exist" not in error.message:
            raise


def _build_ref_path(ref: str) -> str:
    return f"git/refs/{quote(ref.removeprefix('refs/'))}"
