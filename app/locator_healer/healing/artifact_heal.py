"""A heal that runs none of the repository's code: by replay on a preview, or on the snapshots in a run's traces."""

from ipaddress import ip_network
from pathlib import Path
from urllib.parse import urlsplit

from locator_healer.browser.proxy import NetworkPolicy
from locator_healer.browser.request_filter import get_page_pattern
from locator_healer.core.observation import NetworkActivity
from locator_healer.core.redaction import Redactor
from locator_healer.core.settings import Settings
from locator_healer.core.urls import LOOPBACK_HOSTS, is_host_allowed, is_loopback
from locator_healer.healing.pipeline import heal_failures
from locator_healer.logs.model import LogSummary
from locator_healer.repair.context import HealResult, RepairContext
from locator_healer.repair.environment import IssueSeverity, StepContext, find_network_issues
from locator_healer.runners.project import Project
from locator_healer.runners.registry import detect_from_failures
from locator_healer.runners.replay.runner import ReplayRules, ReplayRunner
from locator_healer.runners.replay.target import PreviewSession, ReplayTarget
from locator_healer.runners.snapshot.runner import SnapshotRunner
from locator_healer.source.files import SourceFiles
from locator_healer.traces.index import TraceIndex

MAX_NOTES = 20

_ANY_NETWORK = (ip_network("0.0.0.0/0"), ip_network("::/0"))


def heal_from_artifacts(
    log_summary: LogSummary,
    artifacts: Path | None,
    files: SourceFiles,
    context: RepairContext,
    settings: Settings,
    target: ReplayTarget | None = None,
    *,
    sandbox: bool = False,
) -> HealResult:
    """Heal from the traces in `artifacts`, or by replay on `target`. No edit is verified.

    `target` must be a preview whose data may be changed.
    """
    adapter = detect_from_failures(log_summary.failures)
    trace_index = TraceIndex(artifacts)
    snapshot_runner = SnapshotRunner(trace_index, files, settings, adapter, sandbox=sandbox)
    replay_runner = (
        ReplayRunner(snapshot_runner, target, ReplayRules(_has_network_issue, get_page_pattern)) if target else None
    )
    heal_result = heal_failures(log_summary, replay_runner or snapshot_runner, files, context)
    notes = map(
        Redactor(snapshot_runner.secrets).redact_text,
        [*trace_index.notes, *(replay_runner.notes if replay_runner else ())][:MAX_NOTES],
    )
    return heal_result.copy_with_notes(*notes)


def create_local_target(project: Project) -> ReplayTarget | None:
    """Return the project's preview as a replay target, or None if its data must not be changed.

    The replay runs on the user's own machine, so no IP range is blocked.
    """
    url = project.preview_url
    preview = project.settings.preview
    if not url or not (is_loopback(url) or is_host_allowed(url, preview.disposable_hosts)):
        return None
    hosts = (urlsplit(url).hostname or "", *preview.allowed_hosts, *(LOOPBACK_HOSTS if is_loopback(url) else ()))
    return ReplayTarget(url, NetworkPolicy(hosts, _ANY_NETWORK), PreviewSession(headers=project.preview_headers))


def _has_network_issue(network_activity: NetworkActivity, since_last_action: float | None) -> bool:
    return any(
        issue.severity > IssueSeverity.MINOR
        for issue in find_network_issues(network_activity, StepContext(since_last_action))
    )
