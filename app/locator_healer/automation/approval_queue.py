"""The approval queue: all open proposals, ordered by expiry time."""

from datetime import datetime

from locator_healer.core.report import FrozenModel
from locator_healer.core.settings import ExpirySettings
from locator_healer.github.client import GitHubClient
from locator_healer.github.files import load_default_branch_settings
from locator_healer.github.proposal_store import ProposalStore
from locator_healer.reporting import formatting
from locator_healer.reporting.escape import escape_log_line
from locator_healer.review.lifecycle import count_remaining_runs, get_expiry_time
from locator_healer.review.state import Proposal


class QueuedProposal(FrozenModel):
    branch: str
    url: str | None
    proposed: int
    held: int
    refused: int
    confidence: float | None
    """The lowest score of the edits that an approval would merge or, without any, of the held edits."""
    owner: str | None
    approved_by: str | None
    expires_at: datetime | None
    runs_left: int


def load_approval_queue(client: GitHubClient, load_errors: list[str]) -> list[QueuedProposal]:
    settings = load_default_branch_settings(client)
    proposals = ProposalStore(client, settings).load_all_proposals(load_errors)
    queue = [
        _summarize_proposal(proposal, settings.expiry, client.web_url) for proposal in proposals if proposal.is_open
    ]
    return sorted(queue, key=lambda queued: (queued.expires_at or client.server_time, queued.branch))


def _summarize_proposal(proposal: Proposal, expiry: ExpirySettings, web_url: str) -> QueuedProposal:
    path_segment = "issues" if proposal.issue and not proposal.pull else "pull"
    entries = proposal.committed_entries or proposal.held_entries
    return QueuedProposal(
        branch=proposal.branch,
        url=f"{web_url}/{path_segment}/{proposal.thread}" if proposal.thread else None,
        proposed=len(proposal.committed_entries),
        held=len(proposal.held_entries),
        refused=len(proposal.active_refusals),
        confidence=min((entry.edit.confidence.score for entry in entries), default=None),
        owner=proposal.owner or None,
        approved_by=proposal.approval.approver if proposal.approval else None,
        expires_at=get_expiry_time(proposal, expiry),
        runs_left=count_remaining_runs(proposal, expiry),
    )


def format_queue_table(queue: list[QueuedProposal]) -> str:
    rows = [("BRANCH", "PROPOSED", "HELD", "REFUSED", "CONFIDENCE", "OWNER", "EXPIRES", "WHERE")]
    for queued in queue:
        confidence = "-" if queued.confidence is None else formatting.format_score(queued.confidence)
        expires = "-"
        if queued.expires_at:
            expires = f"{queued.expires_at:%Y-%m-%d} or in {formatting.format_count(queued.runs_left, 'run')}"
        link = (queued.url or "-") + (f" (approved by {queued.approved_by})" if queued.approved_by else "")
        counts = str(queued.proposed), str(queued.held), str(queued.refused)
        rows.append((escape_log_line(queued.branch), *counts, confidence, queued.owner or "-", expires, link))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
