"""Opens, expires, dismisses, closes and merges proposals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from locator_healer.core.settings import ExpirySettings
from locator_healer.review.report_merge import add_entries
from locator_healer.review.state import MAX_HISTORY_LENGTH, DismissalReason, PendingClosure, Proposal, RunOrigin

RETRY_HINT = "To restore the edits, comment `/heal retry`."
_DISMISSAL_MESSAGES = {
    "rejected": "The proposal was rejected.",
    "closed": "The proposal was closed.",
    "expired": "The proposal expired.",
}


@dataclass(frozen=True, slots=True)
class PastRun:
    """A run of a failing workflow on the source branch."""

    workflow: int
    sort_key: tuple[int, int]
    started_at: datetime
    conclusion: str | None


def get_expiry_time(proposal: Proposal, expiry: ExpirySettings) -> datetime | None:
    return proposal.opened_at + timedelta(days=expiry.days) if proposal.opened_at else None


def count_remaining_runs(proposal: Proposal, expiry: ExpirySettings) -> int:
    return max(0, expiry.runs - len(proposal.run_days))


def record_run_days(proposal: Proposal, runs: Iterable[PastRun]) -> Proposal:
    opened_at = proposal.opened_at
    finished_runs = (run for run in runs if run.conclusion in ("success", "failure", "timed_out"))
    days = {run.started_at.date() for run in finished_runs if opened_at and run.started_at > opened_at}
    return proposal.copy_with(run_days=tuple(sorted({*proposal.run_days, *days})))


def drop_passing_entries(proposal: Proposal, runs: Sequence[PastRun]) -> Proposal:
    """Drop the entries and refusals of each workflow whose latest finished run passed."""
    inherited_at = proposal.inherited_at

    def is_passing_again(origin: RunOrigin) -> bool:
        workflow_runs = (
            run for run in runs if run.workflow == origin.workflow and run.conclusion in ("success", "failure")
        )
        latest_run = max(workflow_runs, key=lambda run: run.sort_key, default=None)
        if latest_run is None or (inherited_at and latest_run.started_at <= inherited_at):
            return False
        return latest_run.conclusion == "success" and latest_run.sort_key > origin.sort_key

    entries = (
        entry.remove_origins(is_passing_again) if entry.repairs_failure and not entry.dismissed else entry
        for entry in proposal.entries
    )
    refusals = tuple(refusal for refusal in proposal.refusals if not is_passing_again(refusal.origin))
    updated = proposal.copy_with(entries=tuple(filter(None, entries)), refusals=refusals)
    if proposal.is_open and not updated.is_open:
        return close_proposal(updated, "no longer needed", "The tests pass again.")
    return updated


def expire_if_due(proposal: Proposal, expiry: ExpirySettings, now: datetime) -> Proposal:
    deadline = get_expiry_time(proposal, expiry)
    if not proposal.is_open or deadline is None or (now < deadline and count_remaining_runs(proposal, expiry)):
        return proposal
    limit = f"{expiry.days} days" if now >= deadline else f"{expiry.runs} further runs"
    text = f"This expired after {limit} without a decision. Nothing was changed, so the tests still fail. {RETRY_HINT}"
    updated = proposal.queue_comment(proposal.thread, f"expired-{deadline:%Y%m%d%H%M%S}", text, proposal.owner)
    return dismiss_proposal(updated, "expired")


def dismiss_proposal(proposal: Proposal, reason: DismissalReason, login: str = "") -> Proposal:
    """Dismiss all active entries and refusals until `/heal retry`."""
    entries = {entry.number: entry.copy_with(dismissed=reason, dismissed_by=login) for entry in proposal.active_entries}
    refusals = tuple(refusal.copy_with(dismissed=refusal.dismissed or reason) for refusal in proposal.refusals)
    return _close_threads(
        proposal.replace_entries(entries).copy_with(refusals=refusals),
        reason,
        f"{_DISMISSAL_MESSAGES[reason]} {RETRY_HINT}",
    )


def close_proposal(proposal: Proposal, title_suffix: str, message: str) -> Proposal:
    """Close the proposal's pull request and issue without dismissing any edit, so each can be proposed again."""
    number = proposal.pull or proposal.issue
    updated = proposal.queue_comment(number, f"ended-{number}", f"{message} Closing this rejects nothing.")
    return _close_threads(
        updated.copy_with(entries=tuple(entry for entry in proposal.entries if entry.dismissed), refusals=()),
        title_suffix,
        message,
    )


