"""Reconciles one branch's proposal with GitHub: load, compute the next state, save, then publish.

An event only selects the branch, and supplies the data that the API cannot return later. The next event therefore
compensates for a lost one, and reconciliation is idempotent.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from locator_healer.automation.proposal_publisher import ProposalPublisher
from locator_healer.core.errors import InputError
from locator_healer.core.settings import Settings
from locator_healer.github import checks, merging, threads
from locator_healer.github.client import GitHubClient
from locator_healer.github.commits import commit_changes
from locator_healer.github.files import GitHubCommitFiles, find_branch, get_default_branch
from locator_healer.github.models import Issue, PullRequest, WorkflowRun
from locator_healer.github.proposal_store import ConcurrentUpdateError, ProposalStore
from locator_healer.github.runs import FAILED_CONCLUSIONS
from locator_healer.github.screenshot_upload import upload_screenshots
from locator_healer.reporting.pull_request import format_commit_body, format_title
from locator_healer.review import approval, lifecycle
from locator_healer.review.branches import get_heal_branch
from locator_healer.review.ci_verification import apply_ci_verdicts
from locator_healer.review.commands import CommandRequest, ReviewCommand, apply_commands
from locator_healer.review.owners import select_owner
from locator_healer.review.relocation import compute_input_hash, relocate_edits
from locator_healer.review.report_merge import merge_report
from locator_healer.review.state import MAX_HISTORY_LENGTH, CommitBuild, Proposal, ReportBundle

MAX_ATTEMPTS = 50
MAX_EVENT_DELAY = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class ReconcileInput:
    report_bundle: ReportBundle | None = None
    command_request: CommandRequest | None = None
    label_event: merging.LabelEvent | None = None
    merged_proposal: tuple[Proposal, datetime] | None = None
    """The proposal of a branch that was merged into this one, and when."""
    own_workflow: str | None = None
    """The path of the reviewing workflow, whose checks are ignored; "" for the App. None disables merging."""


@dataclass(frozen=True, slots=True)
class ReconcileResult:
    """The state of a branch's proposal after reconciliation."""

    proposal: Proposal
    url: str = ""
    warnings: tuple[str, ...] = ()
    retry_run_ids: tuple[int, ...] = ()
    """The runs that a `/heal retry` command asked to heal again."""

    @property
    def summary(self) -> str:
        proposal = self.proposal
        if proposal.pull:
            message = f"{format_title(proposal)}: {self.url}"
        elif proposal.is_open:
            message = f"No pull request was opened. The findings are listed in {self.url or 'the report'}"
        else:
            message = f"Nothing is proposed on {proposal.branch}. {proposal.close_message}".strip()
        return " ".join([message, *self.warnings])


def reconcile_proposal(
    client: GitHubClient, settings: Settings, branch: str, reconcile_input: ReconcileInput
) -> ReconcileResult:
    store = ProposalStore(client, settings)
    uploaded_blobs: dict[bytes, str] = {}
    for _ in range(MAX_ATTEMPTS):
        stored = store.load_proposal(branch)
        if not (
            stored.refs
            or reconcile_input.report_bundle
            or reconcile_input.command_request
            or reconcile_input.merged_proposal
        ):
            return ReconcileResult(stored.proposal)
        attempt = _ReconcileAttempt(client, settings, reconcile_input, stored.proposal, uploaded_blobs)
        publisher = ProposalPublisher(client, settings, attempt.source_pull is not None)
        try:
            store.save_proposal(stored, attempt.compute_next_proposal())
            store.save_proposal(stored, publisher.publish_proposal(stored.proposal))
            if stored.proposal.pending_closures:
                store.save_proposal(stored, publisher.publish_proposal(stored.proposal))
            store.require_latest_version(stored)  # otherwise an older state may have been published over a newer one
        except ConcurrentUpdateError:
            continue
        proposal = stored.proposal
        if not proposal.entries and not proposal.refusals:
            store.delete_proposal(stored)
        warnings = (*attempt.warnings, *publisher.warnings)
        return attempt.base_branch_result or ReconcileResult(
            proposal, publisher.url, warnings, attempt.find_retry_run_ids(proposal)
        )
    raise InputError(
        f"Too many jobs are publishing to {branch} at once. Publish from one later job, or run this again."
    )


