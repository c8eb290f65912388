"""Stores each branch's proposal on GitHub, as `state.json` in a commit outside the repository's history.

Every save creates the next numbered ref. Only one writer can create a ref, so concurrent jobs cannot overwrite each
other's changes, as they would by editing a pull request's body.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256

from pydantic import ValidationError

from locator_healer.core.errors import InputError
from locator_healer.core.settings import Settings
from locator_healer.github.client import GitHubClient, GitHubError
from locator_healer.github.commits import create_ref, delete_ref, list_refs, write_commit, write_tree
from locator_healer.github.files import GitHubCommitFiles
from locator_healer.github.models import GitRef
from locator_healer.review.state import Proposal

STATE_FILE = "state.json"
MAX_STATE_BYTES = 16 << 20
_REF_PREFIXES = {"refs": "refs/locator-healer/", "branches": "refs/heads/locator-healer-state/"}


class ConcurrentUpdateError(Exception):
    """Another job saved first. The caller must reload the state and retry."""


class CorruptStateError(InputError):
    pass


@dataclass(slots=True)
class StoredProposal:
    proposal: Proposal
    refs: list[GitRef]
    """Oldest first; empty if nothing is stored. All but the last are obsolete."""


class ProposalStore:
    def __init__(self, client: GitHubClient, settings: Settings) -> None:
        self._client, self._prefix = client, _REF_PREFIXES[settings.state_in]

    def load_proposal(self, branch: str) -> StoredProposal:
        refs = self._list_versions(self._get_branch_prefix(branch))
        return StoredProposal(self._read_proposal(refs[-1]) if refs else Proposal(branch=branch), refs)

    def load_all_proposals(self, error_messages: list[str]) -> Iterator[Proposal]:
        """Yield every readable proposal, and append the error of each corrupt one to `error_messages`."""
        latest_refs = {ref.ref.rpartition("/")[0]: ref for ref in self._list_versions(self._prefix)}
        for ref in latest_refs.values():
            try:
                yield self._read_proposal(ref)
            except CorruptStateError as error:
                error_messages.append(str(error))

    def save_proposal(self, stored: StoredProposal, proposal: Proposal) -> None:
        if proposal != stored.proposal:
            content = json.dumps(proposal.model_dump(mode="json"), separators=(",", ":"))
            if len(content) > MAX_STATE_BYTES:
                raise InputError(f"The proposal is larger than {MAX_STATE_BYTES >> 20} MB. Heal fewer tests at a time.")
            # The parent keeps the screenshots reachable for exactly as long as the state refers to them.
            tree = write_tree(self._client, [{"path": STATE_FILE, "content": content}])
            sha = write_commit(self._client, "Review state [skip ci]", tree, proposal.screenshots_commit)
            version = _parse_version(stored.refs[-1]) + 1 if stored.refs else 1
            ref_name = f"{self._get_branch_prefix(proposal.branch)}{version}"
            self._create_version(ref_name, sha)
            stored.proposal = proposal
            stored.refs = [*stored.refs, GitRef(ref=ref_name, sha=sha)]
            self.require_latest_version(stored)
        while len(stored.refs) > 1:
            delete_ref(self._client, stored.refs.pop(0).ref)

    def require_latest_version(self, stored: StoredProposal) -> None:
        """Raise ConcurrentUpdateError if a higher version exists. A deleted version's ref can be created again."""
        refs = self._list_versions(self._get_branch_prefix(stored.proposal.branch))
        if refs and (not stored.refs or _parse_version(refs[-1]) > _parse_version(stored.refs[-1])):
            raise ConcurrentUpdateError

    def delete_proposal(self, stored: StoredProposal) -> None:
        for ref in stored.refs:
            delete_ref(self._client, ref.ref)

    def _create_version(self, ref_name: str, sha: str) -> None:
        try:
            is_created = create_ref(self._client, ref_name, sha)
        except GitHubError as error:
            if error.status in (403, 404, 422) and error.retry_after is None and self._prefix == _REF_PREFIXES["refs"]:
                raise InputError(
                    f"{error} If the server rejects refs outside refs/heads, set `state-in: branches`."
                ) from error
            raise
        if not is_created:
            raise ConcurrentUpdateError

    def _get_branch_prefix(self, branch: str) -> str:
        return f"{self._prefix}{sha256(branch.encode()).hexdigest()[:16]}/"

    def _list_versions(self, prefix: str) -> list[GitRef]:
        return sorted((ref for ref in list_refs(self._client, prefix) if _parse_version(ref)), key=_parse_version)

    def _read_proposal(self, ref: GitRef) -> Proposal:
        try:
            proposal = Proposal.model_validate(
                json.loads(GitHubCommitFiles(self._client, ref.sha).read_file(STATE_FILE) or b"")
            )
        except ValidationError, ValueError, RecursionError:
            proposal = None
        if proposal is None or not ref.ref.startswith(self._get_branch_prefix(proposal.branch)):
            raise CorruptStateError(
                f"The state in {ref.ref} is damaged, or from a newer locator-healer. "
                f"Upgrade, or delete the state with `git push origin :{ref.ref}`."
            )
        return proposal


def _parse_version(ref: GitRef) -> int:
    suffix = ref.ref.rpartition("/")[2]
    return int(suffix) if suffix.isdecimal() else 0
