"""Updates the heal branch, pull request, issue and comments to match a proposal. Every step is idempotent."""

from dataclasses import dataclass, field
from urllib.parse import quote

from locator_healer.core.settings import Settings
from locator_healer.github import threads
from locator_healer.github.client import GitHubClient, GitHubError
from locator_healer.github.commits import create_ref, delete_ref, update_ref
from locator_healer.github.files import find_branch
from locator_healer.github.models import Issue, PullRequest
from locator_healer.reporting import pull_request as pull_request_text
from locator_healer.reporting.escape import escape_markdown, format_code_span
from locator_healer.review.branches import HEAL_BRANCH_PREFIX, get_heal_branch
from locator_healer.review.lifecycle import release_thread
from locator_healer.review.state import PendingClosure, Proposal

STATUS_TOPIC = "status"
PULL_REQUESTS_DISABLED_MESSAGE = (
    "This repository does not let Actions open pull requests. Turn on “Allow GitHub Actions to create and approve "
    "pull requests” under Settings → Actions → General, or pass another token."
)
BRANCH_CONFLICT_MESSAGE = (
    "Git cannot have a branch `locator-healer` beside the healer's `locator-healer/…`. Rename that branch."
)


@dataclass(slots=True)
class ProposalPublisher:
    client: GitHubClient
    settings: Settings
    has_open_source_pull: bool
    """Whether the source branch has an open pull request to comment on."""
    url: str = ""
    """The URL of the pull request, issue or comment that shows the proposal."""
    warnings: list[str] = field(default_factory=list)

    def publish_proposal(self, proposal: Proposal) -> Proposal:
        """Return `proposal` with the numbers of new threads, and without the completed comments and closures."""
        self.url, self.warnings = "", []
        for comment in proposal.pending_comments:
            if comment.removes_label:
                threads.remove_approval_label(self.client, comment.thread)
            with threads.suppress_statuses(403, 404, 410):  # locked or deleted
                threads.upsert_comment(
                    self.client, comment.thread, comment.key, pull_request_text.format_pending_comment(comment)
                )
        for closure in proposal.pending_closures:
            self._close_thread(closure)
        proposal = proposal.copy_with(pending_comments=(), pending_closures=())
        if self._update_heal_branch(proposal) or proposal.pull:
            proposal = self._upsert_pull_request(proposal)
        if proposal.is_open and not proposal.pull and not self.has_open_source_pull:
            proposal = self._upsert_issue(proposal)
        elif proposal.issue:
            message = f"This is now shown in pull request {proposal.pull or proposal.source_pull}."
            with_comment = proposal.queue_comment(proposal.issue, f"ended-{proposal.issue}", message)
            proposal = release_thread(with_comment, proposal.issue, "superseded")
        if proposal.source_pull:
            self._upsert_status_comment(proposal, proposal.source_pull)
        return proposal

    def _close_thread(self, closure: PendingClosure) -> None:
        model = PullRequest if closure.is_pull else Issue
        thread = self.client.find_resource(f"{'pulls' if closure.is_pull else 'issues'}/{closure.number}", model)
        if thread:
            close = thread.is_open and bool(closure.title_suffix)
            title = f"{thread.title} ({closure.title_suffix})" if close else thread.title
            threads.update_thread(
                self.client, thread, title, pull_request_text.strip_screenshots(thread.body or ""), close=close
            )

    def _update_heal_branch(self, proposal: Proposal) -> bool:
        """Point the heal branch at the proposal's commit, and return whether it does so afterwards."""
        name = get_heal_branch(proposal.branch)
        ref = f"refs/heads/{name}"
        tip = find_branch(self.client, name)
        commit = proposal.build.commit if proposal.build else None
        if tip and tip.sha not in proposal.bot_commits:
            if proposal.committed_entries:
                self.warnings.append(
                    f"Someone has pushed to {format_code_span(name)}, so the healer no longer does, and edits listed "
                    "here may be missing from it. To resume updates, delete the branch and comment `/heal retry`."
                )
            return False
        if commit is None:
            if tip:
                delete_ref(self.client, ref)
            return False
        try:
            is_current = tip.sha == commit if tip else create_ref(self.client, ref, commit)
            if not is_current:
                update_ref(self.client, ref, commit)
        except GitHubError as error:
            if error.status != 422:
                raise
            if find_branch(self.client, HEAL_BRANCH_PREFIX.rstrip("/")):
                self.warnings.append(BRANCH_CONFLICT_MESSAGE)
            else:
                self.warnings.append(
                    f"GitHub refused the branch {format_code_span(name)} ({escape_markdown(error.message)}). "
                    "Exempt it from your rulesets."
                )
            return False
        return True

    def _upsert_pull_request(self, proposal: Proposal) -> Proposal:
        head = get_heal_branch(proposal.branch)
        title = pull_request_text.format_title(proposal)
        body = self._render_body(proposal, as_pull=True)
        if proposal.pull:
            pull = self.client.get_resource(f"pulls/{proposal.pull}", PullRequest)
        else:
            try:
                pull = threads.open_pull(self.client, head, proposal.branch, title, body)
            except GitHubError as error:
                if "not permitted to create" not in error.message:
                    raise
                compare_url = f"{self.client.web_url}/compare/{quote(proposal.branch)}...{quote(head)}?expand=1"
                self.warnings.append(
                    f"{PULL_REQUESTS_DISABLED_MESSAGE} The commit is ready, and you can open it yourself: {compare_url}"
                )
                return proposal
        if proposal.owner and proposal.review_requested_pull != pull.number:
            threads.request_review(self.client, pull.number, proposal.owner)
        threads.update_thread(self.client, pull, title, body)
        self.url = pull.html_url
        return proposal.copy_with(pull=pull.number, review_requested_pull=pull.number)

    def _upsert_issue(self, proposal: Proposal) -> Proposal:
        title = f"Failing end-to-end tests on {proposal.branch[:200]} need a decision"
        body = self._render_body(proposal)
        issue = self.client.find_resource(f"issues/{proposal.issue}", Issue) if proposal.issue else None
        with threads.suppress_statuses(403, 410):
            issue = issue or threads.open_issue(self.client, proposal.branch, title, body)
        if issue is None:
            self.warnings.append("No issue could be opened for this. Turn issues on, and grant `issues: write`.")
            return proposal.copy_with(issue=None)
        threads.update_thread(self.client, issue, title, body)
        self.url = issue.html_url
        return proposal.copy_with(issue=issue.number)

    def _upsert_status_comment(self, proposal: Proposal, pull_number: int) -> None:
        shows_details = proposal.is_open and not proposal.pull and self.has_open_source_pull
        if proposal.is_open and not (shows_details or proposal.pull or proposal.issue):
            return
        if shows_details:
            body = pull_request_text.render_body(self._build_view(proposal, as_pull=False))
        else:
            body = pull_request_text.format_status_comment(proposal)
        create = proposal.is_open and self.has_open_source_pull
        comment = threads.upsert_comment(self.client, pull_number, STATUS_TOPIC, body, create=create)
        if shows_details and comment:
            self.url = comment.html_url

    def _render_body(self, proposal: Proposal, *, as_pull: bool = False) -> str:
        body = pull_request_text.render_body(self._build_view(proposal, as_pull=as_pull))
        return threads.prepend_marker(threads.format_branch_topic(proposal.branch), body)

    def _build_view(self, proposal: Proposal, *, as_pull: bool) -> pull_request_text.ProposalView:
        base_url = f"{self.client.web_url}/blob/{proposal.screenshots_commit}"
        screenshot_urls = {name: f"{base_url}/{name}?raw=true" for name in proposal.screenshots}
        return pull_request_text.ProposalView(
            proposal, self.settings.expiry, as_pull, self.client.web_url, screenshot_urls, tuple(self.warnings)
        )