def handle_user_close(proposal: Proposal, number: int, login: str) -> Proposal:
    text = f"Closing rejects these edits: they will not be proposed again on this branch. {RETRY_HINT}"
    updated = proposal.queue_comment(number, f"closed-{number}", text) if proposal.active_entries else proposal
    return dismiss_proposal(release_thread(updated, number), "closed", login)


def handle_merge(proposal: Proposal, number: int, head: str) -> Proposal:
    """Drop the committed entries and keep the held ones. `head` becomes a bot commit, so its branch is deleted."""
    entries = tuple(entry for entry in proposal.entries if not entry.is_committed)
    bot_commits = (*proposal.bot_commits, head)[-MAX_HISTORY_LENGTH:]
    updated = release_thread(proposal, number).copy_with(entries=entries, bot_commits=bot_commits, build=None, rounds=0)
    return updated.copy_with(close_message="The edits were merged.")


def release_thread(proposal: Proposal, number: int, title_suffix: str = "") -> Proposal:
    """Detach the pull request or issue `number` from `proposal`. With a `title_suffix`, it is also closed."""
    closure = PendingClosure(number=number, is_pull=number == proposal.pull, title_suffix=title_suffix)
    cleared_fields = {"pull": None, "approval": None, "last_pull": number} if closure.is_pull else {"issue": None}
    return proposal.copy_with(pending_closures=(*proposal.pending_closures, closure), **cleared_fields)


def inherit_proposal(proposal: Proposal, merged_proposal: Proposal, merged_at: datetime) -> Proposal:
    """Add the entries of `merged_proposal` with their picked options, and keep the earlier expiry."""
    entries = (
        entry.copy_with(origin=entry.origin.copy_with(branch=proposal.branch), ci_verdict=None)
        for entry in merged_proposal.active_entries
    )
    open_proposals = [
        candidate for candidate in (proposal, merged_proposal) if candidate.opened_at and candidate.active_entries
    ]
    oldest = min(open_proposals, key=lambda candidate: candidate.opened_at or merged_at, default=proposal)
    return add_entries(proposal, entries).copy_with(
        opened_at=oldest.opened_at,
        run_days=oldest.run_days,
        inherited_at=merged_at,
        owner=proposal.owner or merged_proposal.owner,
        screenshots={**merged_proposal.screenshots, **proposal.screenshots},
    )


def finalize_proposal(previous: Proposal, proposal: Proposal, now: datetime) -> Proposal:
    """Start the expiry period at the first edit, and close each thread that has nothing left to show."""
    if not proposal.is_open:
        if proposal.pull or proposal.issue or (previous.is_open and not proposal.close_message):
            return close_proposal(
                proposal, "no longer needed", "The tests have been changed, or the old locators work again."
            )
        return proposal.copy_with(opened_at=None, run_days=())
    if proposal.pull and not proposal.committed_entries:
        text = "No edit is left in this pull request. What is held or refused is listed in a comment or an issue."
        updated = proposal.queue_comment(proposal.pull, f"ended-{proposal.pull}", text)
        proposal = release_thread(updated, proposal.pull, "no longer needed")
    has_first_edit = (
        proposal.active_entries and not previous.active_entries and proposal.opened_at == previous.opened_at
    )
    if proposal.opened_at is None or has_first_edit:
        proposal = proposal.copy_with(opened_at=now, run_days=())
    return proposal.copy_with(close_message="")


def _close_threads(proposal: Proposal, title_suffix: str, message: str) -> Proposal:
    for number in filter(None, (proposal.pull, proposal.issue)):
        proposal = release_thread(proposal, number, title_suffix)
    return proposal.copy_with(close_message=message, opened_at=None, run_days=(), rounds=0, owner="")
