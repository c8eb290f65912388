"""The request that a worker sends to its heal subprocess."""

from pydantic import IPvAnyNetwork

from locator_healer.automation.run_selection import JobSelection, RunBase
from locator_healer.browser.proxy import NetworkPolicy
from locator_healer.core.report import FrozenModel
from locator_healer.core.settings import Settings
from locator_healer.core.urls import is_host_allowed
from locator_healer.github.client import GitHubClient
from locator_healer.github.models import WorkflowRun
from locator_healer.runners.replay.target import PreviewSession, ReplayTarget
from locator_healer.server.config import SessionSettings

REQUEST_FILENAME = "request.json"
REPORT_DIRECTORY = "report"


class HealRequest(FrozenModel):
    token: str
    repository: str
    api_url: str
    run: WorkflowRun
    jobs: JobSelection
    base: RunBase | None
    """None if no job failed. The worker looks it up, because `token` cannot read pull requests."""
    settings: Settings
    start_time: float
    """A value of `time.monotonic()`, whose clock all processes of a host share."""
    timeout_seconds: float
    preview_url: str | None
    """Set only if a replay may change the preview's data."""
    preview_note: str
    session: SessionSettings | None
    private_networks: tuple[IPvAnyNetwork, ...]
    sandbox: bool

    def create_client(self) -> GitHubClient:
        return GitHubClient(self.token, self.repository, self.api_url)

    @property
    def replay_target(self) -> ReplayTarget | None:
        """Anyone with write access can choose a preview, so the session goes only to the operator's `hosts`."""
        if self.preview_url is None:
            return None
        session = PreviewSession()
        if self.session and is_host_allowed(self.preview_url, self.session.hosts):
            session = PreviewSession(self.session.cookies, self.session.headers, self.session.local_storage)
        network_policy = NetworkPolicy(self.settings.preview.allowed_hosts, self.private_networks)
        return ReplayTarget(self.preview_url, network_policy, session)
