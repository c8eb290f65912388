"""Decides whether the approval label merges the pull request, waits for checks or is removed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from locator_healer.review.branches import APPROVAL_LABEL
from locator_healer.review.state import Approval, Proposal

type CheckState = Literal["passed", "pending", "needs-approval", "failed", "skipped"]
HEAD_CHANGED_MESSAGE = (
    "the pull request changed after it was approved. Review the new commit, then add the label again."
)
EVENT_MISSED_MESSAGE = (
    "the label's event never reached the healer, so the approved commit is unknown. No workflow starts while a pull "
    "request has a conflict, or when its base lacks the healer's workflow. Add the label again."
)
BASE_CHANGED_MESSAGE = "the pull request now targets another base branch, so it would merge more than locator edits."
NO_CI_MESSAGE = (
    "no CI ran on this commit, and merging requires a passing check. A push made with `GITHUB_TOKEN` may start no "
    "workflow, and a `branches:` filter may exclude this pull request's base. Give the healer an App's token, widen "
    "the filter, or review and merge this yourself."
)


@dataclass(frozen=True, slots=True)
class CiCheck:
    name: str
    state: CheckState


@dataclass(frozen=True, slots=True)
class ApprovalDecision:
    action: Literal["merge", "wait", "refuse"]
    message: str = ""


def evaluate_approval(
    proposal: Proposal, approval: Approval, head: str, can_write: bool, checks: Sequence[CiCheck]
) -> ApprovalDecision:
    """Decide what to do with `approval`. `checks` are those on `head`, excluding the healer's jobs."""
    if not can_write:
        return ApprovalDecision("refuse", "only a person with write access can approve.")
    if not proposal.committed_entries:
        return ApprovalDecision("refuse", "these edits are no longer proposed.")
    if approval.head != head:
        return ApprovalDecision("refuse", HEAD_CHANGED_MESSAGE)
    if failed_checks := _format_check_names(checks, "failed"):
        hint = ""
        if held_numbers := ", ".join(str(entry.number) for entry in proposal.held_entries):
            hint += f" The tests of held edits still fail: commit them with `/heal accept` (edit {held_numbers})."
        if proposal.active_refusals:
            hint += " Refused tests need a manual fix."
        return ApprovalDecision(
            "refuse", f"these checks failed: {failed_checks}.{hint} You can still review and merge it yourself."
        )
    if unstarted_checks := _format_check_names(checks, "needs-approval"):
        message = f"CI has not started ({unstarted_checks}). Press “Approve workflows to run” to start it."
        return ApprovalDecision("wait", message)
    if _format_check_names(checks, "pending"):
        return ApprovalDecision("wait", "This merges when its checks pass.")
    if not _format_check_names(checks, "passed"):
        return ApprovalDecision("refuse", NO_CI_MESSAGE)
    if unverified_numbers := [
        str(entry.number) for entry in proposal.committed_entries if entry.needs_ci and entry.ci_verdict != "passed"
    ]:
        return ApprovalDecision(
            "refuse",
            f"CI does not show that the tests of edit {', '.join(unverified_numbers)} passed on this commit. "
            "Make the workflow that failed run on this pull request, or review and merge it yourself.",
        )
    return ApprovalDecision("merge")


def defer_approval(proposal: Proposal, approval: Approval, message: str) -> Proposal:
    """Store `approval` until its checks finish, and acknowledge it with `message` once."""
    if not approval.is_acknowledged:
        proposal = proposal.queue_comment(
            proposal.pull, f"waiting-{approval.event}", f"Approved. {message}", approval.approver
        )
    return proposal.copy_with(approval=approval.copy_with(is_acknowledged=True))


def revoke_approval(proposal: Proposal, pull: int, approval: Approval, message: str) -> Proposal:
    text = f"The label `{APPROVAL_LABEL}` was removed: {message}"
    return proposal.copy_with(approval=None).queue_comment(
        pull, f"refused-{approval.event}", text, approval.approver, removes_label=True
    )


def _format_check_names(checks: Sequence[CiCheck], state: CheckState) -> str:
    return ", ".join(sorted({f"`{check.name[:100]}`" for check in checks if check.state == state})[:10])
