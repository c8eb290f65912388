"""Loads reports and merges them into proposals."""

from pathlib import Path

from locator_healer.automation.reconciliation import ReconcileInput, ReconcileResult, reconcile_proposal
from locator_healer.core.settings import Settings
from locator_healer.github.client import GitHubClient
from locator_healer.github.proposal_store import ProposalStore
from locator_healer.github.screenshot_upload import MAX_SCREENSHOT_BYTES
from locator_healer.reporting.report_directory import load_report
from locator_healer.review.branches import get_source_branch
from locator_healer.review.report_merge import can_add_next_break
from locator_healer.review.state import ReportBundle, RunOrigin


def publish_report(client: GitHubClient, bundle: ReportBundle, settings: Settings) -> ReconcileResult:
    """Merge `bundle` into its branch's proposal. A report from a heal branch goes to the source branch."""
    branch = bundle.origin.branch
    return reconcile_proposal(
        client, settings, get_source_branch(branch) or branch, ReconcileInput(report_bundle=bundle)
    )


def can_heal_next_break(client: GitHubClient, branch: str, settings: Settings) -> bool:
    """Return whether the proposal of the heal branch `branch` accepts edits for another broken locator."""
    proposal = ProposalStore(client, settings).load_proposal(get_source_branch(branch) or branch).proposal
    return bool(proposal.build and proposal.build.commit and can_add_next_break(proposal, proposal.build.commit))


def load_report_bundle(report_path: Path, origin: RunOrigin) -> ReportBundle:
    """Load a report with its public screenshots, omitting those that are too large or outside its directory."""
    report = load_report(report_path)
    directory = (report_path if report_path.is_dir() else report_path.parent).resolve()
    names = {screenshot.public for edit in report.edits for screenshot in (edit.before, edit.after) if screenshot}
    paths = {name: (directory / name).resolve() for name in names if "\0" not in name}
    images = {
        name: path.read_bytes()
        for name, path in paths.items()
        if path.is_relative_to(directory) and path.is_file() and path.stat().st_size <= MAX_SCREENSHOT_BYTES
    }
    return ReportBundle(report, images, origin)
