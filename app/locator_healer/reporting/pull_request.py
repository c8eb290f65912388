"""Render the text of a healing pull request, or of the comment or issue that is used when there is no commit."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from locator_healer.core.outcomes import Outcome
from locator_healer.core.report import Report
from locator_healer.core.settings import ExpirySettings, Settings
from locator_healer.reporting import formatting
from locator_healer.reporting import pull_request_edits as edits
from locator_healer.reporting.escape import escape_markdown_with_code, format_code_span
from locator_healer.reporting.formatting import format_count
from locator_healer.review.branches import APPROVAL_LABEL
from locator_healer.review.lifecycle import count_remaining_runs, get_expiry_time
from locator_healer.review.report_merge import merge_report
from locator_healer.review.state import PendingComment, Proposal, ReportBundle, RunOrigin, get_screenshot_paths

MAX_BODY_BYTES = 65_000  # GitHub accepts 65,536 characters, including the marker that is prepended

# Pairs of (max_sections, max_rows), tried in order until the body fits into MAX_BODY_BYTES.
_DETAIL_LEVELS = (
    (40, 1000),
    (20, 1000),
    (10, 1000),
    (3, 1000),
    (0, 1000),
    (0, 200),
    (0, 100),
    (0, 40),
    (0, 10),
    (0, 1),
)


@dataclass(frozen=True, slots=True)
class ProposalView:
    proposal: Proposal
    expiry: ExpirySettings
    is_pull_request: bool
    repository_url: str = ""
    screenshot_urls: Mapping[str, str] = field(default_factory=dict)
    """The URL of each screenshot, by file name."""
    warnings: tuple[str, ...] = ()
    """Trusted Markdown, which is not escaped."""


def render_pull_request(report: Report, branch: str = "main", settings: Settings | None = None) -> str:
    """Render the pull request for `report` without calling GitHub. Image links are relative to the report directory."""
    settings = settings or Settings()
    empty_proposal = Proposal(branch=branch, opened_at=report.created_at, owner=(settings.owner or "").lstrip("@"))
    proposal = merge_report(empty_proposal, ReportBundle(report, {}, RunOrigin(branch=branch)), report.created_at)
    urls = {
        name: quote(path) for entry in proposal.active_entries for name, path in get_screenshot_paths(entry).items()
    }
    view = ProposalView(
        proposal, settings.expiry, bool(proposal.committed_entries), screenshot_urls=urls if settings.images else {}
    )
    return f"# {format_title(proposal)}\n\n{render_body(view)}\n"


def render_job_summary(report: Report) -> str:
    """Render the job summary of a workflow run. Edits are unnumbered, since `/heal` uses the pull request's numbers."""
    proposal = merge_report(Proposal(branch=""), ReportBundle(report, {}, RunOrigin(branch="")), report.created_at)
    refused_results = [result for result in report.results if result.outcome is Outcome.REFUSED]
    blocks = [f"## locator-healer: {formatting.format_headline(report)}", formatting.format_run_statistics(report)]
    blocks += [f"> {escape_markdown_with_code(edits.truncate_text(note, 400))}" for note in report.notes[:10]]
    blocks += [
        edits.render_edit_table(entries, 100, numbered=False)
        for entries in (proposal.committed_entries, proposal.held_entries)
        if entries
    ]
    return "\n\n".join([*blocks, edits.render_refusals(refused_results, 25)]).rstrip()


def format_title(proposal: Proposal) -> str:
    """Return the title. It may become a commit subject, so it contains no text from pages, logs or users."""
    if proposal.committed_entries:
        return f"Heal {format_count(len(proposal.committed_entries), 'test locator')}"
    return "Failing end-to-end tests need a decision"


def format_commit_body(proposal: Proposal) -> str:
    reviewers = sorted({entry.accepted_by for entry in proposal.committed_entries} - {""})
    return "\n".join(
        [
            "Only locators change. The pull request has the evidence.\n",
            *(f"Edits-taken-by: {reviewer}" for reviewer in reviewers),
        ]
    )


def render_body(view: ProposalView) -> str:
    texts = (
        "\n\n".join(filter(None, _render_sections(view, max_sections, max_rows)))
        for max_sections, max_rows in _DETAIL_LEVELS
    )
    return next(text for text in texts if len(text.encode()) <= MAX_BODY_BYTES)


def strip_screenshots(text: str) -> str:
    return re.sub(f"(?ms)^{edits.SCREENSHOTS_START_MARKER}$.*?^{edits.SCREENSHOTS_END_MARKER}$", "", text)


def format_status_comment(proposal: Proposal) -> str:
    """Return the comment for the source pull request when `proposal` is closed or published elsewhere."""
    if not proposal.is_open:
        message = proposal.close_message or "Nothing is left to propose."
        return f"**locator-healer**: {escape_markdown_with_code(message)}"
    return f"**locator-healer**: {_format_counts(proposal)}. See #{proposal.pull or proposal.issue}."


def format_pending_comment(comment: PendingComment) -> str:
    mention = f"@{comment.mention} " if comment.mention and not comment.mention.endswith("]") else ""
    return mention + escape_markdown_with_code(comment.text)