@dataclass(slots=True)
class _ReconcileAttempt:
    client: GitHubClient
    settings: Settings
    reconcile_input: ReconcileInput
    previous_proposal: Proposal
    uploaded_blobs: dict[bytes, str]
    warnings: list[str] = field(default_factory=list)
    base_branch_result: ReconcileResult | None = None
    source_pulls: list[PullRequest] = field(init=False)

    def __post_init__(self) -> None:
        self.source_pulls = threads.list_branch_pulls(self.client, self.previous_proposal.branch, "all")

    @property
    def source_pull(self) -> PullRequest | None:
        return next((pull for pull in self.source_pulls if pull.is_open), None)

    def compute_next_proposal(self) -> Proposal:
        client, proposal = self.client, self.previous_proposal
        pull = self._find_heal_pull()
        proposal = proposal.copy_with(
            pull=pull.number if pull else None,
            source_pull=self.source_pull.number if self.source_pull else proposal.source_pull,
        )
        proposal = self._apply_closed_threads(proposal, pull)
        source_tip = find_branch(client, proposal.branch)
        tip = find_branch(client, get_heal_branch(proposal.branch))
        user_head = tip.sha if tip and tip.sha not in proposal.bot_commits else None
        runs = self._list_past_runs()
        proposal = lifecycle.record_run_days(lifecycle.drop_passing_entries(proposal, runs), runs)
        proposal = lifecycle.expire_if_due(proposal, self.settings.expiry, client.server_time)
        proposal = self._apply_input(proposal, is_user_owned=user_head is not None)
        proposal = lifecycle.drop_passing_entries(proposal, runs)  # a heal may finish after a later run has passed
        if source_tip is None or (not source_tip.protected and self._find_merged_source_pull(source_tip.sha)):
            return self._close_with_source_branch(proposal)
        files = GitHubCommitFiles(client, source_tip.sha)
        if tip and proposal.pull:
            proposal = self._apply_ci_results(proposal, tip.sha)
        proposal = self._build_commit(proposal, files, tip.sha if tip else None, is_user_owned=user_head is not None)
        if user_head and proposal.pull and not proposal.committed_entries:
            # A user has pushed to the branch, so the pull request stays open for them to close.
            proposal = lifecycle.release_thread(proposal, proposal.pull)
        if pull and pull.is_open:
            head = user_head or (proposal.build.commit if proposal.build else None)
            proposal = self._apply_approval_label(proposal, pull, head or pull.head.sha)
        proposal = lifecycle.finalize_proposal(self.previous_proposal, proposal, client.server_time)
        return self._attach_screenshots(self._assign_owner(proposal, files))

    def find_retry_run_ids(self, proposal: Proposal) -> tuple[int, ...]:
        """After `/heal retry`, return the latest failed run of each workflow on the branch's head."""
        request = self.reconcile_input.command_request
        if request is None or ReviewCommand("retry") not in request.commands:
            return ()
        source_tip = find_branch(self.client, proposal.branch)
        runs = self._list_latest_runs(source_tip.sha) if source_tip else []
        proposal_workflows = {origin.workflow for origin in proposal.origins}
        failed_runs = [
            run for run in runs if run.conclusion in FAILED_CONCLUSIONS and run.head_branch == proposal.branch
        ]
        return tuple(run.id for run in sorted(failed_runs, key=lambda run: run.workflow_id not in proposal_workflows))

    def _list_latest_runs(self, commit: str) -> list[WorkflowRun]:
        runs = checks.list_commit_runs(self.client, commit)
        return checks.select_latest_runs(runs, self.reconcile_input.own_workflow or "")

    def _find_heal_pull(self) -> PullRequest | None:
        previous = self.previous_proposal
        if previous.pull:
            return self.client.find_resource(f"pulls/{previous.pull}", PullRequest)
        if not previous.committed_entries:
            return None
        # The process died before it stored the number, or a user opened the pull request.
        for pull in threads.list_branch_pulls(self.client, get_heal_branch(previous.branch), "all"):
            if (
                pull.number > previous.last_pull
                and pull.base.ref == previous.branch
                and pull.head.sha in previous.bot_commits
            ):
                return pull
        return None

    def _apply_closed_threads(self, proposal: Proposal, pull: PullRequest | None) -> Proposal:
        if pull and pull.merged_at:
            proposal = lifecycle.handle_merge(proposal, pull.number, pull.head.sha)
        elif pull and not pull.is_open:
            proposal = self._apply_closed_thread(proposal, pull.number)
        issue = self.client.find_resource(f"issues/{proposal.issue}", Issue) if proposal.issue else None
        return self._apply_closed_thread(proposal, issue.number) if issue and not issue.is_open else proposal

    def _apply_closed_thread(self, proposal: Proposal, number: int) -> Proposal:
        events = threads.list_issue_events(self.client, number)
        closed_by = next((event.actor for event in reversed(events) if event.event == "closed"), None)
        is_base_gone = any(event.event == "base_ref_deleted" for event in events) or self._find_merged_source_pull(None)
        if closed_by is None or closed_by.is_bot or is_base_gone:
            return lifecycle.release_thread(proposal, number)
        return lifecycle.handle_user_close(proposal, number, closed_by.login)

    def _list_past_runs(self) -> list[lifecycle.PastRun]:
        origins = [*self.previous_proposal.origins, *(refusal.origin for refusal in self.previous_proposal.refusals)]
        if self.reconcile_input.report_bundle:
            origins.append(self.reconcile_input.report_bundle.origin)
        workflows = sorted({origin.workflow for origin in origins} - {0})
        return list(checks.list_past_runs(self.client, self.previous_proposal.branch, workflows))

    def _apply_input(self, proposal: Proposal, *, is_user_owned: bool) -> Proposal:
        reconcile_input = self.reconcile_input
        if reconcile_input.report_bundle:
            proposal = merge_report(proposal, reconcile_input.report_bundle, self.client.server_time)
            reported_ids = {edit.id for edit in reconcile_input.report_bundle.report.edits}
            if dismissed_count := sum(entry.edit.id in reported_ids for entry in proposal.entries if entry.dismissed):
                self.warnings.append(
                    f"Edits that were rejected or expired are left out ({dismissed_count}). {lifecycle.RETRY_HINT}"
                )
        if reconcile_input.merged_proposal:
            proposal = lifecycle.inherit_proposal(proposal, *reconcile_input.merged_proposal)
        if reconcile_input.command_request:
            proposal = apply_commands(proposal, reconcile_input.command_request, is_user_owned=is_user_owned)
        return proposal

    def _find_merged_source_pull(self, tip: str | None) -> PullRequest | None:
        """Return the pull request that merged the source branch at `tip`, or before its deletion if `tip` is None."""
        newest_pull = next(iter(self.source_pulls), None)
        if newest_pull is None or newest_pull.merged_at is None or self.source_pull:
            return None
        if tip is None:
            return None if find_branch(self.client, self.previous_proposal.branch) else newest_pull
        if tip != newest_pull.head.sha or self.previous_proposal.branch == get_default_branch(self.client):
            return None
        return newest_pull

    def _close_with_source_branch(self, proposal: Proposal) -> Proposal:
        newest_pull = next(iter(self.source_pulls), None)
        close_message = proposal.close_message or "The branch is gone."
        if newest_pull and newest_pull.merged_at and proposal.active_entries:
            merged_proposal = (self._attach_screenshots(proposal), newest_pull.merged_at)
            self.base_branch_result = reconcile_proposal(
                self.client, self.settings, newest_pull.base.ref, ReconcileInput(merged_proposal=merged_proposal)
            )
            close_message = f"The branch was merged, so its edits are now proposed on `{newest_pull.base.ref}`."
        closed_proposal = lifecycle.close_proposal(proposal, "no longer needed", close_message)
        return closed_proposal.copy_with(entries=(), build=None, screenshots={}, screenshots_commit=None)

    def _apply_ci_results(self, proposal: Proposal, head: str) -> Proposal:
        workflows = {entry.origin.workflow for entry in proposal.entries if entry.needs_ci}
        if not workflows:
            return proposal
        runs = self._list_latest_runs(head)
        finished_runs = [
            run for run in runs if run.conclusion in ("success", "failure") and workflows & {0, run.workflow_id}
        ]
        verdict_key = " ".join([head, *(f"{run.id}.{run.run_attempt}" for run in finished_runs)])
        build = proposal.build
        is_current = build is not None and (build.commit, build.input_hash) == (head, compute_input_hash(proposal))
        if verdict_key == proposal.ci_verdict_key or (head in proposal.bot_commits and not is_current):
            return proposal
        run_results = [checks.read_run_results(self.client, run) for run in finished_runs]
        return apply_ci_verdicts(proposal.copy_with(ci_verdict_key=verdict_key), run_results, head)

    def _build_commit(
        self, proposal: Proposal, files: GitHubCommitFiles, tip: str | None, *, is_user_owned: bool
    ) -> Proposal:
        """Build the heal commit. A commit in the stored state is pushed only once rebuilt from the checked edits."""
        previous_build = proposal.build
        if previous_build and (previous_build.base, previous_build.input_hash) == (
            files.sha,
            compute_input_hash(proposal),
        ):
            is_pushed = previous_build.commit == tip if previous_build.commit else not proposal.committed_entries
            if is_pushed or is_user_owned:
                return proposal
        relocation = relocate_edits(proposal, files)
        dropped_count = len(proposal.active_entries) - len(relocation.proposal.active_entries)
        if self.reconcile_input.report_bundle and dropped_count:
            self.warnings.append(f"Edits whose old code is no longer on the branch were dropped ({dropped_count}).")
        proposal = relocation.proposal
        previous_commit = previous_build.commit if previous_build else None
        commit = None
        if relocation.contents and not is_user_owned:
            message = f"{format_title(proposal)}\n\n{format_commit_body(proposal)}"
            commit = commit_changes(self.client, files, relocation.contents, message, previous_commit)
        if commit and commit != previous_commit:
            unverified_entries = {entry.number: entry.copy_with(ci_verdict=None) for entry in proposal.entries}
            bot_commits = (*proposal.bot_commits, commit)[-MAX_HISTORY_LENGTH:]
            proposal = proposal.replace_entries(unverified_entries).copy_with(
                bot_commits=bot_commits, ci_verdict_key=""
            )
        build = CommitBuild(base=files.sha, input_hash=compute_input_hash(proposal), commit=commit)
        return proposal.copy_with(build=build if proposal.active_entries else None)

    def _apply_approval_label(self, proposal: Proposal, pull: PullRequest, head: str) -> Proposal:
        current_approval = merging.get_current_approval(
            self.client, self.previous_proposal, pull, self.reconcile_input.label_event
        )
        if current_approval is None:
            return proposal.copy_with(approval=None)
        if current_approval.head is None:
            if head != pull.head.sha:
                return approval.revoke_approval(proposal, pull.number, current_approval, approval.HEAD_CHANGED_MESSAGE)
            if self.client.server_time - current_approval.approved_at > MAX_EVENT_DELAY:
                return approval.revoke_approval(proposal, pull.number, current_approval, approval.EVENT_MISSED_MESSAGE)
            return proposal.copy_with(approval=None)  # the label's own event has not arrived yet
        if self.reconcile_input.own_workflow is None and current_approval.head == head and proposal.pull:
            return proposal
        own_workflow = self.reconcile_input.own_workflow or ""
        return merging.process_approval(
            self.client, self.settings, proposal, pull, current_approval, head, own_workflow
        )

    def _assign_owner(self, proposal: Proposal, files: GitHubCommitFiles) -> Proposal:
        if not proposal.is_open:
            return proposal
        author = self.source_pull.user if self.source_pull else None
        login = author.login if author and not author.is_bot else ""
        owner = (self.settings.owner or "").lstrip("@") or proposal.owner or select_owner(proposal, files, login)
        return proposal.copy_with(owner=owner)

    def _attach_screenshots(self, proposal: Proposal) -> Proposal:
        if not self.settings.images:
            return proposal.copy_with(screenshots={}, screenshots_commit=None)
        images = self.reconcile_input.report_bundle.images if self.reconcile_input.report_bundle else {}
        return upload_screenshots(self.client, self.previous_proposal, proposal, images, self.uploaded_blobs)
