"""Maps a webhook event to the branches whose proposals it may change, and reconciles those."""

from collections.abc import Mapping
from typing import Any

from locator_healer.automation.reconciliation import ReconcileInput, ReconcileResult, reconcile_proposal
from locator_healer.core.errors import InputError
from locator_healer.core.settings import Settings
from locator_healer.github import threads
from locator_healer.github.checks import has_write_access
from locator_healer.github.client import GitHubClient
from locator_healer.github.merging import LabelEvent
from locator_healer.github.models import GitHubUser, Issue, IssueComment, PullRequest, WorkflowRun
from locator_healer.github.proposal_store import ProposalStore
from locator_healer.review.branches import APPROVAL_LABEL, get_source_branch
from locator_healer.review.commands import CommandRequest, parse_commands

type EventPayload = Mapping[str, Any]
_WRITE_ACCESS_MESSAGE = "`/heal` commands need write access to this repository, so nothing was changed."


def handle_event(
    client: GitHubClient, event_name: str, payload: EventPayload, settings: Settings, own_workflow: str = ""
) -> list[ReconcileResult]:
    """Reconcile the affected proposals. The checks of `own_workflow`, the caller's path, do not block a merge."""
    request = label_event = None
    if event_name == "issue_comment":
        branch, request = _parse_command_request(client, payload)
        branches = [branch]
    else:
        branches = _list_affected_branches(client, event_name, payload)
        label_event = _parse_approval_label(event_name, payload)
    reconcile_input = ReconcileInput(command_request=request, label_event=label_event, own_workflow=own_workflow)
    source_branches = dict.fromkeys(get_source_branch(branch) or branch for branch in branches if branch)
    return [reconcile_proposal(client, settings, source_branch, reconcile_input) for source_branch in source_branches]


def reconcile_all_proposals(client: GitHubClient, settings: Settings, own_workflow: str = "") -> list[ReconcileResult]:
    """Reconcile every proposal, to apply expiry and lost events. Errors are raised together at the end."""
    results = []
    errors: list[str] = []
    reconcile_input = ReconcileInput(own_workflow=own_workflow)
    for proposal in ProposalStore(client, settings).load_all_proposals(errors):
        try:
            results.append(reconcile_proposal(client, settings, proposal.branch, reconcile_input))
        except InputError as error:
            errors.append(f"{proposal.branch}: {error}")
    if errors:
        raise InputError(" ".join(errors))
    return results


def _list_affected_branches(client: GitHubClient, event_name: str, payload: EventPayload) -> list[str | None]:
    match event_name:
        case "pull_request" | "pull_request_target":
            pull = PullRequest.model_validate(payload["pull_request"])
            return [] if pull.is_from_fork else [pull.head.ref]
        case "workflow_run":
            run = WorkflowRun.model_validate(payload["workflow_run"])
            return [] if run.is_from_fork(client.repository) else [run.head_branch]
        case "issues":
            return [threads.parse_issue_branch(client, Issue.model_validate(payload["issue"]))]
        case "check_suite":
            return [payload["check_suite"]["head_branch"]]
        case "status" if payload["state"] != "pending":
            return [branch["name"] for branch in payload["branches"] if get_source_branch(branch["name"])]
        case "push" if payload["ref"].startswith("refs/heads/"):
            return [payload["ref"].removeprefix("refs/heads/")]
        case "delete" if payload["ref_type"] == "branch":
            return [payload["ref"]]
    return []


def _parse_approval_label(event_name: str, payload: EventPayload) -> LabelEvent | None:
    if not event_name.startswith("pull_request") or payload["action"] != "labeled":
        return None
    if payload["label"]["name"].lower() != APPROVAL_LABEL:
        return None
    pull = PullRequest.model_validate(payload["pull_request"])
    return LabelEvent(pull.number, GitHubUser.model_validate(payload["sender"]), pull.head.sha)


def _parse_command_request(client: GitHubClient, payload: EventPayload) -> tuple[str | None, CommandRequest | None]:
    """Return the target branch and the `/heal` commands of a comment, if its author has write access."""
    comment = IssueComment.model_validate(payload["comment"])
    issue = Issue.model_validate(payload["issue"])
    commands = parse_commands(comment.body)
    if payload["action"] != "created" or not commands or comment.user is None or comment.user.is_bot:
        return None, None
    if "pull_request" in payload["issue"]:
        pull = client.get_resource(f"pulls/{issue.number}", PullRequest)
        branch = None if pull.is_from_fork else pull.head.ref
    else:
        branch = threads.parse_issue_branch(client, issue)
    if branch is None:
        return None, None
    if not has_write_access(client, comment.user):
        with threads.suppress_statuses(403):
            threads.upsert_comment(client, issue.number, "needs-write", _WRITE_ACCESS_MESSAGE)
        return None, None
    return branch, CommandRequest(comment.id, issue.number, comment.user.login, comment.created_at, commands)
