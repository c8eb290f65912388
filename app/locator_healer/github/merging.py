"""Merges an approved pull request, or defers or revokes the approval."""

from dataclasses import dataclass

from locator_healer.core.settings import Settings
from locator_healer.github.checks import has_write_access, list_commit_checks
from locator_healer.github.client import GitHubClient, GitHubError
from locator_healer.github.models import GitHubRepository, GitHubUser, PullRequest
from locator_healer.github.threads import list_issue_events
from locator_healer.reporting.pull_request import format_title
from locator_healer.review import approval as rules
from locator_healer.review.branches import APPROVAL_LABEL
from locator_healer.review.lifecycle import handle_merge
from locator_healer.review.state import Approval, Proposal


@dataclass(frozen=True, slots=True)
class LabelEvent:
    """The `labeled` webhook event: the only source of the `head` SHA that its `sender` saw."""

    pull: int
    sender: GitHubUser
    head: str


def get_current_approval(
    client: GitHubClient, proposal: Proposal, pull: PullRequest, label_event: LabelEvent | None
) -> Approval | None:
    """Return the approval that the label on `pull` represents. Its `head` is None until `label_event` arrives."""
    if not pull.has_label(APPROVAL_LABEL):
        return None
    events = [
        event
        for event in list_issue_events(client, pull.number)
        if event.event == "labeled" and event.label and event.label.name.lower() == APPROVAL_LABEL
    ]
    if not events or events[-1].actor is None:
        return None
    event, approver = events[-1], events[-1].actor.login
    if proposal.approval and proposal.approval.event == event.id:
        return proposal.approval
    head = None
    if label_event and label_event.pull == pull.number and label_event.sender.login == approver:
        head = label_event.head
    return Approval(approver=approver, head=head, event=event.id, approved_at=event.created_at or client.server_time)


def process_approval(
    client: GitHubClient,
    settings: Settings,
    proposal: Proposal,
    pull: PullRequest,
    approval: Approval,
    head: str,
    own_workflow: str,
) -> Proposal:
    """Merge `pull`, or defer or revoke `approval`. `head` is the SHA that `pull` has or is about to be pushed to."""
    if pull.base.ref != proposal.branch:
        return rules.revoke_approval(proposal, pull.number, approval, rules.BASE_CHANGED_MESSAGE)
    approver = GitHubUser(login=approval.approver, type="Bot" if approval.approver.endswith("[bot]") else "User")
    checks = (
        list_commit_checks(client, head, own_workflow) if head == approval.head and proposal.committed_entries else []
    )
    decision = rules.evaluate_approval(proposal, approval, head, has_write_access(client, approver), checks)
    if decision.action == "refuse":
        return rules.revoke_approval(proposal, pull.number, approval, decision.message)
    if decision.action == "wait":
        return rules.defer_approval(proposal, approval, decision.message)
    request = {
        "sha": head,
        "merge_method": _select_merge_method(client, settings),
        "commit_message": _format_commit_message(proposal, approval),
    }
    if request["merge_method"] == "squash":
        request["commit_title"] = f"{format_title(proposal)} (#{pull.number})"
    path = f"pulls/{pull.number}"
    try:
        client.send_write("PUT", f"{path}/merge", request, lambda: client.get_resource(path, PullRequest).merged_at)
    except GitHubError as error:
        if error.status not in (403, 405, 409, 422) or error.retry_after is not None:
            raise
        if client.get_resource(path, PullRequest).merged_at is None:  # otherwise another job merged it first
            return _handle_merge_error(client, proposal, pull, approval, error)
    return handle_merge(proposal, pull.number, head)


def _handle_merge_error(
    client: GitHubClient, proposal: Proposal, pull: PullRequest, approval: Approval, error: GitHubError
) -> Proposal:
    if "merge queue" in error.message.lower():
        try:
            client.send_write(
                "PUT", f"pulls/{pull.number}/merge-async", {"sha": approval.head, "merge_action": "merge_queue"}
            )
        except GitHubError as queue_error:
            if queue_error.is_retryable:
                raise
            if queue_error.status != 409:  # 409: a merge request is already pending
                return rules.revoke_approval(
                    proposal, pull.number, approval, "GitHub did not add this to the merge queue. Add it manually."
                )
        return rules.defer_approval(proposal, approval, "It is in the merge queue.")
    message = f"GitHub rejected the merge (“{error.message[:300]}”). Resolve that, then add the label again."
    return rules.revoke_approval(
        proposal, pull.number, approval, rules.HEAD_CHANGED_MESSAGE if error.status == 409 else message
    )


def _select_merge_method(client: GitHubClient, settings: Settings) -> str:
    """Return `settings.merge_method` if the repository allows it, or else a method that it allows."""
    repository = client.get_resource("", GitHubRepository)
    is_allowed = {
        "squash": repository.allow_squash_merge,
        "merge": repository.allow_merge_commit,
        "rebase": repository.allow_rebase_merge,
    }
    return next(
        (method for method in (settings.merge_method, *is_allowed) if is_allowed[method]), settings.merge_method
    )


def _format_commit_message(proposal: Proposal, approval: Approval) -> str:
    """Return an explicit message: GitHub's default may copy the body, whose page text could close issues."""
    accepting_logins = sorted({entry.accepted_by for entry in proposal.committed_entries} - {""})
    return "\n".join([f"Approved-by: {approval.approver}", *(f"Edits-taken-by: {login}" for login in accepting_logins)])
