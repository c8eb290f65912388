"""Creates and updates pull requests, issues and comments without ever creating a duplicate."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, unquote

from locator_healer.github.client import GitHubClient, GitHubError
from locator_healer.github.models import Issue, IssueComment, IssueEvent, IssueLabel, PullRequest
from locator_healer.review.branches import APPROVAL_LABEL, ISSUE_LABEL


@contextmanager
def suppress_statuses(*statuses: int) -> Iterator[None]:
    """Ignore a GitHubError with one of `statuses`, unless it is a rate limit."""
    try:
        yield
    except GitHubError as error:
        if error.status not in statuses or error.retry_after is not None:
            raise


def prepend_marker(topic: str, text: str) -> str:
    return f"<!-- locator-healer: {topic} -->\n{text}"


def format_branch_topic(branch: str) -> str:
    return f"branch={quote(branch, safe='/').replace('--', '-%2D')}"


def parse_issue_branch(client: GitHubClient, issue: Issue) -> str | None:
    """Return the branch in the marker of `issue`, or None if the healer did not open it."""
    match = re.match(r"<!-- locator-healer: branch=(\S+) -->", issue.body or "")
    return unquote(match[1]) if match and client.is_own_account(issue.user) else None


def list_branch_pulls(client: GitHubClient, branch: str, state: str) -> list[PullRequest]:
    """Return the pull requests from `branch`, newest first, excluding those from forks."""
    owner = client.repository.partition("/")[0]
    pulls = client.iterate_items("pulls", PullRequest, head=f"{owner}:{branch}", state=state)
    return [pull for pull in pulls if not pull.is_from_fork]


def list_issue_events(client: GitHubClient, number: int) -> list[IssueEvent]:
    return list(client.iterate_items(f"issues/{number}/events", IssueEvent))


def open_pull(client: GitHubClient, head: str, base: str, title: str, body: str) -> PullRequest:
    """Create a pull request from `head` into `base`, or return the open one, whoever opened it."""

    def find_open_pull() -> PullRequest | None:
        return next((pull for pull in list_branch_pulls(client, head, "open") if pull.base.ref == base), None)

    if pull := find_open_pull():
        return pull
    if client.find_resource(f"labels/{APPROVAL_LABEL}", IssueLabel) is None:
        label = {"name": APPROVAL_LABEL, "color": "0e8a16", "description": "Merge this healed locator"}
        with suppress_statuses(403, 422):
            client.send_write("POST", "labels", label)
    try:
        request = {"head": head, "base": base, "title": title, "body": body}
        return PullRequest.model_validate(client.send_write("POST", "pulls", request, find_open_pull))
    except GitHubError as error:
        if "already exists" in error.message and (pull := find_open_pull()):
            return pull
        raise


def open_issue(client: GitHubClient, branch: str, title: str, body: str) -> Issue:
    """Create the issue for `branch`, or return the open one. Concurrently created duplicates are closed."""

    def list_open_issues() -> list[Issue]:
        issues = client.iterate_items("issues", Issue, labels=ISSUE_LABEL, state="open")
        return sorted(
            (issue for issue in issues if parse_issue_branch(client, issue) == branch), key=lambda issue: issue.number
        )

    issues = list_open_issues()
    if not issues:
        request = {"title": title, "body": body, "labels": [ISSUE_LABEL]}
        created_issue = Issue.model_validate(
            client.send_write("POST", "issues", request, lambda: next(iter(list_open_issues()), None))
        )
        issues = list_open_issues() or [created_issue]
    for duplicate in issues[1:]:
        client.send_write("PATCH", f"issues/{duplicate.number}", {"state": "closed", "state_reason": "not_planned"})
    return issues[0]


def update_thread(client: GitHubClient, thread: Issue, title: str, body: str, *, close: bool = False) -> None:
    if close or (thread.title, thread.body) != (title, body):
        path = f"{'pulls' if isinstance(thread, PullRequest) else 'issues'}/{thread.number}"
        client.send_write("PATCH", path, {"title": title, "body": body, **({"state": "closed"} if close else {})})


def request_review(client: GitHubClient, pull: int, owner: str) -> None:
    """Request a review from `owner`, a login or `org/team`. A rejection is harmless: the body mentions `owner`."""
    field = "team_reviewers" if "/" in owner else "reviewers"
    with suppress_statuses(403, 404, 422):
        client.send_write("POST", f"pulls/{pull}/requested_reviewers", {field: [owner.rpartition("/")[2]]})


def remove_approval_label(client: GitHubClient, number: int) -> None:
    with suppress_statuses(404):
        client.send_write("DELETE", f"issues/{number}/labels/{APPROVAL_LABEL}")


def upsert_comment(
    client: GitHubClient, number: int, topic: str, text: str, *, create: bool = True
) -> IssueComment | None:
    """Create or update the healer's one comment on `topic`. Concurrently created duplicates are deleted."""
    path, body = f"issues/{number}/comments", prepend_marker(topic, text)

    def list_topic_comments() -> list[IssueComment]:
        comments = client.iterate_items(path, IssueComment)
        return [
            comment
            for comment in comments
            if comment.body.startswith(prepend_marker(topic, "").strip()) and client.is_own_account(comment.user)
        ]

    comments = list_topic_comments()
    if not comments and create:
        client.send_write("POST", path, {"body": body}, list_topic_comments)
        comments = list_topic_comments()
    for duplicate in comments[1:]:
        with suppress_statuses(404):
            client.send_write("DELETE", f"issues/comments/{duplicate.id}")
    if comments and comments[0].body != body:
        client.send_write("PATCH", f"issues/comments/{comments[0].id}", {"body": body})
    return next(iter(comments), None)