def _render_sections(view: ProposalView, max_sections: int, max_rows: int) -> Iterator[str]:
    proposal = view.proposal
    yield _render_introduction(view)
    yield from (f"> [!WARNING]\n> {warning}" for warning in view.warnings)
    if proposal.committed_entries:
        yield edits.render_edit_table(proposal.committed_entries, max_rows)
    yield _render_next_steps(view)
    detailed_entries = proposal.committed_entries[:max_sections]
    least_confident = min(detailed_entries, key=lambda entry: entry.edit.confidence.score, default=None)
    yield from (
        edits.render_edit_section(entry, proposal, view.screenshot_urls, expanded=entry is least_confident)
        for entry in detailed_entries
    )
    if proposal.held_entries:
        yield f"### Held: {format_count(len(proposal.held_entries), 'edit')} for you to decide"
        yield "Not committed. Their tests fail until you comment `/heal accept` with their numbers, or `all`."
        yield edits.render_edit_table(proposal.held_entries, max_rows)
        expanded_entry = None if detailed_entries else proposal.held_entries[0]
        yield from (
            edits.render_edit_section(entry, proposal, view.screenshot_urls, expanded=entry is expanded_entry)
            for entry in proposal.held_entries[:max_sections]
        )
    if proposal.active_refusals:
        yield f"### Refused: {format_count(len(proposal.active_refusals), 'test')}, with no edit"
        results = [refusal.result for refusal in proposal.active_refusals]
        yield edits.render_refusals(results, min(max_rows, max(max_sections, 3)))
    yield _render_footer(view)


def _render_introduction(view: ProposalView) -> str:
    proposal = view.proposal
    origin = max(proposal.origins, key=lambda origin: origin.sort_key, default=None)
    location = f"on {format_code_span(edits.truncate_text(proposal.branch))}"
    if origin and origin.run and view.repository_url:
        location += f" in [this run]({view.repository_url}/actions/runs/{origin.run})"
    has_failures = not proposal.active_entries or any(entry.repairs_failure for entry in proposal.active_entries)
    cause = "Tests failed" if has_failures else "Unstable locators were found"
    opening = f"**{_format_counts(proposal)}.** {cause} {location}."
    if not proposal.committed_entries:
        return f"{opening} Nothing was changed."
    if any(entry.accepted_by and entry.edit.outcome != "proposed" for entry in proposal.committed_entries):
        return f"{opening} Only locators change; a reviewer accepted the edits that were held."
    return f"{opening} Only locators change, and none that a test asserts."


def _format_counts(proposal: Proposal) -> str:
    groups = (
        (proposal.committed_entries, "locator", "healed"),
        (proposal.held_entries, "edit", "held"),
        (proposal.active_refusals, "test", "refused"),
    )
    return ", ".join(f"{format_count(len(items), noun)} {status}" for items, noun, status in groups if items)


def _render_next_steps(view: ProposalView) -> str:
    proposal, lines = view.proposal, []
    if view.is_pull_request:
        lines.append(f"**Approve** with the label `{APPROVAL_LABEL}`, or merge as usual. **Reject** by closing.")
        if any(entry.needs_ci and entry.ci_verdict != "passed" for entry in proposal.committed_entries):
            lines[-1] += " The label waits until CI has run the edits that are not verified."
    owner = f"@{proposal.owner}" if proposal.owner else "nobody yet (set `owner`)"
    deadline = get_expiry_time(proposal, view.expiry)
    runs = format_count(count_remaining_runs(proposal, view.expiry), "more run")
    expires = f" **Expires** on {deadline.day} {deadline:%B %Y} or after {runs}." if deadline else ""
    return "<br>".join([*lines, f"**Owner**: {owner}.{expires}"])


def _render_footer(view: ProposalView) -> str:
    proposal = view.proposal
    dismissed = []
    for entry in proposal.entries:
        if entry.dismissed:
            author = f" by {format_code_span(entry.dismissed_by)}" if entry.dismissed_by else ""
            dismissed.append(f"{entry.number} ({entry.dismissed}{author})")
    notes = [escape_markdown_with_code(edits.truncate_text(note, 400)) for note in proposal.report_notes[:10]]
    if dismissed:
        notes.append(f"Dismissed: edit {', '.join(dismissed[:20])}{', …' if dismissed[20:] else ''}.")
    commands = """<details><summary>Commands and expiry</summary>

| Comment | Effect |
| --- | --- |
| `/heal pick 1 2` | Edit 1 uses its option 2 |
| `/heal accept 5` | Accepts held edit 5; also `accept 5 6`, `accept group 5`, `accept all` |
| `/heal reject 1` | Rejects edit 1; with no number, all edits |
| `/heal retry` | Restores rejected, withdrawn and expired edits |

Commands and the label need write access. A push resets the approval. \
After you add a commit, the healer stops pushing. \
Runs of the failing workflow count toward expiry, at most one a day. What is rejected or expires is not proposed again \
on this branch, and its tests keep failing.

</details>"""
    return "\n\n".join(["---", *notes, commands])
